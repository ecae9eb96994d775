#include "pulse/rewrite/Rewrite.h"

#include <algorithm>

namespace tactus::pulse {
namespace {

using namespace graph;

bool computes(const Match& match, Function function) {
    const auto* op = match.as<Elementwise>();
    return op && op->function == function && match.result.type == Type::Float;
}

/// The inputs of the node that makes `wire`, if it computes `function`.
std::optional<std::vector<Wire>> inputsOf(const Graph& graph, Wire wire, Function function) {
    const auto* op = graph.madeBy<Elementwise>(wire);
    return op && op->function == function ? std::optional(graph.producer(wire).inputs) : std::nullopt;
}

/// A wire as a constant factor times another, through any chain of constant factors.
std::pair<Wire, Wire> asScaled(Builder& builder, Wire wire) {
    Wire factor = builder.scalar(1);
    while (const auto in = inputsOf(builder.graph(), wire, Function::Mul)) {
        if (!builder.constantOf((*in)[1]))
            break;
        factor = builder.mul(factor, (*in)[1]);
        wire = (*in)[0];
    }
    return {factor, wire};
}

/// Constants go second, and are added or multiplied, which is what a product can absorb.
Replacement normaliseConstantOperand(const Match& match) {
    Builder& builder = match.builder;
    const std::vector<Wire>& in = match.in;
    if (!match.as<Elementwise>() || in.size() != 2 || !builder.constantOf(in[0]) == !builder.constantOf(in[1]))
        return {};
    const bool constantFirst = builder.constantOf(in[0]) != nullptr;
    const Wire x = in[constantFirst ? 1 : 0], constant = in[constantFirst ? 0 : 1];
    const auto value = uniformValue(builder.graph(), constant);
    const bool keepsShape = builder.shape(x) == match.result.shape;

    for (const auto& [function, neutral] : {std::pair{Function::Add, 0.0}, {Function::Mul, 1.0}})
        if (computes(match, function))
            return keepsShape && value == neutral ? x : builder.elementwise(function, {x, constant});
    if (computes(match, Function::Sub))
        return constantFirst ? builder.add(builder.mul(x, builder.scalar(-1)), constant)
                             : builder.add(x, builder.mul(constant, builder.scalar(-1)));
    const auto hasReciprocal = [](double divisor) { return std::abs(divisor) > 1e-30 && std::abs(divisor) < 1e30; };
    if (computes(match, Function::Div) && !constantFirst &&
        std::ranges::all_of(builder.constantOf(constant)->data, hasReciprocal))
        return builder.mul(x, builder.div(builder.scalar(1), constant));
    return {};
}

Replacement expandSmallPower(const Match& match) {
    Builder& builder = match.builder;
    if (!computes(match, Function::Pow) || builder.shape(match.in[0]) != match.result.shape)
        return {};
    const auto exponent = uniformValue(builder.graph(), match.in[1]);
    const double size = std::abs(exponent.value_or(0));
    if (size != 0.5 && size != 1 && size != 2 && size != 3 && size != 4)
        return {};
    Wire power = size == 0.5 ? builder.elementwise(Function::Sqrt, {match.in[0]}) : match.in[0];
    for (int i = 1; i < size; ++i)
        power = builder.mul(power, match.in[0]);
    return *exponent < 0 ? builder.div(builder.scalar(1), power) : power;
}

/// Keras writes PReLU as relu(x) - slope * relu(-x); by hand it is where(x > 0, x, slope * x).
Replacement recognisePRelu(const Match& match) {
    Builder& builder = match.builder;
    const auto isZero = [&](Wire wire) { return uniformValue(builder.graph(), wire) == 0.0; };
    const auto rectified = [&](Wire wire) -> Replacement {
        const auto in = inputsOf(builder.graph(), wire, Function::Max);
        return in && isZero((*in)[1]) ? Replacement((*in)[0]) : std::nullopt;
    };
    const auto prelu = [&](Wire x, Wire slope) {
        return builder.broadcast(builder.elementwise(Function::PRelu, {x, slope}), match.result.shape);
    };

    if (computes(match, Function::Select)) {
        const auto test = inputsOf(builder.graph(), match.in[0], Function::Less);
        if (!test || !isZero((*test)[0]) || (*test)[1] != match.in[1])
            return {};
        const auto [slope, scaled] = asScaled(builder, match.in[2]);
        return scaled == match.in[1] ? Replacement(prelu(scaled, slope)) : std::nullopt;
    }
    for (size_t i = 0; i < 2 && computes(match, Function::Add); ++i) {
        const Replacement x = rectified(match.in[i]);
        if (!x)
            continue;
        const auto [outer, negativePart] = asScaled(builder, match.in[1 - i]);
        if (const Replacement negated = rectified(negativePart))
            if (const auto [inner, same] = asScaled(builder, *negated);
                same == *x && uniformValue(builder.graph(), inner) == -1.0)
                return prelu(*x, builder.mul(outer, inner));
    }
    return {};
}

} // namespace

Graph simplify(const Graph& graph) {
    constexpr Rule rules[] = {recognisePRelu,     normaliseConstantOperand, expandSmallPower,
                              attachEndsOfStream, splitConvolutionOfConcat, skipWideningMix};
    return rewrite(graph, rules);
}

} // namespace tactus::pulse
