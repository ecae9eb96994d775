#include "formats/onnx/TimeAxis.h"

#include "formats/onnx/Lowering.h"

#include <algorithm>

namespace tactus::formats::onnx {
namespace {

/// Follows a tensor of indices back to its counters, applying each operator to first frame and step alike.
class RampFinder {
public:
    explicit RampFinder(const Scope& scope) : builder(scope.builder), loop(scope.loopOverTime) {}

    struct Line {
        Wire first, step;
    };

    std::optional<Line> follow(Wire wire) {
        constexpr int mostNodes = 200;
        if (builder.constantOf(wire))
            return Line{wire, zeros(builder, builder.type(wire), builder.shape(wire))};
        const Node node = builder.graph().producer(wire);
        Shape frame = builder.shape(wire);
        const int axis = timeAxis(frame);
        if (axis >= 0)
            frame[axis] = 1;
        if (!isFixed(frame) || (axis < 0) != (loop != nullptr) || ++visited > mostNodes)
            return {};
        if (loop ? wire == loop->iteration : isRange(node))
            return Line{zeros(builder, Type::Int, frame), builder.broadcast(builder.scalar(1, Type::Int), frame)};

        Wires firsts, steps;
        for (const Wire input : node.inputs) {
            const auto line = follow(input);
            if (!line)
                return {};
            firsts.push_back(line->first);
            steps.push_back(line->step);
        }
        auto both = [&](auto apply) { return Line{apply(firsts), apply(steps)}; };
        if (std::holds_alternative<Broadcast>(node.op))
            return both([&](const Wires& x) { return builder.broadcast(x[0], frame); });
        if (const auto* op = std::get_if<Transpose>(&node.op))
            return both([&](const Wires& x) { return builder.transpose(x[0], op->order); });
        if (const auto* op = std::get_if<Concat>(&node.op); op && op->axis != axis)
            return both([&](const Wires& x) { return builder.concat(x, op->axis); });
        if (const auto* op = std::get_if<Slice>(&node.op); op && op->begin.isConstant()) {
            if (op->axis != axis)
                return both([&](const Wires& x) {
                    return builder.slice(x[0], op->axis, op->begin, frame[op->axis], op->step);
                });
            const Term step(builder, steps[0]);
            return Line{builder.add(firsts[0], (step * op->begin.realAt(0)).wire),
                        (step * static_cast<double>(op->step)).wire};
        }
        if (std::holds_alternative<Reshape>(node.op) && keepsTime(builder.shape(node.inputs[0]), builder.shape(wire)))
            return both([&](const Wires& x) { return builder.reshape(x[0], frame); });
        const auto* op = std::get_if<Elementwise>(&node.op);
        if (!op || builder.type(wire) != Type::Int)
            return {};
        if (op->function == Function::Add || op->function == Function::Sub)
            return both([&](const Wires& x) { return builder.elementwise(op->function, x); });
        if (op->function == Function::Mul)
            for (const size_t factor : {0, 1})
                if (builder.constantOf(node.inputs[factor]))
                    return both([&](const Wires& x) { return builder.mul(x[1 - factor], node.inputs[factor]); });
        return {};
    }

private:
    static bool keepsTime(const Shape& from, const Shape& to) {
        const int before = timeAxis(from), after = timeAxis(to);
        if (before < 0 || after < 0)
            return before == after;
        return from[before] == to[after] && product(from, 0, before) == product(to, 0, after);
    }

