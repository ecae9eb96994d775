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

} // namespace

Dim leastOf(const Dim& size) {
    double least = size.realAt(0);
    for (int64_t length = 1; length < size.period(); ++length)
        least = std::min(least, size.realAt(length));
    return Dim::real(least);
}

double ratioOfRates(const Dim& a, const Dim& b) {
    return a.growthPerPeriod() * static_cast<double>(b.period()) /
           (b.growthPerPeriod() * static_cast<double>(a.period()));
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
    Shape spread = builder.shape(x);
    spread.insert(spread.begin() + axis + 1, times);
    return mergeAxes(builder, builder.broadcast(builder.insertAxis(x, axis + 1), spread), axis);
}

Wires wiresOf(const Values& values) {
    Wires wires(values.size());
    std::ranges::transform(values, wires.begin(), wireOf);
    return wires;
}

Wire asCondition(Builder& builder, const Value& value) {
    if (value.symbolic)
        throw ModelError("its condition depends on the length of the whole audio, which a stream does not have");
    return builder.cast(builder.reshape(wireOf(value), {}), Type::Bool);
}

std::optional<bool> knownTruth(const Builder& builder, Wire condition) {
    const Tensor* known = builder.constantOf(condition);
    return known ? std::optional(known->data[0] != 0) : std::nullopt;
}

Wire either(Builder& builder, Wire condition, const Value& ifTrue, const Value& ifFalse) {
    if (builder.shape(wireOf(ifTrue)) != builder.shape(wireOf(ifFalse)))
        throw ModelError("the shape of a result depends on the audio or on a knob; it must be known at load");
    return builder.elementwise(Function::Select, {condition, ifTrue.wire, ifFalse.wire});
}

Value frameSequence(Wire stream) {
    Value made;
    made.sequence = std::make_shared<const Values>(Values{stream});
    made.ofFrames = true;
    return made;
}

Wire presentFrame(const Scope& scope, Wire stream) {
    const Graph& graph = scope.builder.graph();
    const int time = timeAxis(graph.shape(stream));
    if (time < 0 || !graph.madeBy<Broadcast>(stream))
        throw ModelError("a loop over time can only index a stream that it has not changed; slice, pad or compute the "
                         "stream before the loop");
    Shape frame = graph.shape(stream);
    frame[time] = 1;
    return scope.builder.broadcast(graph.producer(stream).inputs[0], frame);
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
        scope.context.spend(count.value() / 64);
        counts.data.resize(count.value());
        std::iota(counts.data.begin(), counts.data.end(), 0.0);
        return builder.constant(std::move(counts));
    }
    scope.context.countsFrames = true;
    const Wire ones = builder.broadcast(builder.scalar(1, Type::Int), {count});
    return scanSteps(scope, {builder.scalar(0, Type::Int)}, {ones},
                     [](Scope& inner, const Wires& x) { return Wires{inner.builder.add(x[0], x[1]), x[0]}; })[1];
}

} // namespace tactus::formats::onnx
