#pragma once

#include "graph/Builder.h"

/// Runs a graph on whole signals, plainly and in double precision. It folds constants and is the oracle
/// for the streaming runtime, with which it shares no arithmetic.
namespace tactus::offline {

/// The length T is read from the time axis of the first input that has one. Throws ModelError if the
/// inputs do not fit. Where streams of unequal length are joined, the longer is cut to the output's shape.
std::vector<graph::Tensor> evaluate(const graph::Graph& graph, const std::vector<graph::Tensor>& inputs);

/// A builder that folds constants.
graph::Builder foldingBuilder();

} // namespace tactus::offline
