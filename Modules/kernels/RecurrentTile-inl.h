// One step of some blocks of a Recurrence, in registers. Compiled once for each instruction set.
#if defined(TACTUS_KERNELS_RECURRENT_TILE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TACTUS_KERNELS_RECURRENT_TILE_INL_H
#undef TACTUS_KERNELS_RECURRENT_TILE_INL_H
#else
#define TACTUS_KERNELS_RECURRENT_TILE_INL_H
#endif

#include "kernels/Cell-inl.h"
#include "kernels/Recurrence.h"

#include <algorithm>
#include <array>

HWY_BEFORE_NAMESPACE();
namespace tactus::kernels::HWY_NAMESPACE {

/// Where one stream's batch row lies.
struct Row {
    const float *gates, *signals, *headAddend;
    float *output, *state, *openings, *headOutput;
};

/// One block's state.
struct Units {
    Vec h, c;
};

/// One step of a recurrence.
struct Moment {
    int step, steps, lag;
    ptrdiff_t last, next; ///< where in a row's state the units' last and new values are

    void advance() {
        ++step;
        std::swap(last, next);
    }
};

HWY_INLINE hn::Mask<Tag> firstLanes(int count) {
    return hn::FirstN(Tag(), std::clamp(count, 0, lanes));
}

/// The units that row `4 * quad + j` of a single block's weights weighs. The shuffles within four lanes are quicker
/// than broadcasts, and the first row needs none.
template <int Quads>
HWY_INLINE Vec diagonalOf(Vec h, ptrdiff_t quad, int j) {
    static constexpr auto sources = [] {
        std::array<int32_t, 2 * lanes> all{};
        for (int lane = 0; lane < 2 * lanes; ++lane)
            all[lane] = lane % (4 * Quads);
        return all;
    }();
    if (quad > 0)
        h = hn::TableLookupLanes(h, hn::SetTableIndices(Tag(), sources.data() + 4 * quad));
    return j == 0 ? h : j == 1 ? hn::Shuffle0321(h) : j == 2 ? hn::Shuffle1032(h) : hn::Shuffle2103(h);
}

#define TACTUS_EACH_BLOCK TACTUS_UNROLL for (int b = 0; b < Blocks; ++b) TACTUS_UNROLL for (int r = 0; r < Rows; ++r)
#define TACTUS_EACH_SUM(first, end)                                                                                    \
    TACTUS_UNROLL for (int b = 0; b < Blocks; ++b) TACTUS_UNROLL for (int s = (first); s < (end); ++s)                 \
        TACTUS_UNROLL for (int r = 0; r < Rows; ++r)

/// One step of `Blocks` adjacent blocks for `Rows` rows. Each sum is made in `Chains` parts, so that its multiply-adds
/// need not wait for each other. With `HeldQuads` there is one block, whose state stays in registers.
///
/// A step is `accumulate` for each sum, `activate` once the first three are made, and `finish`.
template <bool lstm, bool stacked, int Rows, int Blocks, int Chains, int HeldQuads = 0>
class RecurrentTile {
public:
    HWY_INLINE RecurrentTile(const Recurrence& of, const Row* ofRows, const Recurrence::Block* firstBlock,
                             const Moment& at, Units* heldUnits = nullptr)
        : task(of), rows(ofRows), blocks(firstBlock), moment(at), held(heldUnits),
          firstUnit(HeldQuads > 0 ? 0 : static_cast<int>(blocks - task.blocks.data()) * lanes) {
        const ptrdiff_t step = stacked ? std::min(moment.step, moment.steps - 1) : moment.step;
        TACTUS_EACH_SUM(0, 4) sums[r][b][s] = load(rows[r].openings + 4 * firstUnit + (4 * b + s) * lanes);
        TACTUS_KEEP_LOOP
        for (ptrdiff_t i = 0; i < task.signalCount; ++i) {
            Vec signals[Rows];
            TACTUS_UNROLL for (int r = 0; r < Rows; ++r) signals[r] =
                splat(rows[r].signals[step * task.signals.rowStride + i * task.signalStride]);
            if (HWY_UNLIKELY(!task.signalsAreFinite)) {
                TACTUS_UNROLL for (int r = 0; r < Rows; ++r) signals[r] = pinned(bounded(signals[r]));
            }
            TACTUS_EACH_SUM(0, 4) {
                const float* weights = blocks[b].startWeights + (4 * (i + 1) + s) * lanes;
                if (lstm || s != 1)
                    sums[r][b][s] = hn::MulAdd(signals[r], load(weights), sums[r][b][s]);
            }
        }
    }

    template <bool half = false>
    HWY_INLINE void run() {
        if constexpr (half)
            accumulateHalves();
        else
            accumulate<0, 4>();
        activate();
        finish();
    }

