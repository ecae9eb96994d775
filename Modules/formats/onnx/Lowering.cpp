#include "formats/onnx/Lowering.h"

#include <algorithm>
#include <numeric>

namespace tactus::formats::onnx {
namespace {

Wires unrollSteps(Scope& scope, Wires carried, const Wires& scanned, const Step& step, int64_t count) {
    Builder& builder = scope.builder;
    std::vector<Wires> stacks;
    for (int64_t i = 0; i < count; ++i) {
        Scope inner(scope, builder);
        Wires arguments = carried;
        for (const Wire wire : scanned)
            arguments.push_back(pick(builder, wire, 0, i));
        const Wires outputs = step(inner, arguments);
        if (outputs.size() < carried.size())
            throw ModelError("its body returns fewer values than it carries");
        std::copy_n(outputs.begin(), carried.size(), carried.begin());
        stacks.resize(outputs.size() - carried.size());
        for (size_t k = 0; k < stacks.size(); ++k)
            stacks[k].push_back(outputs[carried.size() + k]);
    }
    for (const Wires& parts : stacks)
        carried.push_back(stack(builder, parts, 0));
    return carried;
}

/// Follows a tensor of indices back to its counters, applying each operator to first frame and step alike.
class RampFinder {
public:
    explicit RampFinder(Builder& target) : builder(target) {}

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
        if (axis < 0 || ++visited > mostNodes)
            return {};
        frame[axis] = 1;
        if (!isFixed(frame))
            return {};
        if (std::holds_alternative<Scan>(node.op) && node.origin.operatorName == "Range")
            return Line{zeros(builder, Type::Int, {1}), builder.constant({Type::Int, {1}, {1}})};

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
        if (const auto* op = std::get_if<Slice>(&node.op)) {
            if (op->axis != axis)
                return both([&](const Wires& x) {
                    return builder.slice(x[0], op->axis, op->begin, frame[op->axis], op->step);
                });
            if (!op->begin.isConstant())
                return {};
            const Term step(builder, steps[0]);
            return Line{builder.add(firsts[0], (step * op->begin.realAt(0)).wire),
                        (step * static_cast<double>(op->step)).wire};
        }
        if (std::holds_alternative<Reshape>(node.op)) {
            const Shape from = builder.shape(node.inputs[0]), to = builder.shape(wire);
            const int fromAxis = timeAxis(from);
            if (fromAxis < 0 || from[fromAxis] != to[axis] || product(from, 0, fromAxis) != product(to, 0, axis))
                return {};
            return both([&](const Wires& x) { return builder.reshape(x[0], frame); });
        }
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
    Builder& builder;
    int visited = 0;
};

/// Takes the longest axis of constant indices that rises evenly for time.
std::optional<Ramp> writtenOutRamp(Builder& builder, Wire indices, const Dim& size, int64_t exportedLength) {
    const Tensor& known = *builder.constantOf(indices);
    std::optional<Ramp> best;
    int64_t farthest = 0;
    for (int axis = 0; axis < std::ssize(known.shape) && !known.data.empty(); ++axis) {
        const int64_t count = known.shape[axis];
        if (count < 2)
            continue;
        const Wire rises =
            builder.sub(builder.slice(indices, axis, 1, count - 1), builder.slice(indices, axis, 0, count - 1));
        const auto [least, most] = std::ranges::minmax(builder.constantOf(rises)->data);
        if (least != most || least < 1 || least > static_cast<double>(exportedLength))
            continue;
        // Of a window's two axes, time is the one that moves on by the hop; where both reach equally, the first.
        const auto step = static_cast<int64_t>(least);
        if (step * count <= farthest)
            continue;
        farthest = step * count;
        Shape shape = toShape(known.shape);
        const Dim room = size - 1 - Dim::real(std::ranges::max(known.data));
        shape[axis] = floorDivide(room, step) - floorDivide(room, step).at(exportedLength) + count;
        best = Ramp{builder.slice(indices, axis, 0, 1), builder.slice(rises, axis, 0, 1), axis, shape};
    }
    return best;
}

} // namespace

Dim product(const Shape& shape, size_t begin, size_t end) {
    Dim all = 1;
    for (size_t axis = begin; axis < std::min(end, shape.size()); ++axis)
        all = all * shape[axis];
    return all;
}

std::vector<int> axisRange(int begin, int end) {
    std::vector<int> axes(std::max(end - begin, 0));
    std::iota(axes.begin(), axes.end(), begin);
    return axes;
}

Term alongAxis(Builder& builder, Wire list, int axis, int rank) {
    Shape shape(rank, 1);
    shape[Call::axisOf(axis, rank)] = product(builder.shape(list));
    return {builder, builder.reshape(list, shape)};
}

Wire zeros(Builder& builder, Type type, Shape shape) {
    return builder.broadcast(builder.scalar(0, type), std::move(shape));
}

Wire pick(Builder& builder, Wire x, int axis, const Dim& index) {
    return builder.removeAxis(builder.slice(x, axis, index, 1), axis);
}

Wire stack(Builder& builder, Wires parts, int axis) {
    for (Wire& part : parts)
        part = builder.insertAxis(part, axis);
    return builder.concat(std::move(parts), axis);
}

Wires split(Builder& builder, Wire x, int axis, const std::vector<Dim>& sizes) {
    Wires parts;
    Dim begin = 0;
    for (const Dim& size : sizes) {
        parts.push_back(builder.slice(x, axis, begin, size));
        begin = begin + size;
    }
    if (begin != builder.size(x, axis))
        throw ModelError("parts of " + text(sizes) + " do not make up an axis of " + builder.size(x, axis).text());
    return parts;
}

Wire repeatEach(Builder& builder, Wire x, int axis, int64_t times) {
    Shape spread = builder.shape(x), merged = spread;
    spread.insert(spread.begin() + axis + 1, times);
    merged[axis] = merged[axis] * times;
    return builder.reshape(builder.broadcast(builder.insertAxis(x, axis + 1), spread), merged);
}

Wires scanSteps(Scope& scope, const Wires& carried, const Wires& scanned, const Step& step) {
    Builder& outer = scope.builder;
    Builder builder = outer.nested();
    Scope inner(scope, builder);
    Wires arguments, inputs = carried;
    for (const Wire wire : carried)
        arguments.push_back(builder.input(outer.type(wire), outer.shape(wire)));
    for (const Wire wire : scanned) {
        const Shape shape = outer.shape(wire);
        arguments.push_back(builder.input(outer.type(wire), {shape.begin() + 1, shape.end()}));
        inputs.push_back(wire);
    }
    const Wires outputs = step(inner, arguments);
    inputs.insert(inputs.end(), inner.captured().begin(), inner.captured().end());
    return outer.scan({std::make_shared<const Graph>(std::move(builder).finish(outputs)),
                       static_cast<int>(carried.size()), static_cast<int>(scanned.size())},
                      inputs);
}

Wires recur(Scope& scope, const Wires& carried, const Wires& scanned, const Step& step) {
    if (scanned.empty())
        throw ModelError("there is nothing to scan");
    const Dim count = scope.builder.size(scanned[0], 0);
    for (const Wire wire : scanned)
        if (scope.builder.size(wire, 0) != count)
            throw ModelError("the scanned inputs differ in length");
    try {
        return scanSteps(scope, carried, scanned, step);
    } catch (const ModelError&) {
        if (!count.isConstant() || count == 0)
            throw;
        return unrollSteps(scope, carried, scanned, step, count.value());
    }
}

Wire counter(Scope& scope, const Dim& count) {
    Builder& builder = scope.builder;
    if (count.isConstant()) {
        Tensor counts{Type::Int, {count.value()}, {}};
        requireWithinLimits(counts.shape);
        counts.data.resize(count.value());
        std::iota(counts.data.begin(), counts.data.end(), 0.0);
        return builder.constant(std::move(counts));
    }
    const Wire ones = builder.broadcast(builder.scalar(1, Type::Int), {count});
    return scanSteps(scope, {builder.scalar(0, Type::Int)}, {ones},
                     [](Scope& inner, const Wires& x) { return Wires{inner.builder.add(x[0], x[1]), x[0]}; })[1];
}

Wire stretchedAlongTime(Call& call, Wire x, const Shape& stream) {
    Builder& builder = call.builder;
    const int streamAxis = timeAxis(stream), axis = streamAxis + builder.rank(x) - static_cast<int>(stream.size());
    if (streamAxis < 0 || axis < 0 || !builder.constantOf(x))
        return x;
    const Dim& size = stream[streamAxis];
    const auto length = call.exportedLength(size);
    const int64_t count = builder.size(x, axis).value();
    if (!length || count < 2 || count != size.at(*length) || builder.constantOf(x)->data.empty())
        return x;
    const Term first(builder, builder.slice(x, axis, 0, 1));
    const Term step = Term(builder, builder.slice(x, axis, 1, 1)) - first;
    auto line = [&](const Dim& frames) {
        return first +
               alongAxis(builder, counter(call.scope, frames), axis, builder.rank(x)).as(builder.type(x)) * step;
    };
    auto matches = [&](Term guess) {
        return std::ranges::min(builder.constantOf(guess.equals(Term(builder, x)).wire)->data) == 1;
    };
    Shape shape = builder.shape(x);
    shape[axis] = size;
    if (matches(first))
        return builder.broadcast(first.wire, shape);
    if (matches(line(count)))
        return line(size).wire;
    throw ModelError("it holds a different constant for each of the " + std::to_string(count) +
                     " frames that it was exported for; export the model with a dynamic time axis");
}

std::optional<Ramp> asRamp(const Call& call, Wire indices, const Dim& size) {
    Builder& builder = call.builder;
    if (builder.constantOf(indices)) {
        const auto length = call.exportedLength(size);
        return length ? writtenOutRamp(builder, indices, size, *length) : std::nullopt;
    }
    const auto line = RampFinder(builder).follow(indices);
    if (!line)
        return {};
    return Ramp{line->first, line->step, timeAxis(builder.shape(indices)), builder.shape(indices)};
}

} // namespace tactus::formats::onnx
