#pragma once

#include "graph/Network.h"
#include "runtime/PlanFacts.h"

/// Turns an offline network into a streaming Plan.
namespace tactus::pulse {

/// The timing of one node of the network's graph that carries the stream.
struct NodeTiming {
    int node = 0;                  ///< an index into the network's Graph::nodes
    double samplesPerFrame = 1;    ///< of its first output
    int64_t delaySamples = 0;      ///< how far its frames come after the moment that they stand for, at worst
    int64_t addedDelaySamples = 0; ///< beyond the latest of its inputs; negative for left padding
    double multiplyAddsPerSample = 0;
};

struct Pulsed {
    std::shared_ptr<const runtime::Plan> plan;
    std::vector<NodeTiming> timings; ///< in the graph's order
};

struct PulseOptions {
    /// One of `kernels::instructionSets()`; empty for the fastest that the CPU has.
    std::string instructionSet;
    /// Fills memory that holds no valid frame with NaN, so that a test notices if it is ever used.
    bool poisonScratch = false;
    /// Lets every stage at a low rate take batches of frames, as only those with large layers need to. For tests.
    bool batchEveryStage = false;
};

/// Throws ModelError, naming the node and the reason, for a network that cannot stream.
Pulsed pulse(const graph::Network& network, const PulseOptions& options = {});

} // namespace tactus::pulse