    template <int First, int End, int RowVectors = (lstm || stacked ? 4 : 3)>
    HWY_INLINE void accumulate() {
        constexpr int unweighted = RowVectors == 3 ? 2 : -1;
        const Recurrence::Block* const from = pinned(blocks);
        Vec parts[Rows][Blocks][4][Chains];
        TACTUS_EACH_SUM(First, End) {
            TACTUS_UNROLL for (int chain = 0; chain < Chains; ++chain) parts[r][b][s][chain] =
                chain == 0 ? sums[r][b][s] : splat(0);
        }

        const auto addQuad = [&](ptrdiff_t quad, int firstChain) TACTUS_INLINE_LAMBDA {
            TACTUS_UNROLL for (int j = 0; j < 4; ++j) TACTUS_EACH_SUM(First, End) {
                const ptrdiff_t vector = (4 * quad + j) * RowVectors + std::min(s, RowVectors - 1);
                Vec& part = parts[r][b][s][(firstChain + j) % Chains];
                if (s != unweighted)
                    part = hn::MulAdd(input(r, quad, j), load(from[b].weights + vector * lanes), part);
            }
        };
        if constexpr (HeldQuads > 0) {
            TACTUS_UNROLL for (int quad = 0; quad < HeldQuads; ++quad) addQuad(quad, 4 * quad);
        } else {
            ptrdiff_t quad = 0;
            TACTUS_KEEP_LOOP
            do
                addQuad(quad, 0);
            while (++quad < blocks->quads);
        }

        TACTUS_EACH_SUM(First, End) {
            if (s != unweighted)
                sums[r][b][s] = pinned(total<Chains>(parts[r][b][s]));
        }
    }

    HWY_INLINE void activate() {
        TACTUS_EACH_BLOCK inner[r][b] = pinned(innerValue<lstm, crowded>(sums[r][b], before(r, b).c));
    }

    HWY_INLINE void finish() {
        TACTUS_EACH_BLOCK {
            const int unit = firstUnit + b * lanes;
            const Units old = before(r, b);
            const Vec h = outerValue<lstm, crowded>(inner[r][b], sums[r][b][3], old.h);
            write(r, unit, whereMoving(unit, {h, lstm ? inner[r][b] : old.c}, old));
        }
    }

private:
    static constexpr bool crowded = !roomy && HeldQuads == 0;

    HWY_INLINE Vec input(int r, ptrdiff_t quad, int j) const {
        if constexpr (HeldQuads > 0)
            return diagonalOf<HeldQuads>(held[r].h, quad, j);
        else
            return splat(rows[r].state[moment.last + 4 * (blocks->firstQuad + quad) + j]);
    }

    HWY_INLINE Units before(int r, int b) const {
        const float* state = rows[r].state + firstUnit + b * lanes;
        return HeldQuads > 0 ? held[r] : Units{load(state + moment.last), load(state + task.stateStride)};
    }

    HWY_INLINE void accumulateHalves() {
        TACTUS_EACH_SUM(0, 2) sums[r][b][s] = hn::ConcatLowerLower(Tag(), sums[r][b][2 * s + 1], sums[r][b][2 * s]);
        accumulate<0, 2, 2>();
        TACTUS_EACH_BLOCK {
            Vec* all = sums[r][b];
            all[2] = all[1];
            all[3] = hn::ConcatUpperUpper(Tag(), all[2], all[2]);
            all[1] = hn::ConcatUpperUpper(Tag(), all[0], all[0]);
        }
    }

    template <int Count>
    static HWY_INLINE Vec total(const Vec* parts) {
        if constexpr (Count == 1)
            return *parts;
        else
            return total<Count / 2>(parts) + total<Count - Count / 2>(parts + Count / 2);
    }

    /// Layer l works on step `step - l`, and stands still while there is no such step.
    HWY_INLINE Units whereMoving(int unit, Units made, Units old) const {
        if (!stacked || HWY_LIKELY(moment.step >= moment.lag && moment.step < moment.steps))
            return made;
        const auto moves = hn::AndNot(firstLanes((moment.step - moment.steps + 1) * task.unitsPerLayer - unit),
                                      firstLanes((moment.step + 1) * task.unitsPerLayer - unit));
        return {hn::IfThenElse(moves, made.h, old.h), hn::IfThenElse(moves, made.c, old.c)};
    }

    HWY_INLINE void write(int r, int unit, Units made) const {
        const Row& row = rows[r];
        if constexpr (HeldQuads > 0)
            held[r] = made;
        else
            store(made.h, row.state + moment.next + unit);
        if (HeldQuads == 0 && lstm)
            store(made.c, row.state + task.stateStride + unit);
        if (task.hasOutput && (!stacked || moment.step >= moment.lag))
            store(made.h, row.output + ptrdiff_t{moment.step - moment.lag} * task.output.rowStride + unit,
                  task.layers * task.unitsPerLayer - unit);
    }

    const Recurrence& task;
    const Row* rows;
    const Recurrence::Block* blocks;
    const Moment& moment;
    Units* held;
    int firstUnit;
    Vec sums[Rows][Blocks][4], inner[Rows][Blocks];
};

#undef TACTUS_EACH_SUM
#undef TACTUS_EACH_BLOCK

} // namespace tactus::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
