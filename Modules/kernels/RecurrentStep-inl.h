// The order of the work in one step of a Recurrence. Compiled once for each instruction set.
#if defined(TACTUS_KERNELS_RECURRENT_STEP_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TACTUS_KERNELS_RECURRENT_STEP_INL_H
#undef TACTUS_KERNELS_RECURRENT_STEP_INL_H
#else
#define TACTUS_KERNELS_RECURRENT_STEP_INL_H
#endif

#include "kernels/RecurrentTile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tactus::kernels::HWY_NAMESPACE {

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
template <int Rows, int Blocks = 0>
HWY_INLINE void sumHead(const Recurrence& task, const Row* rows, const Moment& moment, const Units* held) {
    const float* weights = task.head.weights;
    if (!weights || moment.step <= moment.lag)
        return;
    Vec sums[Rows];
    TACTUS_UNROLL for (int r = 0; r < Rows; ++r) sums[r] =
        (held ? pinned(held[r].h) : load(rows[r].state + moment.last)) * load(weights);
    TACTUS_KEEP_LOOP
    for (int unit = lanes; !held && unit < (Blocks > 0 ? Blocks : std::ssize(task.blocks)) * lanes; unit += lanes) {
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

/// One step of several blocks, where the registers hold the sums of both rows.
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
            RecurrentTile<lstm, stacked, 1, 2, 2>(task, rows, backwards ? block - 1 : block, moment).run();
            ++i;
        } else {
            RecurrentTile<lstm, stacked, Rows, 1, 2>(task, rows, block, moment).run();
        }
    }
}

/// One step of a group of blocks, whose sums fill the registers. A second row's are made while the first one's cells
/// wait.
template <bool lstm, bool stacked, int Blocks, int Rows>
HWY_INLINE void stepGroup(const Recurrence& task, const Row* rows, const Moment& moment, ptrdiff_t firstBlock) {
    using Tile = RecurrentTile<lstm, stacked, 1, Blocks, Blocks == 2 && !lstm && !stacked ? 2 : 1>;
    Tile first(task, rows, task.blocks.data() + firstBlock, moment);
    first.template accumulate<0, 4>();
    first.activate();
    if constexpr (Rows == 1) {
        first.finish();
    } else {
        Tile second(task, rows + 1, task.blocks.data() + firstBlock, moment);
        second.template accumulate<0, 4>();
        first.finish();
        second.activate();
        second.finish();
    }
}

/// One step of several blocks, where registers are few.
template <bool lstm, bool stacked, int Blocks, int Rows>
HWY_INLINE void stepGroups(const Recurrence& task, const Row* rows, const Moment& moment) {
    if constexpr (Blocks > 0) {
        constexpr int first = blocksInGroup(Blocks);
        stepGroup<lstm, stacked, first, Rows>(task, rows, moment, 0);
        if constexpr (Blocks > first)
            stepGroup<lstm, stacked, Blocks - first, Rows>(task, rows, moment, first);
    } else {
        // `blocksInGroup` pairs the first 0, 2 or 4 blocks. Knowing how many lets the groups be taken backwards too.
        const ptrdiff_t count = std::ssize(task.blocks), inPairs = 2 * (2 * count % 3);
        const bool backwards = task.outgrowsCache && moment.last != 0;
        for (ptrdiff_t done = 0; done < count;) {
            if ((backwards ? count - 1 - done : done) >= inPairs) {
                stepGroup<lstm, stacked, 3, Rows>(task, rows, moment, backwards ? count - 3 - done : done);
                done += 3;
            } else {
                stepGroup<lstm, stacked, 2, Rows>(task, rows, moment, backwards ? count - 2 - done : done);
                done += 2;
            }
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

/// `Blocks` is 0 in a kernel that takes any count of blocks.
/// However rows are paired, a block's sums are added up in the same order, so stereo equals two mono streams exactly.
template <bool lstm, bool stacked, int HeldQuads, int Blocks, int Rows>
HWY_INLINE void step(const Recurrence& task, const Row* rows, const Moment& moment, Units* held) {
    if constexpr (HeldQuads > 0) {
        stepHeld<lstm, stacked, HeldQuads, Rows>(task, rows, moment, held);
    } else {
        if constexpr (roomy)
            stepBlocks<lstm, stacked, Rows>(task, rows, moment);
        else
            stepGroups<lstm, stacked, Blocks, Rows>(task, rows, moment);
        sumHead<Rows, Blocks>(task, rows, moment, nullptr);
    }
}

} // namespace tactus::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
