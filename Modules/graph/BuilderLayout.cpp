// The builder's operators that move elements without computing any.
#include "graph/Builder.h"
#include "graph/Lattice.h"

#include "graph/Limits.h"

#include <algorithm>
#include <numeric>

namespace tactus::graph {

Wire Builder::transpose(Wire x, std::vector<int> order) {
    std::vector<int> identity(rank(x));
    std::iota(identity.begin(), identity.end(), 0);
    if (!std::ranges::is_permutation(order, identity))
        throw ModelError("the order of axes is not a permutation of " + std::to_string(rank(x)));
    if (order == identity)
        return x;
    if (const auto* earlier = built.madeBy<Transpose>(x)) {
        std::ranges::transform(order, order.begin(), [&](int axis) { return earlier->order[axis]; });
        return transpose(built.producer(x).inputs[0], std::move(order));
    }
    Shape to;
    for (const int axis : order)
        to.push_back(size(x, axis));
    return appendOne(Transpose{std::move(order)}, {x}, type(x), std::move(to));
}

Wire Builder::moveAxis(Wire x, int from, int to) {
    requireAxis(x, from);
    requireAxis(x, to);
    std::vector<int> order(rank(x));
    std::iota(order.begin(), order.end(), 0);
    order.erase(order.begin() + from);
    order.insert(order.begin() + to, from);
    return transpose(x, std::move(order));
}

Wire Builder::reshape(Wire x, Shape to) {
    if (to == shape(x))
        return x;
    if (built.madeBy<Reshape>(x))
        return reshape(built.producer(x).inputs[0], std::move(to));
    // Splitting time into frames only holds for the lengths that divide, so growth alone is compared.
    const Dim excess = product(shape(x)) - product(to);
    if (excess.grows() || (isFixed(to) && excess != 0))
        throw ModelError("a tensor of shape " + text(shape(x)) + " cannot be reshaped to " + text(to));
    return appendOne(Reshape{}, {x}, type(x), std::move(to));
}

Wire Builder::insertAxis(Wire x, int axis) {
    Shape to = shape(x);
    if (axis != rank(x))
        requireAxis(x, axis);
    to.insert(to.begin() + axis, 1);
    return reshape(x, std::move(to));
}

Wire Builder::removeAxis(Wire x, int axis) {
    requireAxis(x, axis);
    Shape to = shape(x);
    to.erase(to.begin() + axis);
    return reshape(x, std::move(to));
}

Wire Builder::withRank(Wire x, int wanted) {
    Shape to = shape(x);
    if (rank(x) > wanted)
        throw ModelError("a tensor of shape " + text(to) + " has more than " + std::to_string(wanted) + " axes");
    to.insert(to.begin(), wanted - rank(x), 1);
    return reshape(x, std::move(to));
}

Wire Builder::broadcast(Wire x, Shape to) {
    x = withRank(x, static_cast<int>(to.size()));
    if (to == shape(x))
        return x;
    for (int axis = 0; axis < rank(x); ++axis)
        if (size(x, axis) != 1 && size(x, axis) != to[axis])
            throw ModelError("a tensor of shape " + text(shape(x)) + " cannot be expanded to " + text(to));
    return appendOne(Broadcast{}, {x}, type(x), std::move(to));
}

Wire Builder::slice(Wire x, int axis, const Dim& begin, const Dim& count, int64_t step) {
    const Dim whole = size(x, axis);
    if (count == 1 || count == 0)
        step = 1;
    if (step == 1 && begin == 0 && count == whole)
        return x;
    if (step == 0 || step > limits::tensorElements || step < -limits::tensorElements)
        throw ModelError("a slice has a step of " + std::to_string(step));
    const Dim last = begin + (count - 1) * step;
    if (count != 0 && (min(min(begin, last), 0) != 0 || max(max(begin, last), whole - 1) != whole - 1))
        throw ModelError("a slice of " + count.text() + " from " + begin.text() + " leaves an axis of " + whole.text());
    Shape to = shape(x);
    to[axis] = count;
    return appendOne(Slice{axis, begin, step}, {x}, type(x), std::move(to));
}

Wire Builder::concat(std::vector<Wire> parts, int axis) {
    if (parts.empty())
        throw ModelError("there is nothing to concatenate");
    const Wire first = parts[0];
    Shape to = shape(first);
    Dim total = 0;
    for (const Wire part : parts) {
        total = total + size(part, axis);
        if (rank(part) != rank(first) || type(part) != type(first))
            throw ModelError("the parts differ in rank or type");
        for (int other = 0; other < rank(part); ++other) {
            if (other == axis || size(part, other) == to[other])
                continue;
            if (!to[other].grows() || !size(part, other).grows())
                throw ModelError("the shapes " + text(shape(first)) + " and " + text(shape(part)) + " do not fit");
            to[other] = broadcastSize(to[other], size(part, other));
        }
    }
    to[axis] = total;
    std::erase_if(parts, [&](Wire part) { return size(part, axis) == 0; });
    if (parts.size() <= 1)
        return parts.empty() ? first : parts[0];
    return appendOne(Concat{axis}, std::move(parts), type(first), std::move(to));
}

Wire Builder::pad(Wire x, int axis, const Dim& before, const Dim& after, PadMode mode, double value) {
    const Dim front = max(before, 0), back = max(after, 0);
    x = slice(x, axis, front - before, size(x, axis) - (front - before) - (back - after));
    if (front == 0 && back == 0)
        return x;
    if (mode != PadMode::Constant && size(x, axis) == 0)
        throw ModelError("an empty axis has no edge to pad with");
    Shape to = shape(x);
    to[axis] = to[axis] + front + back;
    return appendOne(Pad{axis, front, mode, value}, {x}, type(x), std::move(to));
}

Wire Builder::window(Wire x, Window op) {
    if (std::min({op.size, op.shift, op.stride}) < 1)
        throw ModelError("a window's size, shift and stride must each be above 0");
    if (std::max({op.size, op.shift, op.stride}) > limits::tensorElements)
        throw ModelError("a window's size, shift or stride is above the limit of " +
                         std::to_string(limits::tensorElements));
    Shape to = shape(x);
    to[op.axis] = max(floorDivide(size(x, op.axis) - (op.size - 1) * op.stride - 1, op.shift) + 1, 0);
    to.emplace_back(op.size);
    return appendOne(op, {x}, type(x), std::move(to));
}

Wire Builder::gather(Wire data, Wire indices, int axis) {
    const Dim whole = size(data, axis);
    if (type(indices) != Type::Int)
        throw ModelError("the indices are not integers");
    // Flattening the indices must not put other axes before time.
    if (const int time = timeAxis(shape(indices)); time > 0)
        return moveAxis(gather(data, moveAxis(indices, time, 0), axis), axis, axis + time);
    const Shape indexShape = shape(indices);
    const Dim count = product(indexShape);
    Shape to = shape(data);
    to[axis] = count;

    const Tensor* known = constantOf(indices);
    const auto lattice = known && whole.isConstant() ? asLattice(*known, whole.value()) : std::nullopt;
    const bool isSlice = lattice && lattice->distinct && lattice->steps.size() <= 1;
    const Wire picked = isSlice
                            ? slice(data, axis, lattice->first, count, lattice->steps.empty() ? 1 : lattice->steps[0])
                            : appendOne(Gather{axis}, {data, reshape(indices, {count})}, type(data), to);
    to.insert(to.erase(to.begin() + axis), indexShape.begin(), indexShape.end());
    return reshape(picked, std::move(to));
}

Wire Builder::scatter(Wire data, Wire indices, Wire updates, Scatter op) {
    requireAxis(data, op.axis);
    if (type(indices) != Type::Int || rank(indices) != 1 || type(updates) != type(data))
        throw ModelError("the indices are not a list of integers, or the updates differ from the data in type");
    Shape wanted = shape(data);
    wanted[op.axis] = size(indices, 0);
    if (shape(updates) != wanted)
        throw ModelError("the updates have shape " + text(shape(updates)) + ", not " + text(wanted));
    return appendOne(op, {data, indices, updates}, type(data), shape(data));
}

} // namespace tactus::graph
