#include "kernels/Recurrence.h"

#include "kernels/Dispatch.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/Recurrence.cpp"
#include <hwy/foreach_target.h> // NOLINT(bugprone-suspicious-include)

#include "kernels/Simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tactus::kernels::HWY_NAMESPACE {
namespace {

/// Where one stream's batch row lies.
struct Row {
    const float *gates, *signals;
    float *output, *state;
};

constexpr bool roomy = tileRegisters > 16;

template <bool lstm, bool stacked>
constexpr int sumCount = lstm || stacked ? 4 : 3;

HWY_INLINE Vec splatLane(Vec from, ptrdiff_t lane) {
    static constexpr int32_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return hn::TableLookupLanes(from, hn::IndicesFromVec(Tag(), hn::Set(hn::RebindToSigned<Tag>(), numbers[lane])));
}

/// One step of a recurrence.
struct Moment {
    int step, steps, lag;
    ptrdiff_t last, next; ///< where in a row's state the units' last and new values are

    void advance() {
        ++step;
        std::swap(last, next);
    }
};

/// The sums of `Blocks` adjacent blocks for `Rows` rows, each kept in `Chains` parts so that its multiply-adds need
/// not wait for each other.
template <bool lstm, bool stacked, int Rows, int Blocks, int Chains>
class Tile {
public:
    /// `held` is null, or for a layer of one block each row's h. Taking it from a register saves the wait for memory.
    template <bool half = false>
    static HWY_INLINE void run(const Recurrence& task, const Row* rows, const Recurrence::Block* blocks,
                               const Moment& moment, Vec* held = nullptr) {
        const auto firstUnit = static_cast<int>(blocks - task.blocks.data()) * lanes;
        Tile tile;
        tile.start(task, rows, blocks, stacked ? std::min(moment.step, moment.steps - 1) : moment.step, firstUnit);
        const auto fromMemory = [&](int r, ptrdiff_t unit)
                                    HWY_ATTR { return splat(rows[r].state[moment.last + unit]); };
        if constexpr (half)
            tile.accumulateHalves(blocks, fromMemory);
        else if (held)
            tile.template accumulate<sumCount<lstm, stacked>>(
                blocks, [&](int r, ptrdiff_t unit) HWY_ATTR { return splatLane(held[r], unit); });
        else
            tile.template accumulate<sumCount<lstm, stacked>>(blocks, fromMemory);
        TACTUS_UNROLL for (int b = 0; b < Blocks; ++b) TACTUS_UNROLL for (int r = 0; r < Rows; ++r) {
            const Vec h = finish(task, rows[r], moment, firstUnit + b * lanes, tile.sums[r][b]);
            if (held)
                held[r] = h;
        }
    }

private:
    using Sums = Vec[4][Chains];

#define TACTUS_EACH_SUM(count)                                                                                         \
    TACTUS_UNROLL for (int b = 0; b < Blocks; ++b) TACTUS_UNROLL for (int s = 0; s < (count); ++s)                     \
        TACTUS_UNROLL for (int r = 0; r < Rows; ++r)

    HWY_INLINE Tile() {
        TACTUS_EACH_SUM(4) TACTUS_UNROLL for (int chain = 0; chain < Chains; ++chain) sums[r][b][s][chain] = splat(0);
    }

    HWY_INLINE void start(const Recurrence& task, const Row* rows, const Recurrence::Block* blocks, ptrdiff_t step,
                          int firstUnit) {
        TACTUS_EACH_SUM(4) {
            const int unit = firstUnit + b * lanes, gateIndex = lstm ? s : std::min(s, 2);
            Vec& sum = sums[r][b][s][0] = load(blocks[b].startWeights + s * lanes);
            if ((!lstm && s == 2) || (stacked && unit >= task.unitsPerLayer))
                continue;
            Vec input = load(rows[r].gates + step * task.gates.rowStride + gateIndex * task.unitsPerLayer + unit);
            if (stacked)
                input = hn::IfThenElseZero(firstLanes(task.unitsPerLayer - unit), input);
            sum = hn::MulAdd(input, splat(gateIndex == 2 ? 1.0f : 0.5f), sum);
        }
        TACTUS_KEEP_LOOP
        for (ptrdiff_t i = 0; i < task.signalCount; ++i)
            addInput<4>(blocks, &Recurrence::Block::startWeights, i + 1, 0, [&](int r) HWY_ATTR {
                return splat(rows[r].signals[step * task.signals.rowStride + i * task.signalStride]);
            });
    }

