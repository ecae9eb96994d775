#pragma once

#include "Cli/AudioWriter.h"
#include "Cli/Commands.h"

namespace tactus::cli {

struct RenderJob {
    std::string input, output;
    OutputFormat format;
};

/// Renders one file, in memory that does not grow with it. Calls `report` with the fraction done, if the input's
/// length is known.
void renderFile(const Rig& rig, const RenderOptions& options, const RenderJob& job,
                const std::function<void(double)>& report);

} // namespace tactus::cli
