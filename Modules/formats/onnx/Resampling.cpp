#include "formats/onnx/Resampling.h"

#include "formats/onnx/Lowering.h"
#include "formats/onnx/TimeAxis.h"
#include "graph/Limits.h"
#include "offline/Evaluator.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace tactus::formats::onnx {
namespace {

/// Enough frames to show all that a calculation with constants below `largestConstant` will ever do.
constexpr int64_t sampledFrames = 4096;
constexpr double largestConstant = 1024;

bool isPiecewiseLinear(const Op& op) {
    using enum Function;
    if (const auto* elementwise = std::get_if<Elementwise>(&op))
        return std::ranges::count(std::array{Cast, Floor, Ceil, Add, Sub, Mul, Div, Mod, Min, Max},
                                  elementwise->function) > 0;
    if (const auto* constant = std::get_if<Constant>(&op))
        return constant->tensor->data.size() == 1 && [](double size) {
            return size == 0 || (size <= largestConstant && size >= 1 / largestConstant);
        }(std::abs(constant->tensor->data[0]));
    return std::holds_alternative<Reshape>(op) || std::holds_alternative<Broadcast>(op) ||
           std::holds_alternative<Reduce>(op);
}

/// The indices of the nodes that `wire` depends on; empty unless it depends only on position.
std::set<int> positionNodes(const Call& call, Wire wire) {
    const Graph& graph = call.builder.graph();
    if (!call.scope.context.countsFrames)
        return {};
    constexpr size_t mostNodes = 64;
    std::set<int> found;
    bool counts = false;
    for (Wires open{wire}; !open.empty();) {
        const int index = graph.facts[open.back()].producer;
        open.pop_back();
        const Node& node = graph.nodes[index];
        call.scope.context.spend(1);
        counts = counts || isRange(node);
        if ((!isRange(node) && !isPiecewiseLinear(node.op)) || found.size() > mostNodes)
            return {};
        if (found.insert(index).second)
            open.insert(open.end(), node.inputs.begin(), node.inputs.end());
    }
    return counts ? found : std::set<int>{};
}

struct Sample {
    Wire values;
    int64_t length; ///< of the audio
};

/// Computes a wire that depends only on position, for one length that every stride divides.
std::optional<Sample> sample(Call& call, Wire wire) {
    const Graph& graph = call.builder.graph();
    const std::set<int> nodes = positionNodes(call, wire);
    if (nodes.empty() || timeAxis(graph.shape(wire)) < 0)
        return {};
    const Dim frames = product(graph.shape(wire));
    const int64_t length =
        frames.period() * std::max<int64_t>(8, std::llround(sampledFrames / std::max(frames.growthPerPeriod(), 1.0)));
    if (length > limits::latencySamples)
        return {};
    call.scope.context.spend(length / 64);

    Builder copy;
    copy.input(Type::Float, {Dim::streamLength()});
    std::map<Wire, Wire> renamed;
    for (const int index : nodes) {
        const Node& node = graph.nodes[index];
        call.scope.context.spend(Dim::real(workOf(graph, node, length) / 16).value());
        Wires inputs = node.inputs;
        std::ranges::transform(inputs, inputs.begin(), [&](Wire input) { return renamed.at(input); });
        const Wires outputs = copy.copyNode(graph, node, inputs);
        for (size_t i = 0; i < outputs.size(); ++i)
            renamed[node.outputs[i]] = outputs[i];
    }
    const Graph calculation = std::move(copy).finish({renamed.at(wire)});
    return Sample{call.builder.constant(
                      offline::evaluate(calculation, {{Type::Float, {length}, std::vector<double>(length)}})[0]),
                  length};
}

/// Each channel on its own, so that an output frame waits for no more input than it weighs.
Wire upsample(Builder& builder, Wire x, int axis, int64_t up, std::vector<double> response) {
    const int last = builder.rank(x) - 1;
    const Wire moved = builder.moveAxis(x, axis, last);
    Shape shape = builder.shape(moved);
    const int64_t channels = product(shape, 0, last).value(), length = std::ssize(response);
    const Wire weights =
        builder.broadcast(builder.constant({Type::Float, {length}, std::move(response)}), {channels, 1, length});
    const Wire y =
        builder.convTranspose(builder.reshape(moved, {1, channels, shape[last]}), weights, {{up}, {}, channels});
    shape[last] = builder.size(y, 2);
    return builder.moveAxis(builder.reshape(y, shape), last, axis);
}

} // namespace

