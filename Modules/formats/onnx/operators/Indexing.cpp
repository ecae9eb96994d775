// Gathers and scatters. All become a Gather or Scatter of rows, which never leaves its tensor.
#include "formats/onnx/Lowering.h"

#include <algorithm>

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

Wire gatherAxis(Call& call, Wire data, Wire indices, int axis) {
    Builder& builder = call.builder;
    const Dim size = builder.size(data, axis);
    if (!size.grows())
        return builder.gather(data, indices, axis);
    if (const auto ramp = asRamp(call, indices, size))
        return gatherAlongTime(builder, data, axis, *ramp);
    if (builder.constantOf(indices) && builder.rank(indices) == 0) {
        const Dim index = call.scope.sizesOf(indices)[0];
        return pick(builder, data, axis, index.value() < 0 ? size + index : index);
    }
    throw ModelError("it picks moments from anywhere in the audio, so it would have to wait for the end; use Slice "
                     "or a convolution along time");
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

Wire scatterRows(Call& call, Wire data, const Wires& coordinates, Wire updates) {
    Builder& builder = call.builder;
    const Text name = call.choice("reduction", {"none", "add", "mul", "max", "min"});
    const Function combine = name == "none"  ? Function::Cast
                             : name == "add" ? Function::Add
                             : name == "mul" ? Function::Mul
                             : name == "max" ? Function::Max
                                             : Function::Min;
    const Shape shape = builder.shape(data);
    const Wire flat = flatIndex(builder, coordinates, shape), rows = asRows(builder, data, coordinates.size());
    Shape written = builder.shape(rows);
    written[0] = product(builder.shape(flat));
    const Wire result =
        builder.scatter(rows, builder.reshape(flat, {written[0]}), builder.reshape(updates, written), {0, combine});
    return builder.reshape(result, shape);
}

/// `x[:, :, :, 0] = y` is exported with indices for every frame. If they write frame j to frame j, and to the
/// same places in each, time need not be indexed at all.
std::optional<Wire> scatterInEachFrame(Call& call) {
    Builder& builder = call.builder;
    const int time = timeAxis(call.shape());
    if (time < 0 || call.rank(1) < 2)
        return {};
    Wires coordinates = tupleCoordinates(call, call.in(1), 0), withinFrame;
    if (time >= std::ssize(coordinates))
        return {};
    auto isAll = [&](Wire wire, double value) {
        return std::ranges::all_of(builder.constantOf(wire)->data, [&](double each) { return each == value; });
    };
    const auto frames = asRamp(call, coordinates[time], call.shape()[time]);
    if (!frames || !isAll(frames->first, 0) || !isAll(frames->step, 1) ||
        frames->shape[frames->axis] != call.shape()[time])
        return {};
    coordinates.erase(coordinates.begin() + time);
    for (const Wire coordinate : coordinates) {
        if (builder.constantOf(coordinate)) {
            withinFrame.push_back(builder.slice(coordinate, frames->axis, 0, 1));
            if (!isAll(builder.sub(coordinate, withinFrame.back()), 0))
                return {};
            continue;
        }
        const auto ramp = asRamp(call, coordinate, call.shape()[time]);
        if (!ramp || !isAll(ramp->step, 0))
            return {};
        withinFrame.push_back(ramp->first);
    }
    Shape written = frames->shape;
    const Shape whole = call.shape();
    written.insert(written.end(), whole.begin() + std::ssize(coordinates) + 1, whole.end());
    const Wire updates = builder.broadcast(stretchedAlongTime(call, call.in(2), written), written);
    Wire data = builder.moveAxis(call.in(0), time, call.rank() - 1);
    if (withinFrame.empty()) {
        withinFrame.push_back(frames->first);
        data = builder.insertAxis(data, 0);
    }
    const Wire result =
        scatterRows(call, data, withinFrame, builder.moveAxis(updates, frames->axis, builder.rank(updates) - 1));
    return builder.moveAxis(coordinates.empty() ? builder.removeAxis(result, 0) : result, call.rank() - 1, time);
}

Results scatterND(Call& call) {
    if (const auto result = scatterInEachFrame(call))
        return *result;
    return scatterRows(call, call.in(0), tupleCoordinates(call, call.in(1), 0), call.in(2));
}

Results scatterElements(Call& call) {
    return scatterRows(call, call.in(0), elementCoordinates(call), call.in(2));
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

OperatorTable indexingOperators() {
    return {
        {"Gather", {gather, 1}},
        {"GatherND", {[](Call& call) -> Results {
             return gatherRows(call, tupleCoordinates(call, call.in(1), call.integer("batch_dims", 0)));
         }}},
        {"GatherElements", {[](Call& call) -> Results { return gatherRows(call, elementCoordinates(call)); }}},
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
