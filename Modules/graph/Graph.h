#pragma once

#include "graph/Ops.h"

namespace tactus::graph {

/// An index into Graph::facts.
using Wire = int;

/// What is known of a wire without running the graph. The axis whose size grows is the streaming one.
struct Fact {
    Type type = Type::Float;
    Shape shape;
    int producer = -1; ///< an index into Graph::nodes
};

/// The part of the model's file that a node came from, for messages.
struct Origin {
    std::string name;
    std::string operatorName;

    /// "node 'name' (Operator)"
    std::string text() const { return "node '" + name + "' (" + operatorName + ")"; }
};

struct Node {
    Op op;
    std::vector<Wire> inputs, outputs;
    Origin origin;
};

/// An offline network, made by a Builder. A node comes after the nodes that it reads.
struct Graph {
    std::vector<Node> nodes;
    std::vector<Fact> facts;
    std::vector<Wire> inputs, outputs;

    const Shape& shape(Wire wire) const { return facts[wire].shape; }
    Type type(Wire wire) const { return facts[wire].type; }
    const Node& producer(Wire wire) const { return nodes[facts[wire].producer]; }

    /// The operator that makes `wire` if it is an `O`, else null.
    template <class O>
    const O* madeBy(Wire wire) const {
        return std::get_if<O>(&producer(wire).op);
    }
    const Tensor* constant(Wire wire) const {
        const auto* op = madeBy<Constant>(wire);
        return op ? op->tensor.get() : nullptr;
    }
};

/// Arithmetic operations of one run of `node` on an input of `length` samples, roughly; loops run to their bound.
double workOf(const Graph& graph, const Node& node, int64_t length);

} // namespace tactus::graph