RateChange::RateChange(const Dim& size, const Dim& count)
    : up(Dim::real(count.growthPerPeriod() * static_cast<double>(size.period())).value()),
      down(Dim::real(size.growthPerPeriod() * static_cast<double>(count.period())).value()) {
    const int64_t common = std::max<int64_t>(std::gcd(up, down), 1);
    up /= common;
    down /= common;
    if (std::min(up, down) < 1 || std::max(up, down) > largestTerm)
        throw ModelError("it changes the rate by a ratio with a term above " + std::to_string(largestTerm));
}

Wire resample(Builder& builder, Wire x, int axis, const Dim& count, int64_t offset, std::vector<double> response) {
    const Dim size = builder.size(x, axis), least = offset;
    const auto [up, down] = RateChange(size, count);
    const Dim most = least + (response.empty() ? up : std::ssize(response)) - 1;
    const Dim before = max(max(floorDivide(most, up), ceil(divide(least, up))), 0);
    const Dim after = max(floorDivide((count - 1) * down - least, up) - (size - 1), 0);
    const Wire padded = builder.pad(x, axis, before, after, PadMode::Edge);
    const Wire fast = response.empty() ? repeatEach(builder, padded, axis, up)
                                       : upsample(builder, padded, axis, up, std::move(response));
    return builder.slice(fast, axis, before * up - least, count, down);
}

std::optional<Wire> gatherAtSteadyRate(Call& call, Wire data, Wire indices, int axis) {
    Builder& builder = call.builder;
    const Dim size = builder.size(data, axis);
    const auto exported = call.exportedLength(size);
    const auto known = exported && builder.constantOf(indices) ? Sample{indices, *exported} : sample(call, indices);
    if (!known || builder.rank(indices) != 1 || size.at(known->length) < 1)
        return {};
    const std::vector<double>& picked = builder.constantOf(known->values)->data;
    const Dim given = builder.size(indices, 0),
              count = given.grows() ? given : floorDivide(size * given, size.at(known->length));
    const RateChange rate(size, count);
    const auto up = static_cast<double>(rate.up), down = static_cast<double>(rate.down);

    // Index j should be floor((j * down + lead) / up), kept from the first index to the last frame.
    const double last = size.realAt(known->length) - 1;
    std::optional<double> lead;
    for (size_t j = 0; j < picked.size(); ++j)
        if (picked[j] > picked[0] && picked[j] < last)
            lead = std::max(lead.value_or(-INFINITY), picked[j] * up - static_cast<double>(j) * down);
    if (!lead || picked[0] < 0)
        return {};
    for (size_t j = 0; j < picked.size(); ++j)
        if (picked[j] != std::clamp(std::floor((static_cast<double>(j) * down + *lead) / up), picked[0], last))
            return {};
    const Dim first = Dim::real(picked[0]);
    return resample(builder, builder.slice(data, axis, first, size - first), axis, count,
                    (first * rate.up - Dim::real(*lead)).value(), {});
}

bool dependsOnlyOnPosition(const Call& call, Wire wire) {
    return !positionNodes(call, wire).empty();
}

Wire asPattern(Call& call, Wire wire) {
    Builder& builder = call.builder;
    const auto known = builder.type(wire) == Type::Float ? sample(call, wire) : std::nullopt;
    if (!known)
        return wire;
    const int time = timeAxis(builder.shape(wire));
    const auto pattern = stretchedPattern(call, builder.moveAxis(known->values, time, 0), builder.size(wire, time));
    return pattern ? builder.moveAxis(*pattern, 0, time) : wire;
}

std::optional<Wire> weighAfterZeros(Builder& builder, Wire x, Wire weights) {
    const int last = builder.rank(x) - 1;
    if (last < 0 || builder.rank(weights) != 1 || !builder.graph().madeBy<Concat>(weights) ||
        !builder.size(x, last).grows() || !builder.size(weights, 0).grows())
        return {};
    const Wire head = builder.graph().producer(weights).inputs[0];
    if (uniformValue(builder, head) != 0.0)
        return {};
    const Dim skipped = builder.size(head, 0);
    const Wire rest = builder.pad(x, last, skipped * -1, 0);
    return builder.pad(builder.mul(rest, builder.pad(weights, 0, skipped * -1, 0)), last, skipped, 0);
}

} // namespace tactus::formats::onnx
