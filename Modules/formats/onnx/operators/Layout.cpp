// Operators that rearrange, cut and join tensors.
#include "formats/onnx/Lowering.h"
#include "formats/onnx/TimeAxis.h"

#include "graph/Composites.h"

#include <algorithm>
#include <cmath>

namespace tactus::formats::onnx {
namespace {

/// What -1 stands for in a Reshape. Frames of time only fit the lengths that they divide.
Dim remainingSize(const Dim& total, const Dim& known) {
    if (!known.grows() || !total.grows())
        return floorDivide(total, known);
    return Dim::real(std::round(ratioOfRates(total, known)));
}

/// In a fixed-length export, finds the axis of a literal shape that time went to, and lets it grow.
void restoreTimeAxis(Call& call, Shape& to, int64_t length) {
    const Graph& graph = call.builder.graph();
    const Wire x = call.in(0);
    const Shape from = graph.shape(graph.madeBy<Reshape>(x) ? graph.producer(x).inputs[0] : x);
    const int64_t before = product(from, 0, std::max(timeAxis(from), 0)).at(length);
    for (size_t axis = 0; axis < to.size(); ++axis) {
        if (product(to, 0, axis + 1).value() <= before)
            continue;
        to[axis] = 1;
        to[axis] = floorDivide(product(from), product(to));
        return;
    }
    throw ModelError("the model was exported for so few samples that time cannot be told from its other axes; export "
                     "it for more, or with a dynamic time axis");
}

Results reshape(Call& call) {
    const Shape from = call.shape();
    Shape to = call.sizes(1);
    for (size_t axis = 0; axis < std::min(to.size(), from.size()); ++axis)
        if (to[axis] == 0 && !call.flag("allowzero"))
            to[axis] = from[axis];
    const Dim total = product(from);
    const auto length = call.exportedLength(total);
    if (const auto open = std::ranges::find(to, Dim(-1)); open != to.end()) {
        *open = 1;
        *open = remainingSize(length && isFixed(to) ? total.at(*length) : total, product(to));
    }
    if (length && isFixed(to) && product(to) == total.at(*length))
        restoreTimeAxis(call, to, *length);
    return call.builder.reshape(call.in(0), to);
}

Results flatten(Call& call) {
    const int axis = call.integer("axis", 1) == call.rank() ? call.rank() : call.axis(1);
    return call.builder.reshape(call.in(0), {product(call.shape(), 0, axis), product(call.shape(), axis)});
}

Results squeeze(Call& call) {
    const Shape from = call.shape();
    const std::vector<int> axes = call.axes(1, call.rank());
    Shape to;
    for (int axis = 0; axis < call.rank(); ++axis)
        if (axes.empty() ? from[axis] != 1 : std::ranges::find(axes, axis) == axes.end())
            to.push_back(from[axis]);
    return call.builder.reshape(call.in(0), to);
}

Results unsqueeze(Call& call) {
    Shape to = call.shape();
    std::vector<int> axes = call.axes(1, static_cast<int>(to.size() + call.list("axes", 1).size()));
    std::ranges::sort(axes);
    for (const int axis : axes)
        to.insert(to.begin() + axis, 1);
    return call.builder.reshape(call.in(0), to);
}

Results transpose(Call& call) {
    std::vector<int> order = axisRange(0, call.rank());
    std::ranges::reverse(order);
    if (call.attribute("perm"))
        std::ranges::transform(call.integers("perm", order.size(), 0), order.begin(),
                               [&](int64_t axis) { return Call::axisOf(axis, call.rank()); });
    return call.builder.transpose(call.in(0), order);
}

Results concat(Call& call) {
    Builder& builder = call.builder;
    Wires parts;
    for (size_t i = 0; i < call.inputs.size(); ++i)
        if (call.shape(i) != Shape{0}) // PyTorch lets an empty list join a tensor of any rank
            parts.push_back(call.in(i));
    if (parts.empty())
        return call.in(0);
    const int axis = Call::axisOf(call.integer("axis"), builder.rank(parts[0]));
    const auto stream = std::ranges::find_if(parts, [&](Wire part) { return !isFixed(builder.shape(part)); });
    if (stream != parts.end() && timeAxis(builder.shape(*stream)) != axis)
        for (Wire& part : parts)
            part = stretchedAlongTime(call, part, builder.shape(*stream));
    return builder.concat(parts, axis);
}

Results splitOperator(Call& call) {
    const int axis = call.axis(0);
    const Dim whole = call.shape()[axis];
    std::vector<Dim> sizes = call.list("split", 1);
    if (sizes.empty() && !call.node.outputs.empty()) {
        const auto count = std::ssize(call.node.outputs);
        sizes.assign(count, ceil(divide(whole, count)));
        sizes.back() = whole - sizes[0] * (count - 1);
    } else if (const auto length = call.exportedLength(whole); length && isFixed(sizes) && !sizes.empty()) {
        Dim& longest = *std::ranges::max_element(sizes, {}, &Dim::value);
        longest = longest + whole - whole.at(*length);
    }
    return split(call.builder, call.in(0), axis, sizes);
}

/// A Slice's start or end as a position on an axis of `size`.
Dim position(const Dim& bound, const Dim& size, const Dim& least, const Dim& most) {
    constexpr int64_t openEnd = 1'000'000'000;
    if (bound.isConstant() && std::abs(bound.at(0)) >= openEnd)
        return bound.at(0) > 0 ? most : least;
    const bool fromEnd = min(bound, 0) != 0;
    return max(min(fromEnd ? bound + size : bound, most), least);
}

Wire sliceAxis(Call& call, Wire x, int axis, const Dim& start, const Dim& stop, int64_t step) {
    if (step == 0)
        throw ModelError("it has a step of 0");
    const Dim size = call.builder.size(x, axis);
    auto bounds = [&](const Dim& whole) {
        return step > 0 ? std::pair{position(start, whole, 0, whole), position(stop, whole, 0, whole)}
                        : std::pair{position(start, whole, 0, whole - 1), position(stop, whole, -1, whole - 1)};
    };
    auto [begin, end] = bounds(size);
    // A fixed-length export counts from whichever end it likes, so only the amounts cut off are kept.
    if (const auto length = call.exportedLength(size); length && start.isConstant() && stop.isConstant()) {
        const int64_t whole = size.at(*length);
        const auto [first, last] = bounds(whole);
        const int64_t kept = std::abs(last.value() - first.value());
        auto fromEnd = [&](const Dim& at) { return size - whole + at; };
        const bool open = !(end - begin).isConstant();
        if (step > 0 && (open || 2 * kept > whole || (call.scope.context.fixedLength->shortSlicesStream && kept > 1)))
            std::tie(begin, end) = std::pair{first, fromEnd(last)};
        else if (!open && first.value() + last.value() > whole)
            std::tie(begin, end) = std::pair{fromEnd(first), fromEnd(last)};
    }
    Dim count = max(ceil(divide(end - begin, step)), 0);
    // A crop to another stream's length starts later if a stride has dropped frames. An endless stream drops none.
    if (!begin.grows() && step > 0) {
        const Dim steady = call.exportedLength(begin) ? call.settled(begin) : leastOf(begin);
        count = min(count, max(ceil(divide(size - steady, step)), 0));
        begin = steady;
    }
    return call.builder.slice(x, axis, count == 0 ? 0 : begin, count,
                              count.isConstant() && count.value() < 2 ? 1 : step);
}

Results slice(Call& call) {
    const std::vector<Dim> starts = call.list("starts", 1), ends = call.list("ends", 2);
    std::vector<Dim> steps = call.list("steps", 4);
    std::vector<int> axes = call.axes(3, call.rank());
    if (axes.empty())
        axes = axisRange(0, static_cast<int>(starts.size()));
    if (steps.empty())
        steps.assign(starts.size(), 1);
    if (ends.size() != starts.size() || axes.size() != starts.size() || steps.size() != starts.size())
        throw ModelError("its starts, ends, axes and steps differ in number");
    Wire x = call.in(0);
    for (size_t i = 0; i < starts.size(); ++i)
        x = sliceAxis(call, x, axes[i], starts[i], ends[i], steps[i].value());
    return x;
}

Results pad(Call& call) {
    const Text name = call.choice("mode", {"constant", "edge", "reflect", "wrap"});
    const PadMode mode = name == "constant"  ? PadMode::Constant
                         : name == "edge"    ? PadMode::Edge
                         : name == "reflect" ? PadMode::Reflect
                                             : PadMode::Wrap;
    const std::vector<Dim> amounts = call.list("pads", 1);
    const std::vector<int> axes = call.has(3) ? call.axes(3, call.rank()) : axisRange(0, call.rank());
    if (amounts.size() != 2 * axes.size())
        throw ModelError("it needs two amounts for each axis");
    const Dim value = call.has(2) && product(call.shape(2)) != 0 ? call.size(2) : Dim::real(call.real("value", 0));
    if (!value.isConstant())
        throw ModelError("it pads with the length of the whole audio, which a stream does not have");
    Wire x = call.in(0);
    for (size_t i = 0; i < axes.size(); ++i)
        x = call.builder.pad(x, axes[i], call.settled(amounts[i]), amounts[i + axes.size()], mode, value.realAt(0));
    return x;
}

Results expand(Call& call) {
    Shape to = call.sizes(1);
    const Wire x = stretchedAlongTime(call, call.in(0), to);
    const Shape from = call.builder.shape(x);
    if (to.size() < from.size())
        to.insert(to.begin(), from.size() - to.size(), 1);
    for (size_t axis = 0; axis < from.size(); ++axis) {
        Dim& size = to[axis + to.size() - from.size()];
        const auto length = call.exportedLength(from[axis]);
        size = length && size == from[axis].at(*length) ? from[axis] : broadcastSize(size, from[axis]);
    }
    return call.builder.broadcast(x, to);
}

Results tile(Call& call) {
    Builder& builder = call.builder;
    const std::vector<Dim> repeats = call.sizes(1);
    if (std::ssize(repeats) != call.rank())
        throw ModelError("it needs one count for each axis");
    Wire x = call.in(0);
    for (int axis = 0; axis < call.rank(); ++axis) {
        Shape spread = builder.shape(x);
        const bool single = spread[axis] == 1;
        spread.insert(single ? spread.erase(spread.begin() + axis) : spread.begin() + axis, repeats[axis]);
        x = single ? builder.broadcast(x, spread)
                   : mergeAxes(builder, builder.broadcast(builder.insertAxis(x, axis), spread), axis);
    }
    return x;
}

template <bool toSpace>
Results depthAndSpace(Call& call) {
    const Shape x = call.shape();
    const int64_t block = call.integer("blocksize");
    if (x.size() != 4 || block < 1)
        throw ModelError("it needs four axes and a block size above 0");
    auto shuffle = [&](const Shape& parts, const std::vector<int>& order, const Shape& to) {
        return call.builder.reshape(call.builder.transpose(call.builder.reshape(call.in(0), parts), order), to);
    };
    if (!toSpace) {
        const Dim rows = floorDivide(x[2], block), columns = floorDivide(x[3], block);
        return shuffle({x[0], x[1], rows, block, columns, block}, {0, 3, 5, 1, 2, 4},
                       {x[0], x[1] * block * block, rows, columns});
    }
    const Dim depth = floorDivide(x[1], block * block);
    const Shape to{x[0], depth, x[2] * block, x[3] * block};
    if (call.choice("mode", {"DCR", "CRD"}) == "DCR")
        return shuffle({x[0], block, block, depth, x[2], x[3]}, {0, 3, 4, 1, 5, 2}, to);
    return shuffle({x[0], depth, block, block, x[2], x[3]}, {0, 1, 4, 2, 5, 3}, to);
}

Results reverseSequence(Call& call) {
    Builder& builder = call.builder;
    const int batchAxis = Call::axisOf(call.integer("batch_axis", 1), call.rank());
    const int stepAxis = Call::axisOf(call.integer("time_axis", 0), call.rank());
    Wires rows;
    for (const Dim& length : call.sizes(1)) {
        const Wire row = builder.slice(call.in(0), batchAxis, std::ssize(rows), 1);
        const Wires parts = split(builder, row, stepAxis, {length, call.shape()[stepAxis] - length});
        rows.push_back(builder.concat({reversed(builder, parts[0], stepAxis), parts[1]}, stepAxis));
    }
    return builder.concat(rows, batchAxis);
}

} // namespace

OperatorTable layoutOperators() {
    return {
        {"Identity", {[](Call& call) -> Results { return call.inputs; }}},
        {"Reshape", {reshape, 1}},
        {"Flatten", {flatten, 1}},
        {"Squeeze", {squeeze, 1}},
        {"Unsqueeze", {unsqueeze, 1}},
        {"Transpose", {transpose, 1}},
        {"Concat", {concat, SIZE_MAX}},
        {"Split", {splitOperator, 1}},
        {"Slice", {slice, 1}},
        {"Expand", {expand, 1}},
        {"Tile", {tile, 1}},
        {"Pad", {pad}},
        {"DepthToSpace", {depthAndSpace<true>}},
        {"SpaceToDepth", {depthAndSpace<false>}},
        {"ReverseSequence", {reverseSequence}},
    };
}

} // namespace tactus::formats::onnx
