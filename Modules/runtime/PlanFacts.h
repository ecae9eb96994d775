#pragma once

#include <cstdint>

namespace tactus::runtime {

struct Plan;

/// The most that `longestPulseSamples` can be.
inline constexpr int pulseSamplesLimit = 16'384;

/// What a front end needs to know of a Plan. Samples are at the model's own rate.
struct PlanFacts {
    int inputChannels = 1, outputChannels = 1;
    int knobCount = 0;
    int64_t latencySamples = 0;        ///< derived from the graph, plus `declaredDelaySamples`
    int64_t declaredDelaySamples = 0;  ///< lag that is in the network's own output
    int64_t alignmentSamples = 0;      ///< silent samples that the stream starts with, for unpadded networks
    int64_t receptiveFieldSamples = 1; ///< how many input samples an output depends on, recurrence aside
    int64_t tailSamples = 0;           ///< how long the output goes on after the input, latency and recurrence aside
    bool recurrent = false;            ///< if so, the true receptive field and tail have no bound
    int64_t periodSamples = 1;         ///< the pattern of work repeats after this many samples
    double multiplyAddsPerSample = 0;
    /// The most samples that are played in one go. Large layers at a low rate want many, so that fetching their
    /// weights is not most of the work.
    int longestPulseSamples = 0;
};

const PlanFacts& factsOf(const Plan& plan) noexcept;

} // namespace tactus::runtime