    template <int Count, class InputOfRow>
    HWY_INLINE void addInput(const Recurrence::Block* blocks, const float* Recurrence::Block::* weights,
                             ptrdiff_t weightRow, int chain, InputOfRow input) {
        TACTUS_EACH_SUM(Count)
        sums[r][b][s][chain] =
            hn::MulAdd(input(r), load(blocks[b].*weights + (weightRow * Count + s) * lanes), sums[r][b][s][chain]);
    }

    template <int Count, class LastValue>
    HWY_INLINE void accumulate(const Recurrence::Block* blocks, LastValue lastValue) {
        const ptrdiff_t first = blocks->firstInput, count = blocks->endInput - first;
        const auto addUnit = [&](ptrdiff_t i, int chain) HWY_ATTR {
            addInput<Count>(blocks, &Recurrence::Block::weights, i, chain,
                            [&](int r) HWY_ATTR { return lastValue(r, first + i); });
        };
        ptrdiff_t i = 0;
        TACTUS_KEEP_LOOP
        for (; i + 4 <= count; i += 4) {
            TACTUS_UNROLL for (int j = 0; j < 4; ++j) addUnit(i + j, j % Chains);
        }
        TACTUS_KEEP_LOOP
        for (; i < count; ++i)
            addUnit(i, 0);
    }

    template <class LastValue>
    HWY_INLINE void accumulateHalves(const Recurrence::Block* blocks, LastValue lastValue) {
        Tile halves;
        halves.template accumulate<2>(blocks, lastValue);
        TACTUS_EACH_SUM(2) {
            const Vec both = total(halves.sums[r][b], s);
            sums[r][b][2 * s][0] += both;
            sums[r][b][2 * s + 1][0] += hn::ConcatUpperUpper(Tag(), both, both);
        }
    }

#undef TACTUS_EACH_SUM

    static HWY_INLINE hn::Mask<Tag> firstLanes(int count) { return hn::FirstN(Tag(), std::clamp(count, 0, lanes)); }

    static HWY_INLINE Vec total(const Sums& parts, int s) {
        if (Chains == 1 || s >= sumCount<lstm, stacked>)
            return parts[s][0];
        const Vec outer = parts[s][0] + parts[s][Chains - 1];
        return Chains == 2 ? outer : outer + (parts[s][Chains / 2] + parts[s][(Chains - 1) / 2]);
    }

    /// A sigmoid is (1 + tanh(x / 2)) / 2, and its sum is halved already. Each factor that is ready early goes into
    /// a tanh's scale.
    static HWY_INLINE void update(const Sums& parts, Vec& h, Vec& c) {
        const Vec half = splat(0.5f), one = splat(1);
        if constexpr (lstm) {
            const Vec halfCandidate = promptTanh(total(parts, 2), half), input = promptTanh(total(parts, 0), one);
            const Vec kept = hn::MulAdd(c, half, promptTanh(total(parts, 1), half) * c);
            c = hn::MulAdd(input, halfCandidate, halfCandidate) + kept;
            h = promptTanh(c, one) * hn::MulAdd(tanh(total(parts, 3)), half, half);
        } else {
            const Vec halfHidden = total(parts, 2) * half;
            const Vec candidate =
                hn::MulAdd(promptTanh(total(parts, 1), one), halfHidden, total(parts, 3) + halfHidden);
            const Vec leaning = promptTanh(total(parts, 0), half);
            h = hn::MulAdd(promptTanh(candidate, one), half - leaning, h * (half + leaning));
        }
    }

    static HWY_INLINE Vec finish(const Recurrence& task, const Row& row, const Moment& moment, int unit,
                                 const Sums& parts) {
        float* state = row.state + unit;
        Vec h = load(state + moment.last), c = load(state + task.stateStride);
        update(parts, h, c);
        // Layer l works on step `step - l`, and stands still while there is no such step.
        if (stacked && HWY_UNLIKELY(moment.step < moment.lag || moment.step >= moment.steps)) {
            const auto moves = hn::AndNot(firstLanes((moment.step - moment.steps + 1) * task.unitsPerLayer - unit),
                                          firstLanes((moment.step + 1) * task.unitsPerLayer - unit));
            h = hn::IfThenElse(moves, h, load(state + moment.last));
            c = hn::IfThenElse(moves, c, load(state + task.stateStride));
        }
        store(h, state + moment.next);
        if (lstm)
            store(c, state + task.stateStride);
        if (!stacked || moment.step >= moment.lag)
            store(h, row.output + ptrdiff_t{moment.step - moment.lag} * task.output.rowStride + unit,
                  task.layers * task.unitsPerLayer - unit);
        return h;
    }

