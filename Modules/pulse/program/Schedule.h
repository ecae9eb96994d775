#pragma once

#include "runtime/Plan.h"

#include <map>

namespace tactus::pulse {

/// What follows from the stages' dependencies alone, whatever the sizes of the pulses.
struct Schedule {
    int64_t latencySamples = 0;
    int64_t mostOutputAhead = 0;
    /// For (reader, writer): by how many of its own frames the writer can be ahead when the reader starts to run.
    std::map<std::pair<int, int>, double> leads;
    /// Each stage's frames at some whole pulse of a stream that is under way.
    std::vector<int64_t> typicalFrames;
};

/// `alignmentSamples` of silence come before the stream. Throws ModelError past the limit on latency.
Schedule scheduleOf(const std::vector<runtime::Stage>& stages, int64_t periodSamples, int64_t alignmentSamples);

} // namespace tactus::pulse
