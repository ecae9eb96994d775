#pragma once

#include "graph/Graph.h"

#include <span>

/// The evaluator's operators: one `compute` for each alternative of graph::Op that has inputs.
namespace tactus::offline {

/// One run of a node.
struct Call {
    std::span<const graph::Tensor* const> inputs;
    std::span<graph::Tensor> outputs; ///< already typed, shaped and zeroed
    int64_t length;                   ///< T
    int timeAxis;                     ///< of the first input, or -1

    const graph::Tensor& in(size_t index = 0) const { return *inputs[index]; }
    graph::Tensor& out(size_t index = 0) const { return outputs[index]; }
};

void compute(const graph::Elementwise& op, const Call& call);
void compute(const graph::Reduce& op, const Call& call);
void compute(const graph::Scatter& op, const Call& call);

void compute(const graph::Transpose& op, const Call& call);
void compute(const graph::Reshape& op, const Call& call);
void compute(const graph::Broadcast& op, const Call& call);
void compute(const graph::Slice& op, const Call& call);
void compute(const graph::Concat& op, const Call& call);
void compute(const graph::Pad& op, const Call& call);
void compute(const graph::Window& op, const Call& call);
void compute(const graph::Gather& op, const Call& call);

void compute(const graph::Conv& op, const Call& call);
void compute(const graph::ConvTranspose& op, const Call& call);
void compute(const graph::MatMul& op, const Call& call);
void compute(const graph::Dft& op, const Call& call);
void compute(const graph::Recurrent& op, const Call& call);

/// A tensor seen as [outer, size, inner] around one axis.
struct Around {
    Around(const graph::Extents& extents, int axis);
    int64_t outer, size, inner;
};

/// Throws ModelError rather than exhaust the memory.
graph::Tensor zeros(graph::Type type, graph::Extents extents);

/// `sum(index[axis] * strides[axis])` for each index of `extents`, in row-major order.
std::vector<int64_t> offsetsOf(const graph::Extents& extents, const graph::Extents& strides);

/// Row-major strides, but 0 along axes of size 1.
graph::Extents broadcastStrides(const graph::Extents& extents);

/// `x` with `extents`: an axis of size 1 is repeated, and a longer one is cut.
graph::Tensor fitted(const graph::Tensor& x, const graph::Extents& extents);

/// The place that a Gather or Scatter index names on an axis of `size`, or -1.
int64_t resolveIndex(double index, int64_t size);

} // namespace tactus::offline
