#pragma once

#include "graph/Graph.h"

#include <optional>

namespace tactus::graph {

/// One element of a knob input.
struct Knob {
    std::string id;   ///< `<input name>.<index>`
    std::string name; ///< what the user sees
    double min = 0, max = 1, defaultValue = 0.5;
};

enum class Start {
    Padded, ///< each layer starts from its own padding, as in ONNX
    Settled ///< the stream starts from the settled response to silence, as amp captures do
};

/// A graph with what is needed to play it.
struct Network {
    /// Input 0 is the audio, Float [channels, T]. Further inputs are Float knob tensors of fixed shape.
    /// The one output is Float [channels, about T].
    Graph graph;
    std::vector<Knob> knobs; ///< one for each element of the knob inputs, in order
    Start start = Start::Padded;
    int64_t declaredDelay = 0;        ///< samples of lag that the graph does not show; added to the latency
    std::optional<int64_t> alignment; ///< overrides the derived number of silent samples that come first
};

} // namespace tactus::graph
