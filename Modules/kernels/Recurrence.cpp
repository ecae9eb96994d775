#include "kernels/Recurrence.h"

#include "kernels/Dispatch.h"

#include <algorithm>
#include <array>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/Recurrence.cpp"
#include <hwy/foreach_target.h> // NOLINT(bugprone-suspicious-include)

#include "kernels/RecurrentStep-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tactus::kernels::HWY_NAMESPACE {
namespace {

/// Writes what each sum starts from: its bias and its gate. Lanes past the last unit get zeros, and so stay zero.
template <bool lstm>
HWY_INLINE void open(const Recurrence& task, const Row& row, ptrdiff_t step, int blocks) {
    TACTUS_KEEP_LOOP
    for (int b = 0; b < blocks; ++b) {
        const int unit = b * lanes;
        const auto inFirstLayer = firstLanes(task.unitsPerLayer - unit);
        const float* gates = row.gates + step * task.gates.rowStride + std::min(unit, task.unitsPerLayer);
        TACTUS_UNROLL for (int s = 0; s < 4; ++s) {
            const Vec bias = load(task.blocks[b].startWeights + s * lanes);
            const Vec gate = hn::IfThenElseZero(inFirstLayer, load(gates + gateOfSum(lstm, s) * task.unitsPerLayer));
            const Vec sum = hn::MulAdd(bounded(gate), splat(static_cast<float>(sumScale(lstm, s))), bias);
            store(lstm || s != 1 ? sum : bias, row.openings + 4 * unit + s * lanes);
        }
    }
}

HWY_INLINE void finishHead(const Recurrence::Head& head, const Row& row, int steps) {
    TACTUS_KEEP_LOOP
    for (int step = 0; step < steps; step += lanes) {
        const Vec biased = load(row.headOutput + step) + splat(head.bias);
        store(head.hasAddend ? biased + load(row.headAddend + step) : biased, row.headOutput + step, steps - step);
    }
}

/// A function of its own for each count of rows keeps the compiler from spilling what a step waits for.
template <bool lstm, bool stacked, int HeldQuads, int Blocks, size_t Rows>
HWY_NOINLINE HWY_FLATTEN void runRows(const Recurrence& shared, const std::array<Row, Rows>& sharedRows, int steps) {
    const Recurrence task = shared;
    const std::array<Row, Rows> rows = sharedRows;
    const int blocks = Blocks > 0 ? Blocks : static_cast<int>(task.blocks.size()), lastBlock = (blocks - 1) * lanes;
    // Lanes past the last unit are weighed by zero, so they must not hold a NaN.
    const auto lastUnitsOf = [&](const Row& row) TACTUS_INLINE_LAMBDA {
        const auto used = firstLanes(task.layers * task.unitsPerLayer - lastBlock);
        const Vec h = hn::IfThenElseZero(used, load(row.state + lastBlock)); // pinned to avoid AVX2's masked store
        return Units{roomy ? h : pinned(h), hn::IfThenElseZero(used, load(row.state + lastBlock + task.stateStride))};
    };
    Units held[] = {lastUnitsOf(rows.front()), lastUnitsOf(rows.back())};
    const auto storeHeld = [&]() TACTUS_INLINE_LAMBDA {
        TACTUS_UNROLL for (size_t r = 0; r < Rows; ++r) {
            store(held[r].h, rows[r].state + lastBlock);
            store(held[r].c, rows[r].state + lastBlock + task.stateStride);
        }
    };
    if (HeldQuads == 0)
        storeHeld();

    const int openedSteps = task.gates.rowStride == 0 ? 1 : steps;
    Moment moment{0, steps, stacked ? task.layers - 1 : 0, 0, 2 * task.stateStride};
    for (; moment.step < steps + moment.lag; moment.advance()) {
        if (HWY_UNLIKELY(moment.step < openedSteps)) {
            TACTUS_UNROLL for (size_t r = 0; r < Rows; ++r) open<lstm>(task, rows[r], moment.step, blocks);
        }
        step<lstm, stacked, HeldQuads, Blocks, Rows>(task, rows.data(), moment, held);
    }
    sumHead<Rows>(task, rows.data(), moment, HeldQuads > 0 ? held : nullptr);

    if (HeldQuads > 0)
        storeHeld();
    for (const Row& row : rows) {
        if (task.head.weights)
            finishHead(task.head, row, steps);
        TACTUS_KEEP_LOOP
        for (int unit = 0; HeldQuads == 0 && moment.last != 0 && unit <= lastBlock; unit += lanes)
            store(load(row.state + moment.last + unit), row.state + unit);
    }
}

template <bool lstm, bool stacked, int HeldQuads, int Blocks>
void recur(const void* arguments, const Context& context) noexcept {
    const Recurrence& task = *static_cast<const Recurrence*>(arguments);
    const int steps = task.steps.in(context), batch = task.batch.in(context), rows = context.twin ? 2 * batch : batch;
    const auto rowAt = [&](int index) {
        Context stream = context;
        stream.memory = index < batch ? context.memory : context.twin;
        const ptrdiff_t b = index < batch ? index : index - batch;
        return Row{task.gates.in(stream) + b * task.gates.batchStride,
                   task.signals.in(stream) + b * task.signals.batchStride,
                   task.head.addend.in(stream),
                   task.output.in(stream) + b * task.output.batchStride,
                   task.state.in(stream) + b * task.state.rowStride,
                   task.openings.in(stream) + b % 2 * task.openings.rowStride,
                   task.head.output.in(stream)};
    };
    int index = 0;
    for (; index + 2 <= rows; index += 2)
        runRows<lstm, stacked, HeldQuads, Blocks, 2>(task, {rowAt(index), rowAt(index + 1)}, steps);
    if (index < rows)
        runRows<lstm, stacked, HeldQuads, Blocks, 1>(task, {rowAt(index)}, steps);
}

/// `recurrenceLayout` never leaves the upper half of the widest vectors empty.
constexpr int fewestHeldQuads = lanes == 16 ? 3 : 1;

/// With no loop over the groups, a step is short enough for the CPU to start one group's sums during another's cells.
constexpr int mostFixedBlocks = lanes == 8 ? 5 : 0;

template <bool lstm, bool stacked, int Blocks = 2>
Kernel kernelOfBlocks(int64_t units) {
    if constexpr (Blocks > mostFixedBlocks)
        return &recur<lstm, stacked, 0, 0>;
    else
        return units <= Blocks * lanes ? &recur<lstm, stacked, 0, Blocks>
                                       : kernelOfBlocks<lstm, stacked, Blocks + 1>(units);
}

template <bool lstm, bool stacked, int Quads = fewestHeldQuads>
Kernel kernelFor(int64_t units) {
    if constexpr (4 * Quads > lanes)
        return kernelOfBlocks<lstm, stacked>(units);
    else
        return units <= 4 * Quads ? &recur<lstm, stacked, Quads, 1> : kernelFor<lstm, stacked, Quads + 1>(units);
}

} // namespace

RecurrenceLayout cellLayout(bool lstm, bool stacked, int64_t units) {
    if (lstm)
        return {stacked ? kernelFor<true, true>(units) : kernelFor<true, false>(units), lanes, !roomy};
    return {stacked ? kernelFor<false, true>(units) : kernelFor<false, false>(units), lanes, !roomy};
}

} // namespace tactus::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tactus::kernels {

RecurrenceLayout recurrenceLayout(InstructionSet set, bool lstm, bool stacked, int64_t units) {
    // Some CPUs take twice as long over the widest vectors, whose upper half would be empty.
    if (set == InstructionSet::Avx512 && units <= 8)
        set = InstructionSet::Avx2;
    return TACTUS_FOR(set, cellLayout)(lstm, stacked, units);
}

} // namespace tactus::kernels
#endif
