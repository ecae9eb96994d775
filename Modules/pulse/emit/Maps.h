#pragma once

#include "graph/Ops.h"
#include "kernels/Map.h"
#include "pulse/emit/Moves.h"

/// Elementwise operations and reductions.
namespace tactus::pulse {

/// The kernels' function for one of the graph's that gives `result`.
kernels::Function kernelFunction(graph::Function function, Type result);

/// Inputs have the rank of `shape`, and are broadcast to it. `nextShape` is what the result is at once reshaped to, or
/// null.
View emitMap(Program& program, kernels::Function function, std::vector<View> inputs, Type type, const Shape& shape,
             const ForcesCopy& forcesCopy, const Shape* nextShape);

/// Sum, Mean, Product, Max or Min over axes that are neither time nor empty.
View emitReduce(Program& program, View input, const graph::Reduce& reduce);

} // namespace tactus::pulse
