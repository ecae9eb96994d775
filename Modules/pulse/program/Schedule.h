#pragma once

#include "runtime/Plan.h"

#include <map>

namespace tactus::pulse {

/// What follows from the stages' dependencies alone, whatever the sizes of the pulses.
struct Schedule {
    int64_t latencySamples = 0;
    int64_t mostOutputAhead = 0;
    /// By how many of its own frames a writer can be ahead when its reader starts to run.
    struct Lead {
        double usual = -0x1p60;   ///< with pulses of up to `runtime::pulseSamples`
        double longest = -0x1p60; ///< with any pulse that the first stage takes
    };
    std::map<std::pair<int, int>, Lead> leads; ///< by reader and writer
    /// Each stage's frames at some whole pulse of a stream that is under way.
    std::vector<int64_t> typicalFrames;
};

/// `alignmentSamples` of silence come before the stream. Throws ModelError past the limit on latency.
Schedule scheduleOf(const std::vector<runtime::Stage>& stages, int64_t periodSamples, int64_t alignmentSamples);

} // namespace tactus::pulse
