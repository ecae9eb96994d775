#include "kernels/Recurrence.h"

#include "kernels/Dispatch.h"

#include <algorithm>
#include <array>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/Recurrence.cpp"
#include <hwy/foreach_target.h> // NOLINT(bugprone-suspicious-include)

#include "kernels/RecurrentTile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tactus::kernels::HWY_NAMESPACE {
namespace {

constexpr bool roomy = tileRegisters > 16;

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

template <class Wide>
HWY_INLINE auto sumOfQuads(hn::Vec<Wide> x) {
    using Half = hn::Half<Wide>;
    if constexpr (hn::MaxLanes(Wide()) == 4)
        return x;
    else
        return sumOfQuads<Half>(hn::LowerHalf(Half(), x) + hn::UpperHalf(Half(), x));
}

/// The head's weighted sum for the step before `moment`, if there was one. Two rows share the additions across the
/// lanes.
template <int Rows>
HWY_INLINE void sumHead(const Recurrence& task, const Row* rows, const Moment& moment, const Units* held) {
    const float* weights = task.head.weights;
    if (!weights || moment.step <= moment.lag)
        return;
    Vec sums[Rows];
    TACTUS_UNROLL for (int r = 0; r < Rows; ++r) sums[r] =
        (held ? pinned(held[r].h) : load(rows[r].state + moment.last)) * load(weights);
    TACTUS_KEEP_LOOP
    for (int unit = lanes; !held && unit < std::ssize(task.blocks) * lanes; unit += lanes) {
        TACTUS_UNROLL for (int r = 0; r < Rows; ++r) sums[r] =
            hn::MulAdd(load(rows[r].state + moment.last + unit), load(weights + unit), sums[r]);
    }
    const Vec first = sums[0], second = sums[Rows - 1];
    const auto pairs =
        sumOfQuads<Tag>(hn::InterleaveLower(Tag(), first, second) + hn::InterleaveUpper(Tag(), first, second));
    const auto totals = pairs + hn::Shuffle1032(pairs);
    TACTUS_UNROLL for (int r = 0; r < Rows; ++r) rows[r].headOutput[moment.step - 1 - moment.lag] =
        hn::GetLane(r == 0 ? totals : hn::Shuffle2301(totals));
}

HWY_INLINE void finishHead(const Recurrence::Head& head, const Row& row, int steps) {
    TACTUS_KEEP_LOOP
    for (int step = 0; step < steps; step += lanes) {
        const Vec biased = load(row.headOutput + step) + splat(head.bias);
        store(head.hasAddend ? biased + load(row.headAddend + step) : biased, row.headOutput + step, steps - step);
    }
}

/// One step of a layer of several blocks.
template <bool lstm, bool stacked, int Rows>
HWY_INLINE void stepBlocks(const Recurrence& task, const Row* rows, const Moment& moment) {
    using Form = Recurrence::Form;
    const ptrdiff_t count = std::ssize(task.blocks);
    const bool backwards = task.outgrowsCache && moment.last != 0;
    for (ptrdiff_t i = 0; i < count; ++i) {
        const Recurrence::Block* block = task.blocks.data() + (backwards ? count - 1 - i : i);
        if (block->form == Form::Half) {
            RecurrentTile<lstm, stacked, Rows, 1, 4>(task, rows, block, moment).template run<true>();
        } else if (Rows == 1 && block->form == Form::Double) {
            constexpr int chains = roomy || (!lstm && !stacked) ? 2 : 1;
            RecurrentTile<lstm, stacked, 1, 2, chains>(task, rows, backwards ? block - 1 : block, moment).run();
            ++i;
        } else {
            RecurrentTile<lstm, stacked, Rows, 1, 2>(task, rows, block, moment).run();
        }
    }
}

/// One step of a layer of one block. Each product goes where a cell's functions leave the multipliers idle.
template <bool lstm, bool stacked, int HeldQuads, int Rows>
HWY_INLINE void stepHeld(const Recurrence& task, const Row* rows, const Moment& moment, Units* held) {
    constexpr int chains = !lstm && !stacked ? 4 : roomy ? 3 : 2;
    using Tile = RecurrentTile<lstm, stacked, 1, 1, chains, HeldQuads>;
    Tile first(task, rows, task.blocks.data(), moment, held);
    if constexpr (Rows == 1) {
        // The sum that has the longest way to go comes first.
        if constexpr (lstm) {
            first.template accumulate<2, 3>();
            first.template accumulate<0, 2>();
        } else {
            first.template accumulate<0, 1>();
            first.template accumulate<1, 3>();
        }
        first.activate();
        first.template accumulate<3, 4>();
        sumHead<Rows>(task, rows, moment, held);
        first.finish();
    } else {
        Tile second(task, rows + 1, task.blocks.data(), moment, held + 1);
        first.template accumulate<0, 4>();
        first.activate();
        second.template accumulate<0, 4>();
        sumHead<Rows>(task, rows, moment, held);
        first.finish();
        second.activate();
        second.finish();
    }
}

/// However rows are paired, a block's sums are added up in the same order, so stereo equals two mono streams exactly.
template <bool lstm, bool stacked, int HeldQuads, int Rows>
HWY_INLINE void step(const Recurrence& task, const Row* rows, const Moment& moment, Units* held) {
    if constexpr (HeldQuads > 0) {
        stepHeld<lstm, stacked, HeldQuads, Rows>(task, rows, moment, held);
    } else {
        constexpr int together = roomy ? Rows : 1;
        TACTUS_KEEP_LOOP
        for (int r = 0; r < Rows; r += together)
            stepBlocks<lstm, stacked, together>(task, rows + r, moment);
        sumHead<Rows>(task, rows, moment, nullptr);
    }
}

/// A function of its own for each count of rows keeps the compiler from spilling what a step waits for.
template <bool lstm, bool stacked, int HeldQuads, size_t Rows>
HWY_NOINLINE HWY_FLATTEN void runRows(const Recurrence& shared, const std::array<Row, Rows>& sharedRows, int steps) {
    const Recurrence task = shared;
    const std::array<Row, Rows> rows = sharedRows;
    const int blocks = HeldQuads > 0 ? 1 : static_cast<int>(task.blocks.size()), lastBlock = (blocks - 1) * lanes;
    // Lanes past the last unit are weighed by zero, so they must not hold a NaN.
    const auto lastUnitsOf = [&](const Row& row) TACTUS_INLINE_LAMBDA {
        const auto used = firstLanes(task.layers * task.unitsPerLayer - lastBlock);
        return Units{hn::IfThenElseZero(used, load(row.state + lastBlock)),
                     hn::IfThenElseZero(used, load(row.state + lastBlock + task.stateStride))};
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
        step<lstm, stacked, HeldQuads, Rows>(task, rows.data(), moment, held);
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

template <bool lstm, bool stacked, int HeldQuads>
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
        runRows<lstm, stacked, HeldQuads, 2>(task, {rowAt(index), rowAt(index + 1)}, steps);
    if (index < rows)
        runRows<lstm, stacked, HeldQuads, 1>(task, {rowAt(index)}, steps);
}

/// `recurrenceLayout` never leaves the upper half of the widest vectors empty.
constexpr int fewestHeldQuads = lanes == 16 ? 3 : 1;

template <bool lstm, bool stacked, int Quads = fewestHeldQuads>
Kernel kernelFor(int64_t units) {
    if constexpr (4 * Quads > lanes)
        return &recur<lstm, stacked, 0>;
    else
        return units <= 4 * Quads ? &recur<lstm, stacked, Quads> : kernelFor<lstm, stacked, Quads + 1>(units);
}

} // namespace

RecurrenceLayout cellLayout(bool lstm, bool stacked, int64_t units) {
    if (lstm)
        return {stacked ? kernelFor<true, true>(units) : kernelFor<true, false>(units), lanes};
    return {stacked ? kernelFor<false, true>(units) : kernelFor<false, false>(units), lanes};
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
