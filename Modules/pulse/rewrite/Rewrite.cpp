#include "pulse/rewrite/Rewrite.h"

#include "graph/Composites.h"
#include "offline/Evaluator.h"
#include "pulse/Streamable.h"

#include <algorithm>
#include <limits>
#include <numeric>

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

Wire filled(Builder& builder, double value, Type type, const Shape& shape) {
    return builder.broadcast(builder.scalar(value, type), shape);
}

Wire counting(Builder& builder, int64_t count, Type type) {
    Tensor values{type, {count}, std::vector<double>(count)};
    std::iota(values.data.begin(), values.data.end(), 0.0);
    return builder.constant(std::move(values));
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

Wire splitAxis(Builder& builder, Wire x, int axis, const Shape& sizes) {
    Shape shape = builder.shape(x);
    shape.insert(shape.erase(shape.begin() + axis), sizes.begin(), sizes.end());
    return builder.reshape(x, shape);
}

Wire mergeAxes(Builder& builder, Wire x, int axis) {
    Shape shape = builder.shape(x);
    shape[axis] = shape[axis] * shape[axis + 1];
    shape.erase(shape.begin() + axis + 1);
    return builder.reshape(x, shape);
}

/// Padding becomes a Concat, but along time, where it is history. Whole numbers only share the bits of zero with
/// floats.
Replacement lowerPadAcrossTime(const Match& match) {
    const auto* op = match.as<Pad>();
    Builder& builder = match.builder;
    const bool constant = op && op->mode == PadMode::Constant;
    if (!op ||
        (match.result.shape[op->axis].grows() && !(constant && match.result.type == Type::Int && op->value != 0)))
        return {};
    const Wire x = match.in[0];
    const Dim size = builder.size(x, op->axis);
    const int64_t before = op->before.value(), after = (match.result.shape[op->axis] - size).value() - before;

    const auto edge = [&](int64_t first, int64_t count) {
        Shape shape = builder.shape(x);
        shape[op->axis] = count;
        if (constant || count == 0)
            return filled(builder, op->value, match.result.type, shape);
        const int64_t whole = size.value();
        if (op->mode == PadMode::Edge || whole == 1)
            return builder.broadcast(builder.slice(x, op->axis, first < 0 ? 0 : whole - 1, 1), shape);
        const int64_t period = op->mode == PadMode::Wrap ? whole : 2 * (whole - 1);
        Tensor indices{Type::Int, {count}, {}};
        for (int64_t i = first; i < first + count; ++i) {
            const int64_t phase = (i % period + period) % period;
            indices.data.push_back(static_cast<double>(phase < whole ? phase : period - phase));
        }
        return builder.gather(x, builder.constant(std::move(indices)), op->axis);
    };
    const Wire start = edge(-before, before);
    return builder.concat({start, x, edge(size.at(0), after)}, op->axis);
}

Replacement lowerReduction(const Match& match) {
    const auto* op = match.as<Reduce>();
    if (!op)
        return {};
    Builder& builder = match.builder;
    const Wire x = match.in[0];
    int64_t count = 1;
    for (const int axis : op->axes)
        count *= builder.size(x, axis).value();

    if (count == 0) {
        constexpr double infinity = std::numeric_limits<double>::infinity();
        const Reduction kind = op->reduction;
        const bool bounded = match.result.type == Type::Float;
        return filled(builder,
                      kind == Reduction::Product          ? 1
                      : bounded && kind == Reduction::Max ? -infinity
                      : bounded && kind == Reduction::Min ? infinity
                                                          : 0,
                      match.result.type, match.result.shape);
    }
    if (op->reduction == Reduction::Mean && match.result.type == Type::Int)
        return builder.div(builder.reduce(x, Reduction::Sum, op->axes),
                           builder.scalar(static_cast<double>(count), Type::Int));
    if (op->reduction != Reduction::ArgMax && op->reduction != Reduction::ArgMin)
        return {};
    Shape along(builder.rank(x), 1);
    along[op->axes[0]] = count;
    const Wire best = builder.reduce(x, op->reduction == Reduction::ArgMax ? Reduction::Max : Reduction::Min, op->axes);
    const Wire isBest = builder.elementwise(Function::Equal, {x, best});
    const Wire places = builder.reshape(counting(builder, count, Type::Float), along);
    const Wire candidates =
        builder.elementwise(Function::Select, {isBest, places, builder.scalar(static_cast<double>(count - 1))});
    return builder.cast(builder.reduce(candidates, Reduction::Min, op->axes), Type::Int);
}

/// The product kernel takes floats, and at least one of them.
Replacement lowerMatMul(const Match& match) {
    Builder& builder = match.builder;
    if (!match.as<MatMul>())
        return {};
    const int last = builder.rank(match.in[0]) - 1;
    if (builder.size(match.in[0], last) == 0)
        return filled(builder, 0, match.result.type, match.result.shape);
    if (match.result.type == Type::Float)
        return {};
    const Wire left = builder.insertAxis(match.in[0], last + 1), right = builder.insertAxis(match.in[1], last - 1);
    return builder.removeAxis(builder.reduce(builder.mul(left, right), Reduction::Sum, {last}), last);
}

Graph lower(const Graph& graph) {
    // The first pass makes pads, transforms and products that the second lowers.
    constexpr Rule first[] = {lowerTransposedConvolution, partitionLongConvolution};
    constexpr Rule second[] = {lowerVariableConvolution, factorFourierTransform, lowerReduction, lowerMatMul};
    constexpr Rule third[] = {lowerPadAcrossTime};
    return rewrite(rewrite(rewrite(graph, first), second), third);
}

} // namespace tactus::pulse
