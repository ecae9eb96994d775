#pragma once

#include "formats/onnx/Scope.h"
#include "formats/sidecar/Sidecar.h"

/// Works out what a graph's inputs and outputs mean, by the conventions in docs/models.md.
namespace tactus::formats::onnx {

/// The shape of the first input.
struct AudioLayout {
    Extents shape;                   ///< with 1 for each symbolic axis
    int timeAxis = 0;                ///< of samples, or of a spectrum's frames
    bool anyLength = false;          ///< whether the time axis is symbolic
    bool anyBatch = false;           ///< whether axis 0 is a symbolic batch
    int64_t windowsAtOnce = 1;       ///< a fixed batch along axis 0, which `shape` leaves out
    int binAxis = -1, partAxis = -1; ///< of a spectrum: frequency, and real or imaginary

    int64_t length() const { return shape[timeAxis]; }
    int64_t channels() const { return binAxis >= 0 ? 1 : elementCount(shape) / length(); }
    /// The shape with `size` along `axis`.
    Shape with(int axis, const Dim& size) const;
};

/// Throws NeedsSidecar for a spectrum that `sidecar` does not describe.
AudioLayout audioLayout(const GraphProto& graph, const Sidecar& sidecar);

/// The model's graph, lowered for one shape of audio.
struct Lowered {
    /// Has the model's inputs and outputs. An output that could not be made is a placeholder.
    Graph graph;
    std::vector<std::string> failures; ///< for each output; empty if it was made

    /// Throws the output's failure.
    void require(size_t output) const;
    const Shape& outputShape(size_t output) const { return graph.shape(graph.outputs[output]); }
};

/// The index of the output that feeds each state input, by the index of the input.
using StatePairs = std::map<size_t, size_t>;

/// `isMeter` tells whether an output is reduced over time. Throws ModelError where doubt remains.
StatePairs pairState(const GraphProto& graph, const Lowered& lowered, const Sidecar& sidecar,
                     const std::function<bool(size_t)>& isMeter);

/// Whether a fixed-size output depends on a reduction along the stream.
bool isReducedOverTime(const Graph& graph, Wire output);

/// Whether every stream of `graph` keeps an axis of exactly `frames`, along which nothing is carried or reordered.
bool keepsFramesApart(const Graph& graph, const Dim& frames);

} // namespace tactus::formats::onnx
