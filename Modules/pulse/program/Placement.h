#pragma once

#include "pulse/program/Program.h"
#include "pulse/program/Schedule.h"

namespace tactus::pulse {

/// Where a buffer lies in a stream's memory.
struct Place {
    int64_t base = 0, rowStride = 0;
    int tape = -1;
};

/// Gives each buffer its place, and fills in the plan's constants, tapes and sizes. A stream buffer is a tape
/// if any of it is read in a later pulse or stage; the others share scratch memory. Throws ModelError past
/// the limit on memory.
std::vector<Place> placeBuffers(const Program& program, const Schedule& schedule, runtime::Plan& plan);

} // namespace tactus::pulse
