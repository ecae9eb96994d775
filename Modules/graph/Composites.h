#pragma once

#include "graph/Builder.h"

/// Operations that several importers and passes build from the graph's own operators.
namespace tactus::graph {

/// The reverse of Window with a stride of 1: the last axis holds frames, which are laid `shift` apart
/// along `axis` and summed.
Wire overlapAdd(Builder& builder, Wire frames, int axis, int64_t shift);

/// Reshapes `axis` into several of the given sizes.
Wire splitAxis(Builder& builder, Wire x, int axis, const Shape& sizes);

/// Reshapes `axis` and the one after it into one.
Wire mergeAxes(Builder& builder, Wire x, int axis);

/// `x` with the order of `axis` reversed.
Wire reversed(Builder& builder, Wire x, int axis);

} // namespace tactus::graph
