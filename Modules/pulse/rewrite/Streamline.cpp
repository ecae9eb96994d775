#include "pulse/rewrite/Rewrite.h"

#include <algorithm>

namespace tactus::pulse {
namespace {

using namespace graph;

/// The streams that were stacked only to be summed or averaged, without the axis that they were given for it.
std::vector<Wire> summandsOf(const Graph& graph, const Op& op, const std::vector<Wire>& in) {
    const auto* reduce = std::get_if<Reduce>(&op);
    const auto* concat = reduce ? graph.madeBy<Concat>(in[0]) : nullptr;
    if (!concat || reduce->axes != std::vector{concat->axis} || graph.type(in[0]) != Type::Float ||
        isFixed(graph.shape(in[0])) || (reduce->reduction != Reduction::Sum && reduce->reduction != Reduction::Mean))
        return {};
    Shape plain = graph.shape(in[0]);
    plain.erase(plain.begin() + concat->axis);
    std::vector<Wire> summands;
    for (const Wire part : graph.producer(in[0]).inputs) {
        if (!graph.madeBy<Reshape>(part) || graph.shape(graph.producer(part).inputs[0]) != plain)
            return {};
        summands.push_back(graph.producer(part).inputs[0]);
    }
    return summands;
}

/// A running sum is made by the products themselves.
Replacement sumWithoutStacking(const Match& match) {
    Builder& builder = match.builder;
    const std::vector<Wire> summands = summandsOf(builder.graph(), match.op, match.in);
    if (summands.empty())
        return {};
    Wire sum = summands[0];
    for (size_t i = 1; i < summands.size(); ++i)
        sum = builder.add(sum, summands[i]);
    if (match.as<Reduce>()->reduction == Reduction::Mean)
        sum = builder.mul(sum, builder.scalar(1 / static_cast<double>(summands.size())));
    return builder.reshape(sum, match.result.shape);
}

bool hasOneRate(const Fact& fact) {
    return std::ranges::all_of(fact.shape, [](const Dim& size) { return size.period() == 1; });
}

} // namespace

std::optional<Graph> streamline(const Graph& graph) {
    std::optional<Graph> faster;
    const auto apply = [&](Rule rule, auto suits) {
        const Graph& now = faster ? *faster : graph;
        if (std::ranges::any_of(now.nodes, [&](const Node& node) { return suits(now, node.op, node.inputs); }))
            faster = rewrite(now, {&rule, 1});
    };
    apply(sumWithoutStacking, [](const auto&... node) { return !summandsOf(node...).empty(); });
    if (std::optional<Graph> cropped = withLateCrops(faster ? *faster : graph))
        faster = std::move(cropped);
    // Nesting makes the period longer, and beside other rates so long that planning would be slow.
    if (std::ranges::all_of(graph.facts, hasOneRate))
        apply(nestPartitions, suitsNestedPartitions);
    return faster;
}

} // namespace tactus::pulse
