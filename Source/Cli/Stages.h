#pragma once

#include "library/Load.h"

#include <set>

namespace tactus::cli {

/// A node of the model's file that carries the stream. It may have been lowered to several of the graph's.
struct Stage {
    graph::Origin origin;
    std::string shape;             ///< of its output
    double samplesPerFrame = 1;    ///< of its output
    int64_t delaySamples = 0;      ///< of its output
    int64_t addedDelaySamples = 0; ///< beyond the latest of its sources
    double multiplyAddsPerSample = 0;
    std::set<size_t> sources; ///< the earlier stages that it reads
};

std::vector<Stage> stagesOf(const library::AnalysedModel& model);

/// The stages as a Graphviz graph.
std::string drawStages(const std::vector<Stage>& stages);

} // namespace tactus::cli
