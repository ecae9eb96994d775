// Gathers and scatters. All become a Gather or Scatter of rows, which never leaves its tensor.
#include "formats/onnx/Lowering.h"
#include "formats/onnx/Resampling.h"
#include "formats/onnx/TimeAxis.h"

#include <algorithm>
#include <utility>

namespace tactus::formats::onnx {
namespace {

/// Indices that move along time with the stream are sliding windows.
Wire gatherAlongTime(Builder& builder, Wire data, int axis, const Ramp& ramp) {
    const std::vector<double>&firsts = builder.constantOf(ramp.first)->data,
          &steps = builder.constantOf(ramp.step)->data;
    if (firsts.empty() || std::ranges::min(steps) != std::ranges::max(steps) || steps[0] < 1 ||
        std::ranges::min(firsts) < 0)
        throw ModelError("its indices along time do not move forwards evenly");
    const int64_t shift = Dim::real(steps[0]).value();
    const int64_t begin = Dim::real(std::ranges::min(firsts)).value();
    const int64_t span = Dim::real(std::ranges::max(firsts)).value() - begin + 1;
    const Dim count = ramp.shape[ramp.axis];
    const int last = builder.rank(data);

    Shape others = ramp.shape;
    others.erase(others.begin() + ramp.axis);
    const Wire offsets = builder.reshape((Term(builder, ramp.first) - static_cast<double>(begin)).wire, others);
    const Wire rest = builder.slice(data, axis, begin, builder.size(data, axis) - begin);
    const Wire windows = builder.slice(builder.window(rest, {axis, span, shift, 1}), axis, 0, count);
    const Wire picked = builder.gather(windows, offsets, last);

    std::vector<int> order = axisRange(0, last), indexAxes = axisRange(last, builder.rank(picked));
    indexAxes.insert(indexAxes.begin() + ramp.axis, axis);
    order.insert(order.erase(order.begin() + axis), indexAxes.begin(), indexAxes.end());
    return builder.transpose(picked, order);
}

void requirePresentFrame(const Builder& builder, const Ramp& ramp) {
    if (uniformValue(builder, ramp.first) != 0.0 || uniformValue(builder, ramp.step) != 1.0)
        throw ModelError("a loop over time can only use frame t of a stream; carry earlier frames in a variable");
}

Results gather(Call& call) {
    if (call.value(1).symbolic && call.rank(1) == 0)
        return pick(call.builder, call.in(0), call.axis(0), call.size(1));
    return gatherAxis(call, call.in(0), call.in(1), call.axis(0));
}

/// The row-major position of `coordinates` in `sizes`; one past the end if any of them is out of range.
Wire flatIndex(Builder& builder, const Wires& coordinates, const Shape& sizes) {
    if (coordinates.size() == 1)
        return coordinates[0];
    Term flat(builder, builder.scalar(0, Type::Int)), inside(builder, builder.scalar(1, Type::Bool));
    for (size_t axis = 0; axis < coordinates.size(); ++axis) {
        const auto size = static_cast<double>(sizes[axis].value());
        const Term given(builder, coordinates[axis]), index = (given < 0).select(given + size, given);
        inside = inside.atMost(index > -1).atMost(index < size);
        flat = flat * size + index;
    }
    return inside.select(flat, product(sizes, 0, coordinates.size()).realAt(0)).wire;
}

/// Merges the first `count` axes.
Wire asRows(Builder& builder, Wire x, size_t count) {
    const Shape shape = builder.shape(x);
    Shape rows(shape.begin() + static_cast<ptrdiff_t>(count), shape.end());
    rows.insert(rows.begin(), product(shape, 0, count));
    return builder.reshape(x, rows);
}

Wire positionsAlong(Call& call, int axis, const Shape& shape) {
    return alongAxis(call.builder, counter(call.scope, shape[axis]), axis, static_cast<int>(shape.size())).wire;
}

/// The coordinates that the last axis of `indices` holds, after those of the batch axes.
Wires tupleCoordinates(Call& call, Wire indices, int64_t batchAxes) {
    Shape outer = call.builder.shape(indices);
    if (outer.empty() || batchAxes < 0 || batchAxes >= std::ssize(outer) || outer.back() == 0 ||
        batchAxes + outer.back().value() > call.rank())
        throw ModelError("indices of shape " + text(outer) + " do not fit data of shape " + text(call.shape()));
    const int64_t depth = outer.back().value();
    outer.pop_back();
    Wires coordinates;
    for (int axis = 0; axis < batchAxes; ++axis)
        coordinates.push_back(positionsAlong(call, axis, outer));
    for (int64_t i = 0; i < depth; ++i)
        coordinates.push_back(pick(call.builder, indices, static_cast<int>(outer.size()), i));
    return coordinates;
}

Wires elementCoordinates(Call& call) {
    if (call.rank(1) != call.rank())
        throw ModelError("its indices and its data differ in rank");
    Wires coordinates;
    for (int axis = 0; axis < call.rank(); ++axis)
        coordinates.push_back(axis == call.axis(0) ? call.in(1) : positionsAlong(call, axis, call.shape(1)));
    return coordinates;
}

Wire gatherRows(Call& call, const Wires& coordinates) {
    return gatherAxis(call, asRows(call.builder, call.in(0), coordinates.size()),
                      flatIndex(call.builder, coordinates, call.shape()), 0);
}

Function combination(const Call& call) {
    using enum Function;
    const std::map<Text, Function> functions{{"none", Cast}, {"add", Add}, {"mul", Mul}, {"max", Max}, {"min", Min}};
    return functions.at(call.choice("reduction", {"none", "add", "mul", "max", "min"}));
}

Wire scatterRows(Call& call, Wire data, const Wires& coordinates, Wire updates) {
    Builder& builder = call.builder;
    const Shape shape = builder.shape(data);
    const Wire flat = flatIndex(builder, coordinates, shape), rows = asRows(builder, data, coordinates.size());
    Shape written = builder.shape(rows);
    written[0] = product(builder.shape(flat));
    const Wire result = builder.scatter(rows, builder.reshape(flat, {written[0]}), builder.reshape(updates, written),
                                        {0, combination(call)});
    return builder.reshape(result, shape);
}

/// The part of a coordinate that is the same in every frame, if it all is.
std::optional<Wire> sameInEachFrame(Call& call, Wire coordinate, const Ramp& frames, const Dim& size) {
    Builder& builder = call.builder;
    if (builder.constantOf(coordinate)) {
        const Wire first = builder.slice(coordinate, frames.axis, 0, 1);
        return uniformValue(builder, builder.sub(coordinate, first)) == 0.0 ? std::optional(first) : std::nullopt;
    }
    const auto ramp = asRamp(call, coordinate, size);
    return ramp && uniformValue(builder, ramp->step) == 0.0 ? std::optional(ramp->first) : std::nullopt;
}

/// `x[:, :, 1::2, 0] = y` is exported with indices for every frame. If they write to the same places in each of
/// evenly spaced frames, time need not be indexed at all.
Wire scatterAlongTime(Call& call, Wire data, Wires coordinates, int time) {
    Builder& builder = call.builder;
    const Shape whole = builder.shape(data);
    auto require = [](auto found) {
        if (!found)
            throw ModelError("it writes to moments anywhere in the audio, so it would have to wait for the end; use "
                             "Slice and Concat along time");
        return *found;
    };
    const Ramp frames = require(asRamp(call, coordinates[time], whole[time]));
    if (call.scope.loopOverTime) {
        requirePresentFrame(builder, frames);
        coordinates[time] = frames.first;
        for (Wire& coordinate : coordinates)
            if (const auto ramp = asRamp(call, coordinate, whole[time]);
                ramp && uniformValue(builder, ramp->step) == 0.0)
                coordinate = ramp->first;
        const Wire result =
            builder.broadcast(scatterRows(call, presentFrame(call.scope, data), coordinates, call.in(2)), whole);
        call.scope.loopOverTime->written.insert(result);
        return result;
    }
    const int64_t begin = Dim::real(require(uniformValue(builder, frames.first))).value();
    const int64_t step = Dim::real(require(uniformValue(builder, frames.step))).value();
    require(step > 0 ? std::optional(step) : std::nullopt);
    for (int axis = 0; axis < std::ssize(coordinates); ++axis)
        coordinates[axis] = axis == time ? zeros(builder, Type::Int, builder.shape(frames.first))
                                         : require(sameInEachFrame(call, coordinates[axis], frames, whole[time]));

    Shape written = frames.shape;
    written.insert(written.end(), whole.begin() + std::ssize(coordinates), whole.end());
    const Wire updates = builder.broadcast(stretchedAlongTime(call, call.in(2), written), written);
    const Dim count = frames.shape[frames.axis];
    const int last = static_cast<int>(whole.size());
    const Wire before =
        builder.moveAxis(builder.insertAxis(builder.slice(data, time, begin, count, step), time + 1), time, last);
    const Wire timeLast =
        scatterRows(call, before, coordinates, builder.moveAxis(updates, frames.axis, builder.rank(updates) - 1));
    const Wire after = mergeAxes(builder, builder.moveAxis(timeLast, last, time), time);
    if (count == whole[time])
        return after;

    auto spread = [&](Wire x) { return builder.pad(x, time, begin, whole[time] - begin - count * step); };
    Shape line(whole.size() + 1, 1);
    line[time] = count;
    const Wire marks = builder.pad(builder.broadcast(builder.scalar(1), line), time + 1, 0, step - 1);
    const Term isWritten = Term(builder, spread(mergeAxes(builder, marks, time))) > 0;
    return isWritten.select({builder, spread(repeatEach(builder, after, time, step))}, Term(builder, data)).wire;
}

/// In a fixed-length export, the tensor that a stream is written into may be a constant of zeros.
Wire scatterTarget(Call& call) {
    const Shape updates = call.shape(2);
    Shape shape = call.shape();
    if (const int time = timeAxis(updates); time >= 0 && isFixed(shape))
        if (const auto length = call.exportedLength(updates[time]))
            if (const auto axis = std::ranges::find(shape, Dim(updates[time].at(*length))); axis != shape.end())
                *axis = updates[time];
    return stretchedAlongTime(call, call.in(0), shape);
}

Results scatterND(Call& call) {
    const Wire data = scatterTarget(call);
    const Wires coordinates = tupleCoordinates(call, call.in(1), 0);
    const int time = timeAxis(call.builder.shape(data));
    if (time >= 0 && time < std::ssize(coordinates))
        return scatterAlongTime(call, data, coordinates, time);
    return scatterRows(call, data, coordinates, call.in(2));
}

/// The indices of GatherElements or ScatterElements as one list, if they pick whole slices of `data`.
std::optional<Wire> sliceIndices(Call& call, Wire data) {
    Builder& builder = call.builder;
    const int axis = call.axis(0);
    const Shape whole = builder.shape(data);
    const Wire given = stretchedAlongTime(call, call.in(1), whole);
    Shape shape = builder.shape(given);
    if (shape.size() != whole.size())
        return {};
    const Dim count = std::exchange(shape[axis], whole[axis]);
    const Graph& graph = builder.graph();
    const Wire source = graph.madeBy<Broadcast>(call.in(1)) ? graph.producer(call.in(1)).inputs[0] : call.in(1);
    if (const auto same = uniformValue(builder, source); same && shape == whole)
        return builder.broadcast(builder.scalar(*same, Type::Int), {count});
    if (shape != whole || builder.size(source, axis) != count || product(builder.shape(source)) != count)
        return {};
    return builder.reshape(source, {count});
}

Results gatherElements(Call& call) {
    if (const auto indices = sliceIndices(call, call.in(0)))
        return gatherAxis(call, call.in(0), *indices, call.axis(0));
    return gatherRows(call, elementCoordinates(call));
}

Results scatterElements(Call& call) {
    const Wire data = scatterTarget(call);
    if (const auto indices = sliceIndices(call, data))
        return call.builder.scatter(data, *indices, call.in(2), {call.axis(0), combination(call)});
    return scatterRows(call, data, elementCoordinates(call), call.in(2));
}

Results compress(Call& call) {
    const bool flat = !call.attribute("axis");
    Tensor kept{Type::Int, {0}, {}};
    const std::vector<Dim> condition = call.sizes(1);
    for (size_t i = 0; i < condition.size(); ++i)
        if (condition[i] != 0)
            kept.data.push_back(static_cast<double>(i));
    kept.shape[0] = std::ssize(kept.data);
    return gatherAxis(call, flat ? asRows(call.builder, call.in(0), call.rank()) : call.in(0),
                      call.builder.constant(std::move(kept)), flat ? 0 : call.axis(0));
}

Results oneHot(Call& call) {
    Builder& builder = call.builder;
    const int axis = Call::axisOf(call.integer("axis", -1), call.rank() + 1);
    const int64_t depth = call.size(1).value();
    const Term given = Term(builder, builder.insertAxis(call.in(0), axis)).as(Type::Int);
    const Term hot = (given < 0).select(given + static_cast<double>(depth), given);
    return hot.equals(alongAxis(builder, counter(call.scope, depth), axis, call.rank() + 1))
        .select({builder, pick(builder, call.in(2), 0, 1)}, Term(builder, pick(builder, call.in(2), 0, 0)));
}

/// Column minus row, over the last two axes.
Term diagonals(Call& call) {
    const Shape shape = call.shape();
    if (shape.size() < 2)
        throw ModelError("it needs a matrix");
    return Term(call.builder, positionsAlong(call, call.rank() - 1, shape)) -
           Term(call.builder, positionsAlong(call, call.rank() - 2, shape));
}

Results trilu(Call& call) {
    const auto k = static_cast<double>(call.has(1) ? call.size(1).value() : 0);
    return (call.flag("upper", true) ? diagonals(call) > k - 1 : diagonals(call) < k + 1).select(call.term(0), 0);
}

Results eyeLike(Call& call) {
    const Type type = call.attribute("dtype") ? graphType(static_cast<ElementType>(call.integer("dtype")))
                                              : call.builder.type(call.in(0));
    return diagonals(call).equals(static_cast<double>(call.integer("k", 0))).as(type);
}

} // namespace

Wire gatherAxis(Call& call, Wire data, Wire indices, int axis) {
    Builder& builder = call.builder;
    const Dim size = builder.size(data, axis);
    if (!size.grows())
        return builder.gather(data, indices, axis);
    if (const auto ramp = asRamp(call, indices, size)) {
        if (!call.scope.loopOverTime)
            return gatherAlongTime(builder, data, axis, *ramp);
        requirePresentFrame(builder, *ramp);
        return builder.gather(presentFrame(call.scope, data), ramp->first, axis);
    }
    if (builder.constantOf(indices) && builder.rank(indices) == 0) {
        const Dim index = call.scope.sizesOf(indices)[0];
        return pick(builder, data, axis, index.value() < 0 ? size + index : index);
    }
    if (const auto resampled = gatherAtSteadyRate(call, data, indices, axis))
        return *resampled;
    throw ModelError("it picks moments from anywhere in the audio, so it would have to wait for the end; use Slice "
                     "or a convolution along time");
}

OperatorTable indexingOperators() {
    return {
        {"Gather", {gather, 1}},
        {"GatherND", {[](Call& call) -> Results {
             return gatherRows(call, tupleCoordinates(call, call.in(1), call.integer("batch_dims", 0)));
         }}},
        {"GatherElements", {gatherElements}},
        {"ScatterND", {scatterND}},
        {"ScatterElements", {scatterElements}},
        {"Scatter", {scatterElements}},
        {"Compress", {compress}},
        {"OneHot", {oneHot}},
        {"Trilu", {trilu}},
        {"EyeLike", {eyeLike}},
    };
}

} // namespace tactus::formats::onnx
