#include "pulse/emit/ProductTask.h"

#include <algorithm>

namespace tactus::pulse {

namespace {

using kernels::Lanes;

/// Taps that are further apart in time than this are read through cursors of their own, which keeps the mirror short.
constexpr int64_t longestSharedSpan = 64;
/// The most channels that any instruction set keeps in one tile.
constexpr int64_t widestFollowed = 8;
/// On this many positions, the multiply-adds take longer than fetching their weights.
constexpr int64_t enoughPositions = 6;

void addReadings(Product::Task& task, size_t termIndex) {
    const Linear& linear = task.linear;
    const Linear::Term& term = linear.terms[termIndex];
    View window = term.source;
    int partedAxis = -1;
    Extents counts;
    for (const Linear::Taps& taps : term.taps) {
        if (term.source.shape[taps.axis].grows() && taps.dilation > 1 &&
            (taps.count - 1) * taps.dilation > longestSharedSpan)
            partedAxis = window.rank();
        window.shape.emplace_back(taps.count);
        window.strides.push_back(term.source.strides[taps.axis] * taps.dilation);
        counts.push_back(taps.count);
    }
    const int rank = term.source.rank();
    for (int axis = 0; axis < rank; ++axis)
        if (axis != linear.channelAxis)
            window = window.sliced(axis, 0, linear.shape[axis], term.steps[axis]);

    const size_t first = task.readings.size();
    for (int64_t part = 0; part < (partedAxis < 0 ? 1 : counts[partedAxis - rank]); ++part)
        task.readings.push_back({termIndex, partedAxis < 0 ? window : window.sliced(partedAxis, part, 1)});
    Extents tap(counts.size(), 0);
    int64_t index = 0;
    do {
        Reading& reading = task.readings[first + (partedAxis < 0 ? 0 : tap[partedAxis - rank])];
        int64_t offset = 0;
        for (int axis = rank; axis < window.rank(); ++axis)
            offset += axis == partedAxis ? 0 : tap[axis - rank] * window.strides[axis];
        reading.tapOffsets.push_back(offset);
        reading.tapIndices.push_back(index++);
    } while (graph::nextIndex(tap, counts));
}

} // namespace

bool isPlainMix(const Linear& linear, int axis) {
    const Linear::Term& term = linear.terms[0];
    return linear.channelAxis == axis && linear.terms.size() == 1 && term.taps.empty() && term.groups == 1 &&
           std::ranges::max(term.steps) == 1 && !linear.weights && linear.activation == kernels::Activation::None &&
           !linear.factor && !linear.residual;
}

Product::Product(Program& program, Linear toEmit, const ForcesCopy& forcesCopy) {
    const auto [mode, laneAxis] = cheapestLanes(program, toEmit, forcesCopy);
    task = std::make_shared<Task>(Task{std::move(toEmit), mode, laneAxis});
    Linear& linear = task->linear;
    const Order order = outputOrder(linear, laneAxis);

    // What was written first is summed first, so that the sum can start while the step before is still finishing.
    const auto writtenAt = [&](const Linear::Term& term) { return program.buffers[term.source.buffer].firstUse; };
    for (auto term = linear.terms.begin(); term != linear.terms.end(); ++term)
        std::rotate(std::ranges::upper_bound(linear.terms.begin(), term, writtenAt(*term), {}, writtenAt), term,
                    term + 1);

    std::vector<View> reads;
    for (size_t index = 0; index < linear.terms.size(); ++index) {
        View& source = linear.terms[index].source;
        // A window of taps over what is the same at every moment needs more than one pulse of it.
        if (mode != Lanes::Channels && source.strides[laneAxis] == 0 && source.shape[laneAxis].grows())
            source = copyOf(program, source, order);
        else if (mode != Lanes::Channels)
            source = adjacentAlong(program, source, laneAxis, order);
        addReadings(*task, index);
    }
    for (const Reading& reading : task->readings)
        reads.push_back(reading.window);
    for (std::optional<View>* operand : {&linear.addend, &linear.factor, &linear.residual, &linear.weights})
        if (*operand) {
            *operand =
                adjacentAlong(program, **operand, laneAxis, operand == &linear.weights ? (*operand)->order() : order);
            reads.push_back(**operand);
        }
    task->output = program.allocate(Type::Float, linear.shape, order);
    operation = program.emit(reads, {task->output}, [shared = task](Linker& linker) { linkProduct(linker, *shared); });
    if (graph::elementCount(pulseExtents(linear.shape)) < enoughPositions * linear.channels())
        for (const Linear::Term& term : linear.terms)
            operation->barelyUsedWeights += std::ssize(term.weights);
}

const View& Product::output() const {
    return task->output;
}

std::optional<View> Product::addSum(Program& program, const View& summand) {
    if (task->sum || summand.shape != task->output.shape || !summand.isAdjacentAlong(task->laneAxis))
        return {};
    const View sum = program.allocate(Type::Float, summand.shape,
                                      withInnermost(task->output.order(), task->laneAxis, summand.shape));
    if (!program.extend(*operation, {summand}, sum))
        return {};
    task->summand = summand;
    return task->sum = sum;
}

std::optional<View> Product::addFollower(Program& program, const Linear& next) {
    const View& mixed = task->output;
    const Extents extents = pulseExtents(mixed.shape);
    const bool narrow = task->mode == Lanes::Positions && task->linear.channels() <= widestFollowed &&
                        graph::elementCount(extents) == task->linear.channels() * extents[task->laneAxis];
    const bool onlyMixes = isPlainMix(next, task->linear.channelAxis) && next.terms[0].source == mixed &&
                           next.shape[task->laneAxis] == mixed.shape[task->laneAxis];
    if (task->follower || !narrow || !onlyMixes || (next.addend && !next.addend->isAdjacentAlong(task->laneAxis)))
        return {};
    View result = program.allocate(Type::Float, next.shape, outputOrder(next, task->laneAxis));
    if (!program.extend(*operation, next.addend ? std::vector{*next.addend} : std::vector<View>(), result))
        return {};
    task->follower = std::make_shared<Task>(Task{next, Lanes::Positions, task->laneAxis, {}, result});
    addReadings(*task->follower, 0);
    return result;
}

} // namespace tactus::pulse
