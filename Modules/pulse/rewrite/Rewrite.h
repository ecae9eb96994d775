#pragma once

#include "graph/Builder.h"

#include <optional>
#include <utility>

/// Graph-to-graph passes. Each keeps the network's function and its nodes' origins.
namespace tactus::pulse {

/// Brings the ways in which exporters say one thing to one form. Takes any graph.
graph::Graph simplify(const graph::Graph& graph);

/// A form of a streamable graph that plays faster, if there is one. Its state lies differently, and checkpoints of
/// version 1 know only the other form.
std::optional<graph::Graph> streamline(const graph::Graph& graph);

/// Replaces the operators that have no kernel with ones that do. Takes a streamable graph.
graph::Graph lower(const graph::Graph& graph);

/// A node with one output that a rule may replace. Its inputs are wires of the graph being built.
struct Match {
    graph::Builder& builder;
    const graph::Op& op;
    const std::vector<graph::Wire>& in;
    const graph::Fact& result;

    template <class O>
    const O* as() const {
        return std::get_if<O>(&op);
    }
};

using Replacement = std::optional<graph::Wire>;
using Rule = Replacement (*)(const Match&);

/// Copies a graph, bodies included; the first rule that gives a replacement for a node is used.
graph::Graph rewrite(const graph::Graph& graph, std::span<const Rule> rules);

/// The value of a constant whose elements are all equal, or of a broadcast of one.
std::optional<double> uniformValue(const graph::Graph& graph, graph::Wire wire);

/// A network without padding as a causal one with one crop at its end, if that is faster.
std::optional<graph::Graph> withLateCrops(const graph::Graph& graph);

Replacement attachEndsOfStream(const Match& match);
Replacement skipWideningMix(const Match& match);
Replacement splitConvolutionOfConcat(const Match& match);
Replacement lowerTransposedConvolution(const Match& match);
Replacement lowerVariableConvolution(const Match& match);
Replacement partitionLongConvolution(const Match& match);
Replacement factorFourierTransform(const Match& match);

bool suitsNestedPartitions(const graph::Graph& graph, const graph::Op& op, const std::vector<graph::Wire>& in);
Replacement nestPartitions(const Match& match);

} // namespace tactus::pulse
