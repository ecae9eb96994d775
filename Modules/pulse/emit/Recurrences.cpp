#include "pulse/emit/Recurrences.h"

#include "pulse/emit/Moves.h"
#include "pulse/emit/ProductTask.h"

#include <algorithm>

namespace tactus::pulse {
namespace {

kernels::Count countOf(const Dim& size) {
    return size.grows() ? kernels::Count{0, 1} : kernels::Count{static_cast<int32_t>(size.value()), 0};
}

} // namespace

struct Recurrence::Task {
    kernels::RecurrentLayers stack;
    std::vector<std::vector<View>> initialStates;
    bool reverse;
    View gates, signals, output, state, openings;
    int64_t signalCount = 0;
    bool signalsAreInput = false;
    std::optional<View> headOutput, headAddend;
    double headBias = 0;

    int64_t stateStride() const { return state.shape[1].value() / 3; }
    View stateOf(int64_t layer, int64_t part) const {
        return state.sliced(1, part * stateStride() + layer * stack.units, stack.units);
    }

    void linkStart(Linker& linker) const {
        for (int64_t layer = 0; layer < std::ssize(initialStates); ++layer)
            for (int64_t part = 0; part < std::ssize(initialStates[layer]); ++part)
                linkCopy(linker, initialStates[layer][part], stateOf(layer, part));
    }

    void link(Linker& linker) const {
        const Dim steps = output.shape[0];
        if (!steps.grows())
            linkStart(linker);
        if (output.isEmpty())
            return;
        const auto sequence = [&](const View& forwards) {
            const View view = reverse ? forwards.sliced(0, steps.value() - 1, steps, -1) : forwards;
            return kernels::Recurrence::Sequence{linker.rowsOf(view, 0), linker.distance(view, view.strides[1])};
        };
        const auto operand = [&](const std::optional<View>& view) {
            return view ? linker.operand(*view) : kernels::Operand();
        };
        const kernels::PackedLayers packed = kernels::pack(stack, linker.instructionSet(), [&](size_t count) {
            return linker.arena().allocate<float>(count, runtime::Arena::cacheLineBytes);
        });
        const kernels::Recurrence arguments{.steps = countOf(steps),
                                            .batch = countOf(output.shape[1]),
                                            .layers = static_cast<int32_t>(stack.layers.size()),
                                            .unitsPerLayer = static_cast<int32_t>(stack.units),
                                            .blocks = linker.arena().keepAll(packed.blocks),
                                            .outgrowsCache = packed.outgrowsCache,
                                            .gates = sequence(gates),
                                            .signals = sequence(signals),
                                            .signalCount = static_cast<int32_t>(signalCount),
                                            .signalStride = linker.distance(signals, signals.strides[2]),
                                            .signalsAreFinite = signalsAreInput,
                                            .output = sequence(output),
                                            .hasOutput = linker.isReadLater(output),
                                            .head = {packed.headWeights, static_cast<float>(headBias),
                                                     operand(headOutput), operand(headAddend), headAddend.has_value()},
                                            .state = linker.rowsOf(state, 0),
                                            .stateStride = static_cast<int32_t>(stateStride()),
                                            .openings = linker.rowsOf(openings, 0)};
        linker.addStep(packed.kernel, arguments, true);
    }
};

Recurrence::Recurrence(Program& program, kernels::RecurrentLayers stack, bool reverse, const View& gates,
                       const std::optional<View>& signals, const std::vector<std::vector<View>>& initialStates)
    : task(std::make_shared<Task>(Task{std::move(stack), initialStates, reverse})) {
    const int64_t total = task->stack.units * std::ssize(initialStates);
    const int64_t stateStride = (total + kernels::overreach - 1) / kernels::overreach * kernels::overreach;
    const Dim steps = gates.shape[0], batch = gates.shape[1];

    task->gates = adjacentAlong(program, gates, 2, gates.order());
    task->signals = signals.value_or(task->gates.sliced(2, 0, 1));
    task->signalCount = signals ? signals->shape[2].value() : 0;
    task->signalsAreInput = program.buffers[task->signals.buffer].stage == 0;
    task->output = program.allocate(Type::Float, {steps, batch, total}, withInnermost(rowMajor(3), 2, gates.shape));
    task->state = program.allocate(Type::Float, {batch, 3 * stateStride}, rowMajor(2));
    task->openings = program.allocate(Type::Float, {2, 4 * stateStride}, rowMajor(2));
    program.buffers[task->state.buffer].recurrent = steps.grows();

    std::vector<View> reads;
    for (const std::vector<View>& parts : initialStates)
        reads.insert(reads.end(), parts.begin(), parts.end());
    if (steps.grows())
        program.emit(
            std::exchange(reads, {}), {task->state}, [shared = task](Linker& linker) { shared->linkStart(linker); },
            Level::Start);
    reads.insert(reads.end(), {task->gates, task->signals});
    operation = program.emit(reads, {task->output, task->state, task->openings},
                             [shared = task](Linker& linker) { shared->link(linker); });
}

std::vector<View> Recurrence::outputs() const {
    const int64_t units = task->stack.units, lastLayer = std::ssize(task->stack.layers) - 1;
    std::vector<View> results{task->output.sliced(2, lastLayer * units, units)};
    for (int64_t part = 0; part < (task->stack.lstm ? 2 : 1); ++part)
        results.push_back(task->stateOf(lastLayer, part));
    return results;
}

std::optional<View> Recurrence::addHead(Program& program, const Linear& next) {
    const View units = outputs()[0], &source = next.terms[0].source;
    const int time = graph::timeAxis(next.shape);
    if (task->headOutput || time < 0 || units.shape[1] != 1 || !isPlainMix(next, next.channelAxis))
        return {};
    const bool oneValueAStep =
        next.shape[time] == units.shape[0] && std::ranges::count(next.shape, Dim(1)) + 1 == std::ssize(next.shape);
    const bool readsTheUnits = source.offset == units.offset && source.advance() == units.advance() &&
                               source.shape[next.channelAxis] == units.shape[2] &&
                               source.isAdjacentAlong(next.channelAxis);
    if (!oneValueAStep || !readsTheUnits || (next.addend && !next.addend->isAdjacentAlong(time)))
        return {};
    View result = program.allocate(Type::Float, next.shape, outputOrder(next, time));
    if (!program.extend(*operation, next.addend ? std::vector{*next.addend} : std::vector<View>(), result))
        return {};
    task->stack.headWeights = next.terms[0].weights;
    task->headBias = next.biases[0];
    task->headAddend = next.addend;
    return task->headOutput = result;
}

} // namespace tactus::pulse
