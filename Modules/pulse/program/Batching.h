#pragma once

#include "pulse/program/Program.h"

namespace tactus::pulse {

/// The program's stages, without their steps, and with the most frames that each makes at once. That is what a usual
/// pulse brings, or a batch if the stage would wait for its weights, or with `batchEveryStage`. The first stage takes
/// enough samples to fill the batches, as far as memory allows.
std::vector<runtime::Stage> batchedStages(const Program& program, bool batchEveryStage);

} // namespace tactus::pulse