    Sums sums[Rows][Blocks];
};

/// One step of every block.
template <bool lstm, bool stacked, int Rows, bool oneBlock>
HWY_INLINE void runStep(const Recurrence& task, const Row* rows, const Moment& moment, Vec* held) {
    using Single = Tile<lstm, stacked, Rows, 1, (roomy && oneBlock) ? 4 : 2>;
    if constexpr (oneBlock)
        return Single::run(task, rows, task.blocks.data(), moment, held);
    for (const Recurrence::Block *block = task.blocks.data(), *end = block + task.blocks.size(); block != end;
         ++block) {
        if (block->form == Recurrence::Form::Single || (Rows > 1 && block->form == Recurrence::Form::Double))
            Single::run(task, rows, block, moment);
        else if (block->form == Recurrence::Form::Half)
            Tile<lstm, stacked, Rows, 1, roomy ? 4 : 2>::template run<true>(task, rows, block, moment);
        else
            Tile<lstm, stacked, 1, 2, roomy ? 2 : 1>::run(task, rows, block++, moment);
    }
}

/// Two rows of a wide layer share a tile if the registers allow, and else take turns. Either way a block's sums are
/// added up in the same order as for one row, so stereo equals two mono streams exactly.
template <bool lstm, bool stacked, int Rows>
HWY_INLINE void runRows(const Recurrence& task, const Row (&rows)[Rows], int steps) {
    constexpr int together = roomy ? Rows : 1;
    Moment moment{0, steps, stacked ? task.layers - 1 : 0, 0, 2 * task.stateStride};
    if (task.blocks.size() == 1) {
        Vec held[Rows];
        TACTUS_UNROLL for (int r = 0; r < Rows; ++r) held[r] = load(rows[r].state);
        for (; moment.step < steps + moment.lag; moment.advance()) {
            TACTUS_UNROLL for (int r = 0; r < Rows; ++r)
                runStep<lstm, stacked, 1, true>(task, rows + r, moment, held + r);
        }
    }
    for (; moment.step < steps + moment.lag; moment.advance()) {
        TACTUS_KEEP_LOOP
        for (int r = 0; r < Rows; r += together)
            runStep<lstm, stacked, together, false>(task, rows + r, moment, nullptr);
    }
    if (moment.last != 0)
        for (const Row& row : rows) {
            TACTUS_KEEP_LOOP
            for (int unit = 0; unit < task.layers * task.unitsPerLayer; unit += lanes)
                store(load(row.state + moment.last + unit), row.state + unit);
        }
}

template <bool lstm, bool stacked>
HWY_FLATTEN void recur(const void* arguments, const Context& context) noexcept {
    const Recurrence task = *static_cast<const Recurrence*>(arguments);
    const int steps = task.steps.in(context), batch = task.batch.in(context), rows = context.twin ? 2 * batch : batch;
    auto rowAt = [&](int index) {
        Context stream = context;
        stream.memory = index < batch ? context.memory : context.twin;
        const ptrdiff_t b = index < batch ? index : index - batch;
        return Row{
            task.gates.in(stream) + b * task.gates.batchStride, task.signals.in(stream) + b * task.signals.batchStride,
            task.output.in(stream) + b * task.output.batchStride, task.state.in(stream) + b * task.state.rowStride};
    };
    int index = 0;
    for (; index + 2 <= rows; index += 2)
        runRows<lstm, stacked, 2>(task, {rowAt(index), rowAt(index + 1)}, steps);
    if (index < rows)
        runRows<lstm, stacked, 1>(task, {rowAt(index)}, steps);
}

template <bool lstm, bool stacked>
RecurrenceLayout layoutOf() {
    return {&recur<lstm, stacked>, lanes, sumCount<lstm, stacked>};
}

} // namespace

RecurrenceLayout cellLayout(bool lstm, bool stacked) {
    if (lstm)
        return stacked ? layoutOf<true, true>() : layoutOf<true, false>();
    return stacked ? layoutOf<false, true>() : layoutOf<false, false>();
}

} // namespace tactus::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tactus::kernels {

RecurrenceLayout recurrenceLayout(InstructionSet set, bool lstm, bool stacked) {
    return TACTUS_FOR(set, cellLayout)(lstm, stacked);
}

} // namespace tactus::kernels
#endif
