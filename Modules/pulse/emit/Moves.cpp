#include "pulse/emit/Moves.h"

#include "kernels/Map.h"

#include <algorithm>

namespace tactus::pulse {
namespace {

/// Fewer lanes than this are not worth a vector.
constexpr int64_t fewLanes = 4;

/// How many of the view's first frames are nothing but left padding of one value.
int64_t paddedFrames(const Program& program, const View& view) {
    if (program.buffers[view.buffer].start.mode != runtime::Edge::Mode::Value || view.columns().second > 0)
        return 0;
    return -view.columns().second / view.advance() + 1;
}

} // namespace

double copyCycles(const View& view) {
    return 40 + 0.4 * static_cast<double>(graph::elementCount(pulseExtents(view.withoutRepeats().shape)));
}

void linkCopy(Linker& linker, const View& from, const View& to) {
    if (to.isEmpty())
        return;
    const std::vector<View> views{to, from};
    std::vector<Loop> loops = linker.loopsOver(views);
    const bool innermostSuits = !loops.empty() && loops.back().extent >= fewLanes;
    const Loop lanes = innermostSuits ? takeLoop(loops, std::ssize(loops) - 1, 2) : takeLongestLoop(loops, 2);
    const auto across =
        std::ranges::find_if(loops, [](const Loop& loop) { return loop.strides[1] == 1 && loop.extent >= fewLanes; });
    const Loop rows = across != loops.end() ? takeLoop(loops, across - loops.begin(), 2) : takeLongestLoop(loops, 2);

    linker.nest(loops, rows, views, [&](const Linker::Operands& at) {
        const bool whole = to.type == Type::Int;
        kernels::Map map{
            kernels::Function::Identity,
            rows.count(),
            lanes.count(),
            {at[0], lanes.extent == 1 && !lanes.perFrame ? 1 : linker.distance(to, lanes.strides[0]), whole}};
        map.inputs[0] = {at[1], linker.distance(from, lanes.strides[1]), whole};
        linker.addStep(whole ? kernels::erased<kernels::Map, kernels::mapScalars>
                             : kernels::copyKernel(linker.instructionSet(), map),
                       map);
    });
}

void emitCopy(Program& program, const View& from, const View& to, Level atLeast) {
    program.emit({from}, {to}, [=](Linker& linker) { linkCopy(linker, from, to); }, atLeast);
}

View copyOf(Program& program, const View& view, const Order& order) {
    const View copy = program.allocate(view.type, view.shape, order);
    emitCopy(program, view, copy);
    return copy;
}

Order naturalOrder(const View& view) {
    Order order = view.order();
    const auto longerThanOne = [&](int axis) { return pulseExtent(view.shape[axis]) > 1; };
    const auto innermost = std::find_if(order.rbegin(), order.rend(), longerThanOne);
    return order.empty() ? order
                         : withInnermost(order, innermost == order.rend() ? order.back() : *innermost, view.shape);
}

View relaid(Program& program, const View& view, const Order& order) {
    const View distinct = view.withoutRepeats();
    const int64_t padding = paddedFrames(program, distinct);
    if (padding == 0)
        return copyOf(program, distinct, order).broadcastTo(view.shape);
    const int time = view.timeAxis();
    const View copy = copyOf(program, distinct.sliced(time, padding, view.shape[time] - padding), order);
    program.buffers[copy.buffer].start = program.buffers[view.buffer].start;
    return copy.sliced(time, -padding, view.shape[time]).broadcastTo(view.shape);
}

View adjacentAlong(Program& program, const View& view, int axis, const Order& order) {
    if (view.isAdjacentAlong(axis))
        return view;
    const Order wanted = withInnermost(order, axis, view.shape);
    if (view.strides[axis] != 0)
        return relaid(program, view, wanted);
    // What is the same at every moment is spread over one pulse, once.
    View spread = view.withoutRepeats();
    spread.shape[axis] = std::max(pulseExtent(view.shape[axis]), view.shape[axis].grows() ? batchFrames : 0);
    return copyOf(program, spread, wanted).broadcastTo(view.shape);
}

Order orderForReshape(const View& view, const Shape& to) {
    // A copy in row-major order can take any shape. If the frames stay whole, time is free to lie anywhere.
    Order order = rowMajor(view.rank());
    const int time = view.timeAxis();
    if (time >= 0 && !(view.shape[time] - to[graph::timeAxis(to)]).grows()) {
        std::erase(order, time);
        order.insert(naturalOrder(view).back() == time ? order.end() : order.begin(), time);
    }
    return order;
}

View reshape(Program& program, const View& view, const Shape& to) {
    if (const auto same = view.reshaped(to))
        return *same;
    return *copyOf(program, view, orderForReshape(view, to)).reshaped(to);
}

View concatenate(Program& program, const std::vector<View>& parts, int axis, const Shape& shape) {
    const auto distinctElements = [](const View& view) {
        return graph::elementCount(pulseExtents(view.withoutRepeats().shape));
    };
    const View whole =
        program.allocate(parts[0].type, shape, naturalOrder(std::ranges::max(parts, {}, distinctElements)));
    program.emit(parts, {whole}, [=](Linker& linker) {
        int64_t begin = 0;
        for (const View& part : parts) {
            linkCopy(linker, part, whole.sliced(axis, begin, part.shape[axis]));
            begin += part.shape[axis].value();
        }
    });
    return whole;
}

} // namespace tactus::pulse