    Builder& builder;
    const LoopOverTime* loop;
    int visited = 0;
};

/// What each slice of a constant adds to the one `distance` before it.
Wire rises(Builder& builder, Wire x, int axis, int64_t distance = 1) {
    const Dim count = builder.size(x, axis) - distance;
    const Wire later = builder.slice(x, axis, distance, count);
    return builder.sub(later, builder.slice(x, axis, 0, count));
}

/// Of the axes along which constant indices rise evenly, time is the one that reaches farthest.
std::optional<Ramp> writtenOutRamp(Builder& builder, Wire indices, const Dim& size, int64_t exportedLength) {
    const Tensor& known = *builder.constantOf(indices);
    std::optional<Ramp> best;
    int64_t farthest = 0;
    for (int axis = 0; axis < std::ssize(known.shape); ++axis) {
        const int64_t count = known.shape[axis];
        const auto rise = count < 2 ? std::nullopt : uniformValue(builder, rises(builder, indices, axis));
        if (!rise || *rise < 1 || *rise > size.realAt(exportedLength))
            continue;
        const auto step = static_cast<int64_t>(*rise);
        if (step * count <= farthest)
            continue;
        farthest = step * count;
        Shape shape = toShape(known.shape);
        const Dim spare = floorDivide(size - 1 - Dim::real(std::ranges::max(known.data)), step);
        shape[axis] = spare - spare.at(exportedLength) + count;
        const Wire first = builder.slice(indices, axis, 0, 1);
        best = Ramp{first, builder.broadcast(builder.scalar(*rise, Type::Int), builder.shape(first)), axis, shape};
    }
    return best;
}

} // namespace

std::optional<Ramp> asRamp(const Call& call, Wire indices, const Dim& size) {
    Builder& builder = call.builder;
    if (builder.constantOf(indices)) {
        const auto length = call.exportedLength(size);
        return length ? writtenOutRamp(builder, indices, size, *length) : std::nullopt;
    }
    const auto line = RampFinder(call.scope).follow(indices);
    if (!line)
        return {};
    return Ramp{line->first, line->step, timeAxis(builder.shape(indices)), builder.shape(indices)};
}

bool isRange(const Node& node) {
    return std::holds_alternative<Scan>(node.op) && node.origin.operatorName == "Range";
}

std::optional<Wire> stretchedPattern(Call& call, Wire x, const Dim& size) {
    Builder& builder = call.builder;
    const Tensor& known = *builder.constantOf(x);
    if (known.data.empty())
        return {};
    const int64_t count = known.shape[0], width = std::ssize(known.data) / count;
    // Interpolation weights are the fractions of float32 positions, and only as exact as those.
    const auto [least, most] = std::ranges::minmax(known.data);
    const bool areFractions = least >= 0 && most < 1 && most - least >= 0.25;
    const double rounding = areFractions ? std::min(0x1p-23 * static_cast<double>(count), 1e-3)
                                         : 0x1p-21 * std::abs(known.data[count / 2 * width]);
    const double tolerance = known.type == Type::Float ? rounding : 0;
    for (int64_t period = 1, middle = count / 2; period <= count / 4; ++period) {
        auto fits = [&](int64_t frame) {
            call.scope.context.spend(frame % 16 == 0 ? width : 0);
            const auto at = known.data.begin() + frame * width;
            return std::equal(at, at + width,
                              known.data.begin() + (middle + ((frame - middle) % period + period) % period) * width,
                              [&](double a, double b) { return std::abs(a - b) <= tolerance; });
        };
        int64_t begin = middle, end = middle + period;
        while (begin > 0 && fits(begin - 1))
            --begin;
        while (end < count && fits(end))
            ++end;
        if (2 * (end - begin) <= count)
            continue;
        const Dim repeated = size - (count - (end - begin));
        Shape spread = builder.shape(x);
        spread[0] = period;
        spread.insert(spread.begin(), ceil(divide(repeated, period)));
        const Wire pattern = mergeAxes(builder, builder.broadcast(builder.slice(x, 0, begin, period), spread), 0);
        return builder.concat({builder.slice(x, 0, 0, begin), builder.slice(pattern, 0, 0, repeated),
                               builder.slice(x, 0, end, count - end)},
                              0);
    }
    return {};
}

std::optional<double> uniformValue(const Builder& builder, Wire x) {
    const Tensor* known = builder.constantOf(x);
    if (!known || known->data.empty() ||
        std::ranges::adjacent_find(known->data, std::not_equal_to()) != known->data.end())
        return {};
    return known->data[0];
}

Wire stretchedAlongTime(Call& call, Wire x, const Shape& stream) {
    Builder& builder = call.builder;
    const int streamAxis = timeAxis(stream), axis = streamAxis + builder.rank(x) - static_cast<int>(stream.size());
    if (streamAxis < 0 || axis < 0 || !builder.constantOf(x) || builder.constantOf(x)->data.empty())
        return x;
    const Dim& size = stream[streamAxis];
    const auto length = call.exportedLength(size);
    const int64_t count = builder.size(x, axis).value();
    if (!length || count < 2 || count != size.at(*length))
        return x;

    const Wire frames = builder.moveAxis(x, axis, 0), steps = rises(builder, frames, 0);
    Shape shape = builder.shape(frames);
    shape[0] = size;
    const Term first(builder, builder.slice(frames, 0, 0, 1)), step(builder, builder.slice(steps, 0, 0, 1));
    if (uniformValue(builder, steps) == 0.0)
        return builder.moveAxis(builder.broadcast(first.wire, shape), 0, axis);
    if (uniformValue(builder, builder.sub(steps, step.wire)) == 0.0) {
        const Term counts = alongAxis(builder, counter(call.scope, size), 0, builder.rank(x)).as(builder.type(x));
        return builder.moveAxis((counts * step + first).wire, 0, axis);
    }
    if (const auto pattern = stretchedPattern(call, frames, size))
        return builder.moveAxis(*pattern, 0, axis);
    throw ModelError("it holds a different constant for each of the " + std::to_string(count) +
                     " frames that it was exported for; export the model with a dynamic time axis");
}

Wire withTimeApart(Builder& builder, Wires operands, const std::function<Wire(const Wires&)>& compute) {
    auto source = [&](Wire x) {
        return builder.shape(builder.graph().madeBy<Reshape>(x) ? builder.graph().producer(x).inputs[0] : x);
    };
    auto beforeTime = [](const Shape& shape) { return product(shape, 0, std::max(timeAxis(shape), 0)); };
    const auto stream = std::ranges::find_if(operands, [&](Wire x) { return timeAxis(builder.shape(x)) >= 0; });
    if (stream == operands.end())
        return compute(operands);
    const Shape merged = builder.shape(*stream), from = source(*stream);
    if (timeAxis(from) < 0 || beforeTime(merged) == 0)
        return compute(operands);
    const Dim outer = floorDivide(beforeTime(from), beforeTime(merged));
    const Dim& frames = from[timeAxis(from)];
    const int fromEnd = static_cast<int>(merged.size()) - timeAxis(merged);
    const Dim& rows = merged[timeAxis(merged)];
    if (!outer.isConstant() || outer.value() < 2 || outer * frames != rows)
        return compute(operands);

    for (Wire& operand : operands) {
        Shape shape = builder.shape(operand);
        if (std::ssize(shape) < fromEnd)
            continue;
        const bool isStream = shape.end()[-fromEnd] == rows;
        if (isStream)
            shape.end()[-fromEnd] = frames;
        shape.insert(shape.end() - fromEnd, isStream ? outer : 1);
        operand = builder.reshape(operand, shape);
    }
    const Wire result = compute(operands);
    Shape shape = builder.shape(result);
    shape.erase(shape.end() - fromEnd - 1);
    shape.end()[-fromEnd] = rows;
    return builder.reshape(result, shape);
}

} // namespace tactus::formats::onnx
