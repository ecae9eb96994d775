#include "pulse/program/Linker.h"

#include "graph/Error.h"
#include "graph/Limits.h"
#include "kernels/Map.h"
#include "pulse/program/Batching.h"

#include <algorithm>
#include <numeric>

namespace tactus::pulse {

kernels::Count Loop::count() const {
    return perFrame ? kernels::Count{0, static_cast<int32_t>(size)} : kernels::Count{static_cast<int32_t>(size), 0};
}

std::vector<Loop> Linker::loopsOver(const std::vector<View>& views) const {
    Order order = views[0].order();
    // The views were not laid out for lanes along an axis of which a pulse brings one frame. So its loop comes first,
    // and is never the last, even if that takes a loop of one round.
    const int time = views[0].timeAxis();
    const bool onlyBatches = time >= 0 && stageFrames > 1 && pulseExtent(views[0].shape[time]) == 1;
    if (onlyBatches) {
        std::erase(order, time);
        order.insert(order.begin(), time);
    }
    std::vector<Loop> loops;
    for (const int axis : order) {
        const Dim& size = views[0].shape[axis];
        Loop loop{size.grows() ? 1 : size.value(), size.grows(), pulseExtent(size), {}};
        if (loop.extent == 1 && !(onlyBatches && axis == time))
            continue;
        bool continuesOuter = !loops.empty() && !loop.perFrame;
        for (size_t i = 0; i < views.size(); ++i) {
            loop.strides.push_back(views[i].strides[axis]);
            continuesOuter = continuesOuter && loops.back().strides[i] == loop.strides[i] * loop.size;
        }
        if (continuesOuter)
            loops.back() = {loops.back().size * loop.size, loops.back().perFrame, loops.back().extent * loop.size,
                            loop.strides};
        else
            loops.push_back(std::move(loop));
    }
    if (onlyBatches && loops.back().extent == 1)
        loops.push_back({1, false, 1, Extents(views.size(), 0)});
    return loops;
}

Loop takeLoop(std::vector<Loop>& loops, ptrdiff_t index, size_t viewCount) {
    if (index < 0 || index >= std::ssize(loops))
        return {1, false, 1, Extents(viewCount, 0)};
    Loop taken = std::move(loops[index]);
    loops.erase(loops.begin() + index);
    return taken;
}

Loop takeLongestLoop(std::vector<Loop>& loops, size_t viewCount) {
    return takeLoop(loops, std::ranges::max_element(loops, {}, &Loop::extent) - loops.begin(), viewCount);
}

void Linker::link(const Program& program, bool batchEveryStage, runtime::Plan& plan) {
    for (const Program::Stage& stage : program.stages) {
        plan.facts.periodSamples = std::lcm(plan.facts.periodSamples, stage.frames.period());
        if (plan.facts.periodSamples > limits::periodSamples)
            throw ModelError("the network's rates repeat only after more than the limit of " +
                             std::to_string(limits::periodSamples) + " samples");
    }
    plan.stages = batchedStages(program, batchEveryStage);
    plan.facts.longestPulseSamples = plan.stages[0].mostFrames;
    const Schedule schedule = scheduleOf(plan.stages, plan.facts.periodSamples, plan.facts.alignmentSamples);
    plan.facts.latencySamples = schedule.latencySamples + plan.facts.declaredDelaySamples;
    plan.mostOutputAhead = schedule.mostOutputAhead;
    plan.copy = kernels::mapKernel(program.instructionSet, kernels::Function::Identity);

    Linker linker(program, plan);
    linker.places = placeBuffers(program, schedule, plan);
    linker.addCursor();
    plan.constantSteps = linker.collect([&] { linker.linkAll(program.constantOperations); });
    plan.knobSteps = linker.collect([&] { linker.linkAll(program.knobOperations); });
    plan.startSteps = linker.collect([&] { linker.linkAll(program.startOperations); });
    for (const View& knobs : program.knobInputs)
        for (int64_t i = 0; i < graph::elementCount(graph::fixedExtents(knobs.shape)); ++i)
            plan.knobOffsets.push_back(static_cast<int32_t>(linker.places[knobs.buffer].base + i));
    for (int stage = 0; stage < std::ssize(plan.stages); ++stage)
        linker.linkStage(stage);
}

void Linker::linkStage(int index) {
    runtime::Stage& stage = plan.stages[index];
    stageCursors.clear();
    stageFrames = stage.mostFrames;
    stage.firstCursor = static_cast<int32_t>(plan.cursors.advance.size());
    auto endRun = [&](const runtime::Tape* filled) {
        stage.runs.push_back({plan.arena.keepAll(steps), filled});
        steps.clear();
    };
    auto filled = [&](int tapeIndex) {
        runtime::Tape& tape = plan.tapes[tapeIndex];
        tape.writeCursor = cursorOn(tapeIndex, 0, tape.frameSize);
        if (tape.start.mode > runtime::Edge::Mode::Frames)
            stage.awaitedStarts.push_back(&tape);
        endRun(&tape);
    };

    if (index == 0)
        filled(0);
    for (const auto& operation : program.stages[index].operations) {
        operation->link(*this);
        for (const View& written : operation->writes)
            if (places[written.buffer].tape >= 0)
                filled(places[written.buffer].tape);
    }
    if (!steps.empty())
        endRun(nullptr);
    if (index + 1 == std::ssize(plan.stages))
        plan.output = rowsOf(program.output, 0);
    stage.endCursor = static_cast<int32_t>(plan.cursors.advance.size());
}

const float* Linker::keepWeights(const std::vector<float>& weights) {
    const auto bytesOf = [](std::span<const float> values) {
        return std::string_view(reinterpret_cast<const char*>(values.data()), values.size_bytes());
    };
    auto kept = keptWeights.find(bytesOf(weights));
    if (kept == keptWeights.end())
        kept = keptWeights.insert(bytesOf(plan.arena.keepAll(weights, runtime::Arena::cacheLineBytes))).first;
    return reinterpret_cast<const float*>(kept->data());
}

void Linker::linkAll(const Operations& operations) {
    for (const auto& operation : operations)
        operation->link(*this);
}

std::span<const runtime::Step> Linker::collect(const std::function<void()>& add) {
    std::vector<runtime::Step> outer = std::exchange(steps, {});
    add();
    return plan.arena.keepAll(std::exchange(steps, std::move(outer)));
}

int32_t Linker::addCursor(const runtime::Tape* tape, int64_t firstElement, int64_t advance) {
    runtime::CursorTable& table = plan.cursors;
    table.tape.push_back(tape);
    table.firstElement.push_back(firstElement);
    table.advance.push_back(static_cast<int32_t>(advance));
    table.ringEnd.push_back(tape ? tape->base + tape->ringSize : 0);
    table.ringSize.push_back(tape ? tape->ringSize : 0);
    return static_cast<int32_t>(table.tape.size()) - 1;
}

int32_t Linker::cursorOn(int tape, int64_t firstElement, int64_t advance) {
    const auto [entry, isNew] = stageCursors.try_emplace({tape, firstElement, advance});
    if (isNew)
        entry->second = addCursor(&plan.tapes[tape], firstElement, advance);
    return entry->second;
}

int32_t Linker::distance(const View& view, int64_t stride) const {
    int buffer = view.buffer;
    while (program.buffers[buffer].scannedFrom >= 0)
        buffer = program.buffers[buffer].scannedFrom;
    return static_cast<int32_t>(rowOf(stride) * places[buffer].rowStride + columnOf(stride));
}

kernels::Operand Linker::operand(const View& view) {
    const Buffer& buffer = program.buffers[view.buffer];
    const Place& place = places[view.buffer];
    if (buffer.scannedFrom >= 0) {
        const kernels::Operand& slice = bound.at(view.buffer);
        return {slice.cursor, slice.offset + distance(view, view.offset)};
    }
    if (place.tape < 0)
        return {0, static_cast<int32_t>(place.base) + distance(view, view.offset)};
    // Parts of one frame share a cursor.
    const auto [first, end] = view.columns();
    const bool withinFrame = first >= 0 && end <= buffer.frameSize && view.advance() == buffer.frameSize;
    const int64_t anchor = withinFrame ? 0 : first;
    return {cursorOn(place.tape, anchor, view.advance()), distance(view, view.offset - anchor)};
}

kernels::Operand Linker::rowsOf(const View& view, int axis) {
    kernels::Operand rows = operand(view);
    rows.rowStride = distance(view, view.strides[axis]);
    return rows;
}

bool Linker::isReadLater(const View& view) const {
    const Buffer& buffer = program.buffers[view.buffer];
    return buffer.lastUse > buffer.firstUse || places[view.buffer].tape >= 0;
}

void Linker::nest(std::span<const Loop> outer, const Loop& rows, const std::vector<View>& views,
                  const std::function<void(const Operands&)>& inner) {
    Operands operands;
    for (size_t i = 0; i < views.size(); ++i) {
        operands.push_back(operand(views[i]));
        operands.back().rowStride = distance(views[i], rows.strides[i]);
    }
    repeat(outer, views, std::move(operands), inner);
}

void Linker::repeat(std::span<const Loop> outer, const std::vector<View>& views, Operands operands,
                    const std::function<void(const Operands&)>& inner) {
    if (outer.empty())
        return inner(operands);
    if (outer[0].size == 1 && !outer[0].perFrame)
        return repeat(outer.subspan(1), views, std::move(operands), inner);
    std::vector<runtime::Repeat::Move> moves;
    for (size_t i = 0; i < views.size(); ++i)
        if (const int32_t stride = distance(views[i], outer[0].strides[i]); stride != 0) {
            moves.push_back({addCursor(), operands[i].cursor, stride});
            operands[i].cursor = moves.back().cursor;
        }
    const auto body = collect([&] { repeat(outer.subspan(1), views, operands, inner); });
    addStep(kernels::erased<runtime::Repeat, runtime::repeat>,
            runtime::Repeat{outer[0].count(), arena().keepAll(moves), body});
}

} // namespace tactus::pulse
