#include "pulse/rewrite/Rewrite.h"

#include "offline/Evaluator.h"
#include "pulse/Streamable.h"

#include <algorithm>

namespace tactus::pulse {
namespace {

using namespace graph;

/// `known` has, for each input, the constant that it always is, or null.
Graph rewriteWith(Builder builder, const Graph& graph, std::span<const Rule> rules,
                  const std::vector<const Tensor*>& known);

/// A body sees the invariant inputs that are constant as constants.
template <class Repeating>
void rewriteBody(const Builder& outer, Repeating& op, const std::vector<Wire>& inputs, size_t varying,
                 std::span<const Rule> rules) {
    std::vector<const Tensor*> known(inputs.size());
    for (size_t i = varying; i < inputs.size(); ++i)
        known[i] = outer.constantOf(inputs[i]);
    op.body = std::make_shared<const Graph>(rewriteWith(outer.nested(), *op.body, rules, known));
}

std::vector<Wire> rewriteNode(Builder& builder, const Graph& graph, const Node& node, const std::vector<Wire>& inputs,
                              std::span<const Rule> rules) {
    builder.setOrigin(node.origin);
    if (node.outputs.size() == 1 && !inputs.empty())
        for (const Rule rule : rules)
            if (const Replacement replacement = rule({builder, node.op, inputs, graph.facts[node.outputs[0]]}))
                return {*replacement};
    if (!std::holds_alternative<Scan>(node.op) && !std::holds_alternative<Loop>(node.op))
        return builder.copyNode(graph, node, inputs);
    Node copy = node;
    if (auto* scan = std::get_if<Scan>(&copy.op))
        rewriteBody(builder, *scan, inputs, scan->carriedCount + scan->scannedCount, rules);
    else
        rewriteBody(builder, std::get<Loop>(copy.op), inputs, node.outputs.size(), rules);
    return builder.copyNode(graph, copy, inputs);
}

Graph rewriteWith(Builder builder, const Graph& graph, std::span<const Rule> rules,
                  const std::vector<const Tensor*>& known) {
    std::vector<Wire> renamed(graph.facts.size());
    const auto renameAll = [&](std::vector<Wire> wires) {
        std::ranges::transform(wires, wires.begin(), [&](Wire wire) { return renamed[wire]; });
        return wires;
    };
    for (size_t i = 0; i < graph.inputs.size(); ++i) {
        const Wire wire = graph.inputs[i];
        builder.setOrigin(graph.producer(wire).origin);
        const Wire input = builder.input(graph.type(wire), graph.shape(wire));
        renamed[wire] = known[i] ? builder.constant(*known[i]) : input;
    }
    for (const Node& node : graph.nodes)
        if (!std::holds_alternative<Input>(node.op))
            blaming(node.origin, [&] {
                const std::vector<Wire> outputs = rewriteNode(builder, graph, node, renameAll(node.inputs), rules);
                for (size_t i = 0; i < outputs.size(); ++i)
                    renamed[node.outputs[i]] = outputs[i];
            });
    return std::move(builder).finish(renameAll(graph.outputs));
}

} // namespace

Graph rewrite(const Graph& graph, std::span<const Rule> rules) {
    return rewriteWith(offline::foldingBuilder(), graph, rules, std::vector<const Tensor*>(graph.inputs.size()));
}

std::optional<double> uniformValue(const Graph& graph, Wire wire) {
    while (graph.madeBy<Broadcast>(wire) || graph.madeBy<Reshape>(wire))
        wire = graph.producer(wire).inputs[0];
    const Tensor* constant = graph.constant(wire);
    if (!constant || constant->data.empty() ||
        std::ranges::adjacent_find(constant->data, std::not_equal_to<>()) != constant->data.end())
        return {};
    return constant->data[0];
}

} // namespace tactus::pulse
