#include "pulse/rewrite/Rewrite.h"

#include <limits>
#include <numeric>

namespace tactus::pulse {
namespace {

using namespace graph;

Wire filled(Builder& builder, double value, Type type, const Shape& shape) {
    return builder.broadcast(builder.scalar(value, type), shape);
}

Wire counting(Builder& builder, int64_t count, Type type) {
    Tensor values{type, {count}, std::vector<double>(count)};
    std::iota(values.data.begin(), values.data.end(), 0.0);
    return builder.constant(std::move(values));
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

} // namespace

Graph lower(const Graph& graph) {
    // Each pass makes operators that a later one lowers.
    constexpr Rule first[] = {lowerTransposedConvolution, partitionLongConvolution};
    constexpr Rule second[] = {lowerVariableConvolution, factorFourierTransform, lowerReduction, lowerMatMul};
    constexpr Rule third[] = {lowerPadAcrossTime};
    return rewrite(rewrite(rewrite(graph, first), second), third);
}

} // namespace tactus::pulse
