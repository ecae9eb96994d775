#pragma once

#include "graph/Graph.h"
#include "kernels/Map.h"
#include "pulse/emit/Recurrences.h"

#include <map>

namespace tactus::pulse {

/// Turns a lowered graph into operations, node by node. A product waits, as a Linear, for as long as the
/// nodes after it can be fused into it.
class Translator {
public:
    /// Returns the views of the graph's outputs.
    static std::vector<View> translate(Program& program, const graph::Graph& graph, const std::vector<View>& inputs);

private:
    using Node = graph::Node;
    using Wire = graph::Wire;

    /// An elementwise node, with the node before it if one kernel does both.
    struct Formula {
        kernels::Function function;
        std::vector<Wire> inputs;
    };
    struct Value {
        std::optional<View> view;
        std::optional<Linear> pending;
        std::vector<const Node*> readers;
        int usesLeft = 0;
    };

    Translator(Program& into, const graph::Graph& source);

    void findFormulas();
    void translate(const Node& node);
    const Shape& shapeOf(const Node& node) const { return graph.shape(node.outputs[0]); }
    const View& viewOf(Wire wire);
    /// Whether the nodes that read `wire`, directly or through layout changes, would copy it if it lay as `view` does.
    bool forcesCopy(Wire wire, const View& view, int depth = 0) const;
    View mapped(const Node& node, kernels::Function function, const std::vector<View>& inputs);
    std::vector<View> viewsOf(const std::vector<Wire>& wires);
    /// The wire's Linear, if it has one that nothing else reads.
    Linear* fusable(Wire wire);
    void give(const Node& node, View view) { values[node.outputs[0]].view = std::move(view); }
    void give(const Node& node, Linear linear) { values[node.outputs[0]].pending = std::move(linear); }
    void give(const Node& node, const std::vector<View>& views);
    void handOn(Wire from, const Node& to);

    bool fuse(Linear& linear, kernels::Function function, Wire other, const Node& node);
    bool fuseBinary(const Node& node, kernels::Function function, Wire a, Wire b);
    bool mayOverwrite(Wire wire);

    void visit(const Node&, const graph::Input&) {}
    void visit(const Node&, const graph::Constant&) {}
    void visit(const Node& node, const graph::Elementwise&);
    void visit(const Node& node, const graph::Transpose& op);
    void visit(const Node& node, const graph::Reshape&);
    void visit(const Node& node, const graph::Broadcast&);
    void visit(const Node& node, const graph::Slice& op);
    void visit(const Node& node, const graph::Concat& op);
    void visit(const Node& node, const graph::Pad& op);
    void visit(const Node& node, const graph::Window& op);
    void visit(const Node& node, const graph::Conv& op);
    void visit(const Node& node, const graph::MatMul&);
    void visit(const Node& node, const graph::Reduce& op);
    void visit(const Node& node, const graph::Gather& op);
    void visit(const Node& node, const graph::Scatter& op);
    void visit(const Node& node, const graph::Recurrent& op);
    void visit(const Node& node, const graph::Scan& op);
    void visit(const Node& node, const graph::Loop& op);
    [[noreturn]] void visit(const Node&, const graph::ConvTranspose&);
    [[noreturn]] void visit(const Node&, const graph::Dft&);

    void findStacks();

    Program& program;
    const graph::Graph& graph;
    std::vector<Value> values;
    std::map<int, Product> products;       ///< by the buffer that each writes
    std::map<int, Recurrence> recurrences; ///< likewise
    std::map<const Node*, Formula> formulas;
    std::map<const Node*, std::vector<const Node*>> stacks; ///< by last layer: the nodes from the first layer on
    std::vector<bool> absorbed;                             ///< by node: done as part of a later one
};

} // namespace tactus::pulse
