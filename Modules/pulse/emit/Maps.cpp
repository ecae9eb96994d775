#include "pulse/emit/Maps.h"

#include "pulse/emit/Moves.h"

#include <algorithm>

namespace tactus::pulse {
namespace {

using kernels::Function;

constexpr kernels::Kernel scalarKernel = kernels::erased<kernels::Map, kernels::mapScalars>;

double distinctElements(const View& view) {
    return static_cast<double>(graph::elementCount(pulseExtents(view.withoutRepeats().shape)));
}

bool suitsLanes(const View& view, int axis) {
    return view.strides[axis] == 0 || view.isAdjacentAlong(axis);
}

/// Roughly the cycles of a map whose output lies in `order`, with the copies that its inputs then need.
double mapCost(const Program& program, const std::vector<View>& inputs, const Order& order) {
    const Extents extents = pulseExtents(inputs[0].shape);
    const int laneAxis = order.back();
    double cost = 0;
    for (const View& input : inputs)
        if (!suitsLanes(input, laneAxis) && program.buffers[input.buffer].level >= Level::Stream)
            cost += copyCycles(input);

    int64_t run = extents[laneAxis];
    for (auto axis = order.rbegin() + 1; axis != order.rend() && !inputs[0].shape[laneAxis].grows(); ++axis) {
        const auto continues = [&](const View& input) {
            return suitsLanes(input, laneAxis) ? input.strides[*axis] == input.strides[laneAxis] * run
                                               : input.strides[*axis] != 0;
        };
        if (extents[*axis] > 1 && !std::ranges::all_of(inputs, continues))
            break;
        run *= extents[*axis];
    }
    const int64_t rows = graph::elementCount(extents) / run, vectors = (run + 15) / 16;
    return cost + static_cast<double>(rows * (vectors + 2));
}

Order cheapestOrder(const Program& program, const std::vector<View>& inputs, const ForcesCopy& forcesCopy) {
    const auto costOf = [&](const Order& order) {
        const View output = denseView(Type::Float, inputs[0].shape, order);
        return mapCost(program, inputs, order) + (forcesCopy(output) ? copyCycles(output) : 0);
    };
    const auto importance = [&](const View& view) {
        return std::pair(program.buffers[view.buffer].level >= Level::Stream, distinctElements(view));
    };
    Order best = naturalOrder(std::ranges::max(inputs, {}, importance));
    const Order natural = best;
    for (const int axis : natural) {
        const Order order = withInnermost(natural, axis, inputs[0].shape);
        if (order != natural && pulseExtent(inputs[0].shape[axis]) > 1 && costOf(order) < costOf(best))
            best = order;
    }
    return best;
}

/// The order that a reshape would copy the result to, if that has the same lanes as `order`.
Order readyForReshape(const Shape& shape, const Order& order, const Shape& nextShape) {
    const View result = denseView(Type::Float, shape, order);
    if (result.reshaped(nextShape))
        return order;
    const Order ofCopy = orderForReshape(result, nextShape);
    return ofCopy.back() == order.back() ? ofCopy : order;
}

/// `views` are the output and then the inputs.
void linkMap(Linker& linker, Function function, kernels::Kernel kernel, const std::vector<View>& views) {
    std::vector<Loop> loops = linker.loopsOver(views);
    const Loop lanes = takeLoop(loops, std::ssize(loops) - 1, views.size()),
               rows = takeLongestLoop(loops, views.size());
    linker.nest(loops, rows, views, [&](const Linker::Operands& at) {
        kernels::Map map{function, rows.count(), lanes.count()};
        for (size_t i = 0; i < views.size(); ++i)
            (i == 0 ? map.output : map.inputs[i - 1]) = {at[i], linker.distance(views[i], lanes.strides[i]),
                                                         views[i].type == Type::Int};
        linker.addStep(kernel, map);
    });
}

View reduceWholeNumbers(Program& program, const View& input, int axis, Function function) {
    const View first = input.sliced(axis, 0, 1), rest = input.sliced(axis, 1, input.shape[axis] - 1);
    const View output = program.allocate(input.type, first.shape, naturalOrder(first));
    program.emit({input}, {output}, [=](Linker& linker) {
        linkCopy(linker, first, output);
        const View total = output.broadcastTo(rest.shape);
        linkMap(linker, function, scalarKernel, {total, total, rest});
    });
    return output;
}

View reduceAxis(Program& program, View input, int axis, Function function, bool mean) {
    const int64_t count = input.shape[axis].value();
    Extents kept = pulseExtents(input.shape);
    kept[axis] = 1;
    const auto longest = static_cast<int>(std::ranges::max_element(kept) - kept.begin());
    int laneAxis = naturalOrder(input).back();
    const bool suits =
        input.strides[laneAxis] == 1 && pulseExtent(input.shape[laneAxis]) >= std::min<int64_t>(8, kept[longest]);
    if (!suits) {
        laneAxis = kept[longest] > 1 ? longest : axis;
        input = adjacentAlong(program, input, laneAxis, input.order());
    }
    const bool alongLanes = laneAxis == axis;
    const View first = input.sliced(axis, 0, 1);
    const View output =
        program.allocate(input.type, first.shape,
                         alongLanes ? naturalOrder(first) : withInnermost(first.order(), laneAxis, first.shape));

    program.emit({input}, {output}, [=](Linker& linker) {
        std::vector<Loop> loops = linker.loopsOver({output, first});
        const Loop lanes = takeLoop(loops, alongLanes ? -1 : std::ssize(loops) - 1, 2),
                   rows = takeLongestLoop(loops, 2);
        linker.nest(loops, rows, {output, input}, [&](const Linker::Operands& at) {
            linker.addStep(kernels::reduceKernel(linker.instructionSet(), function, alongLanes),
                           kernels::Reduce{rows.count(), lanes.count(), static_cast<int32_t>(count),
                                           linker.distance(input, input.strides[axis]),
                                           mean ? 1 / static_cast<float>(count) : 1, at[1], at[0]});
        });
    });
    return output;
}

} // namespace

Function kernelFunction(graph::Function function, Type result) {
#define TACTUS_SAME(name)                                                                                              \
    case graph::Function::name:                                                                                        \
        return Function::name;
    switch (function) { // clang-format off
        TACTUS_SAME(Abs) TACTUS_SAME(Sign) TACTUS_SAME(Floor) TACTUS_SAME(Ceil) TACTUS_SAME(Round) TACTUS_SAME(Sqrt)
        TACTUS_SAME(Exp) TACTUS_SAME(Log) TACTUS_SAME(Sin) TACTUS_SAME(Cos) TACTUS_SAME(Tan) TACTUS_SAME(Asin)
        TACTUS_SAME(Acos) TACTUS_SAME(Atan) TACTUS_SAME(Sinh) TACTUS_SAME(Cosh) TACTUS_SAME(Asinh) TACTUS_SAME(Acosh)
        TACTUS_SAME(Atanh) TACTUS_SAME(Tanh) TACTUS_SAME(Sigmoid) TACTUS_SAME(Softplus) TACTUS_SAME(Erf)
        TACTUS_SAME(Add) TACTUS_SAME(Sub) TACTUS_SAME(Mul) TACTUS_SAME(Div) TACTUS_SAME(Pow) TACTUS_SAME(Mod)
        TACTUS_SAME(FMod) TACTUS_SAME(Min) TACTUS_SAME(Max) TACTUS_SAME(PRelu) TACTUS_SAME(Equal) TACTUS_SAME(Less)
        TACTUS_SAME(LessOrEqual) TACTUS_SAME(Select)
        case graph::Function::Cast: break;
    } // clang-format on
#undef TACTUS_SAME
    return result == Type::Bool ? Function::NonZero : Function::Identity;
}

View emitMap(Program& program, Function function, std::vector<View> inputs, Type type, const Shape& shape,
             const ForcesCopy& forcesCopy, const Shape* nextShape) {
    // An axis along which every input repeats is computed once.
    Shape distinct = shape;
    for (View& input : inputs)
        input = input.broadcastTo(shape);
    for (int axis = 0; axis < std::ssize(shape); ++axis)
        if (std::ranges::all_of(inputs, [&](const View& input) { return input.strides[axis] == 0; }))
            distinct[axis] = 1;
    for (View& input : inputs)
        input.shape = distinct;

    const bool whole =
        type == Type::Int || std::ranges::any_of(inputs, [](const View& input) { return input.type == Type::Int; });
    const kernels::Kernel vectorKernel = whole ? nullptr : kernels::mapKernel(program.instructionSet, function);
    const Order order =
        vectorKernel
            ? cheapestOrder(program, inputs, [&](const View& view) { return forcesCopy(view.broadcastTo(shape)); })
            : naturalOrder(inputs[0]);
    for (View& input : inputs)
        if (vectorKernel && !order.empty() && pulseExtent(distinct[order.back()]) > 1 &&
            !suitsLanes(input, order.back()))
            input = relaid(program, input, order);

    const bool sparesCopy = vectorKernel && nextShape && distinct == shape;
    std::vector<View> views{
        program.allocate(type, distinct, sparesCopy ? readyForReshape(shape, order, *nextShape) : order)};
    views.insert(views.end(), inputs.begin(), inputs.end());
    program.emit(inputs, {views[0]},
                 [=](Linker& linker) { linkMap(linker, function, vectorKernel ? vectorKernel : scalarKernel, views); });
    return views[0].broadcastTo(shape);
}

View emitReduce(Program& program, View input, const graph::Reduce& reduce) {
    using graph::Reduction;
    const Function function = reduce.reduction == Reduction::Product ? Function::Mul
                              : reduce.reduction == Reduction::Max   ? Function::Max
                              : reduce.reduction == Reduction::Min   ? Function::Min
                                                                     : Function::Add;
    Order axes = input.order();
    std::erase_if(axes,
                  [&](int axis) { return input.shape[axis] == 1 || !std::ranges::binary_search(reduce.axes, axis); });
    for (size_t i = 0; i < axes.size(); ++i) {
        const int axis = axes[i];
        if (i + 1 < axes.size() &&
            input.strides[axis] == input.strides[axes[i + 1]] * input.shape[axes[i + 1]].value()) {
            input.shape[axes[i + 1]] = input.shape[axes[i + 1]] * std::exchange(input.shape[axis], 1);
            continue;
        }
        input = input.type == Type::Int
                    ? reduceWholeNumbers(program, input, axis, function)
                    : reduceAxis(program, input, axis, function, reduce.reduction == Reduction::Mean);
    }
    return input;
}

} // namespace tactus::pulse
