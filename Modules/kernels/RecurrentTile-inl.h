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

enum class Passes {
    One,
    OneOfHalves, ///< for Form::Half
    Two          ///< the last sum is made while the others go through their functions
};

/// The sums of `Blocks` adjacent blocks for `Rows` rows, each made in `Chains` parts so that its multiply-adds need not
/// wait for each other. With `HeldQuads` there is one block, whose state stays in registers.
template <bool lstm, bool stacked, int Rows, int Blocks, int Chains, int HeldQuads = 0>
class RecurrentTile {
public:
    using Block = Recurrence::Block;

    template <Passes passes = Passes::One>
    static HWY_INLINE void run(const Recurrence& task, const Row* rows, const Block* blocks, const Moment& moment,
                               Units* held = nullptr) {
        const auto firstUnit = static_cast<int>(blocks - task.blocks.data()) * lanes;
        const auto input = [&](int r, ptrdiff_t quad, int j) TACTUS_INLINE_LAMBDA {
            if constexpr (HeldQuads > 0)
                return diagonalOf<HeldQuads>(held[r].h, quad, j);
            else
                return splat(rows[r].state[moment.last + 4 * (blocks->firstQuad + quad) + j]);
        };
        const auto before = [&](int r, int b) TACTUS_INLINE_LAMBDA {
            const float* state = rows[r].state + firstUnit + b * lanes;
            return HeldQuads > 0 ? held[r] : Units{load(state + moment.last), load(state + task.stateStride)};
        };

        RecurrentTile tile;
        tile.start(task, rows, blocks, stacked ? std::min(moment.step, moment.steps - 1) : moment.step, firstUnit);
        if constexpr (passes == Passes::OneOfHalves)
            tile.accumulateHalves(blocks, input);
        else
            tile.template accumulate<0, passes == Passes::Two ? 3 : 4>(blocks, input);

        Tanh candidates[Rows][Blocks];
        Vec c[Rows][Blocks];
        TACTUS_UNROLL for (int b = 0; b < Blocks; ++b) TACTUS_UNROLL for (int r = 0; r < Rows; ++r) {
            c[r][b] = before(r, b).c;
            candidates[r][b] = candidateOf<lstm>(tile.sums[r][b], c[r][b]);
        }
        if constexpr (passes == Passes::Two)
            tile.template accumulate<3, 4>(pinned(blocks), input);

        TACTUS_UNROLL for (int b = 0; b < Blocks; ++b) TACTUS_UNROLL for (int r = 0; r < Rows; ++r) {
            const int unit = firstUnit + b * lanes;
            const Units old = before(r, b);
            const Vec h = gated<lstm>(candidates[r][b], tile.sums[r][b][3], old.h);
            const Units made = whereMoving(task, moment, unit, {h, c[r][b]}, old);
            if constexpr (HeldQuads > 0)
                held[r] = made;
            write(task, rows[r], moment, unit, made);
        }
    }

private:
#define TACTUS_EACH_SUM(first, end)                                                                                    \
    TACTUS_UNROLL for (int b = 0; b < Blocks; ++b) TACTUS_UNROLL for (int s = (first); s < (end); ++s)                 \
        TACTUS_UNROLL for (int r = 0; r < Rows; ++r)

    HWY_INLINE void start(const Recurrence& task, const Row* rows, const Block* blocks, ptrdiff_t step, int firstUnit) {
        TACTUS_EACH_SUM(0, 4) sums[r][b][s] = load(rows[r].openings + 4 * firstUnit + (4 * b + s) * lanes);
        TACTUS_KEEP_LOOP
        for (ptrdiff_t i = 0; i < task.signalCount; ++i) {
            TACTUS_EACH_SUM(0, 4) {
                const Vec signal = splat(rows[r].signals[step * task.signals.rowStride + i * task.signalStride]);
                const float* weights = blocks[b].startWeights + (4 * (i + 1) + s) * lanes;
                if (lstm || s != 1)
                    sums[r][b][s] = hn::MulAdd(signal, load(weights), sums[r][b][s]);
            }
        }
    }

    template <int First, int End, int RowVectors = (lstm || stacked ? 4 : 3), class Input>
    HWY_INLINE void accumulate(const Block* blocks, Input input) {
        constexpr int unweighted = RowVectors == 3 ? 2 : -1;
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
                    part = hn::MulAdd(input(r, quad, j), load(blocks[b].weights + vector * lanes), part);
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

    template <class Input>
    HWY_INLINE void accumulateHalves(const Block* blocks, Input input) {
        RecurrentTile halves;
        TACTUS_EACH_SUM(0, 2)
        halves.sums[r][b][s] = hn::ConcatLowerLower(Tag(), sums[r][b][2 * s + 1], sums[r][b][2 * s]);
        halves.template accumulate<0, 2, 2>(blocks, input);
        TACTUS_EACH_SUM(0, 2) {
            const Vec both = sums[r][b][2 * s] = halves.sums[r][b][s];
            sums[r][b][2 * s + 1] = hn::ConcatUpperUpper(Tag(), both, both);
        }
    }

#undef TACTUS_EACH_SUM

    template <int Count>
    static HWY_INLINE Vec total(const Vec* parts) {
        if constexpr (Count == 1)
            return *parts;
        else
            return total<Count / 2>(parts) + total<Count - Count / 2>(parts + Count / 2);
    }

    /// Layer l works on step `step - l`, and stands still while there is no such step.
    static HWY_INLINE Units whereMoving(const Recurrence& task, const Moment& moment, int unit, Units made, Units old) {
        if (!stacked || HWY_LIKELY(moment.step >= moment.lag && moment.step < moment.steps))
            return made;
        const auto moves = hn::AndNot(firstLanes((moment.step - moment.steps + 1) * task.unitsPerLayer - unit),
                                      firstLanes((moment.step + 1) * task.unitsPerLayer - unit));
        return {hn::IfThenElse(moves, made.h, old.h), hn::IfThenElse(moves, made.c, old.c)};
    }

    static HWY_INLINE void write(const Recurrence& task, const Row& row, const Moment& moment, int unit, Units made) {
        if (HeldQuads == 0)
            store(made.h, row.state + moment.next + unit);
        if (HeldQuads == 0 && lstm)
            store(made.c, row.state + task.stateStride + unit);
        if (task.hasOutput && (!stacked || moment.step >= moment.lag))
            store(made.h, row.output + ptrdiff_t{moment.step - moment.lag} * task.output.rowStride + unit,
                  task.layers * task.unitsPerLayer - unit);
    }

    Vec sums[Rows][Blocks][4];
};

} // namespace tactus::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
