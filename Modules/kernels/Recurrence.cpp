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

template <bool lstm, bool stacked, int Rows>
class Stepper {
public:
    static constexpr int sumCount = lstm || stacked ? 4 : 3;

    static HWY_INLINE void run(const Recurrence& task, const Row (&rows)[Rows], int steps) {
        const int lag = stacked ? task.layers - 1 : 0, units = task.layers * task.unitsPerLayer;
        ptrdiff_t last = 0, next = 2 * task.stateStride;
        for (int step = 0; step < steps + lag; ++step, std::swap(last, next)) {
            int unit = 0;
            for (const Recurrence::Block& block : task.blocks) {
                Stepper stepper;
                stepper.start(task, rows, block, stacked ? std::min(step, steps - 1) : step, unit);
                if (block.paired)
                    stepper.accumulatePairs(rows, block, last);
                else
                    accumulate<sumCount>(stepper.sums, rows, block, last);
                TACTUS_UNROLL for (int r = 0; r < Rows; ++r) {
                    float* state = rows[r].state + unit;
                    Vec h = load(state + last), c = load(state + task.stateStride);
                    stepper.update(r, h, c);
                    if (stacked && HWY_UNLIKELY(step < lag || step >= steps)) {
                        const auto moves = movingUnits(task, step, steps, unit);
                        h = hn::IfThenElse(moves, h, load(state + last));
                        c = hn::IfThenElse(moves, c, load(state + task.stateStride));
                    }
                    store(h, state + next);
                    if (lstm)
                        store(c, state + task.stateStride);
                    if (step >= lag)
                        store(h, rows[r].output + ptrdiff_t{step - lag} * task.output.rowStride + unit, units - unit);
                }
                unit += lanes;
            }
        }
        if (last != 0)
            for (const Row& row : rows)
                for (int unit = 0; unit < units; unit += lanes)
                    store(load(row.state + last + unit), row.state + unit);
    }

private:
    /// Each sum is kept in this many parts, so that its multiply-adds need not wait for each other.
    static constexpr int chains = accumulators >= 24 ? 2 : 1;
    using Sums = Vec[Rows][4][chains];

    /// Layer l works on step `step - l`, and stands still while there is no such step.
    static HWY_INLINE hn::Mask<Tag> movingUnits(const Recurrence& task, int step, int steps, int unit) {
        const int first = (step - steps + 1) * task.unitsPerLayer - unit, end = (step + 1) * task.unitsPerLayer - unit;
        return hn::AndNot(hn::FirstN(Tag(), std::clamp(first, 0, lanes)), hn::FirstN(Tag(), std::clamp(end, 0, lanes)));
    }

    HWY_INLINE void start(const Recurrence& task, const Row (&rows)[Rows], const Recurrence::Block& block,
                          ptrdiff_t step, int unit) {
        const auto inFirstLayer = hn::FirstN(Tag(), std::clamp(task.unitsPerLayer - unit, 0, lanes));
        const ptrdiff_t first = step * task.gates.rowStride + (unit < task.unitsPerLayer ? unit : 0);
        TACTUS_UNROLL for (int r = 0; r < Rows; ++r) TACTUS_UNROLL for (int s = 0; s < 4; ++s) {
            Vec sum = load(block.startWeights + s * lanes);
            if (lstm || s != 2) {
                const int gateIndex = lstm ? s : std::min(s, 2);
                const Vec input =
                    hn::IfThenElseZero(inFirstLayer, load(rows[r].gates + first + gateIndex * task.unitsPerLayer));
                sum = hn::MulAdd(input, splat(gateIndex == 2 ? 1.0f : 0.5f), sum);
            }
            TACTUS_UNROLL for (int chain = 0; chain < chains; ++chain) sums[r][s][chain] = chain == 0 ? sum : splat(0);
        }
        const float* weights = block.startWeights;
        TACTUS_KEEP_LOOP
        for (ptrdiff_t i = 0; i < task.signalCount; ++i)
            addInput<4>(sums, rows, &Row::signals, step * task.signals.rowStride + i * task.signalStride,
                        weights += 4 * lanes, 0);
    }

    template <int Count, class Pointer>
    static HWY_INLINE void addInput(Sums& to, const Row (&rows)[Rows], Pointer Row::* from, ptrdiff_t input,
                                    const float* weights, int chain) {
        TACTUS_UNROLL for (int s = 0; s < Count; ++s) {
            const Vec weight = load(weights + s * lanes);
            TACTUS_UNROLL for (int r = 0; r < Rows; ++r) to[r][s][chain] =
                hn::MulAdd(splat((rows[r].*from)[input]), weight, to[r][s][chain]);
        }
    }

    template <int Count>
    static HWY_INLINE void accumulate(Sums& to, const Row (&rows)[Rows], const Recurrence::Block& block,
                                      ptrdiff_t last) {
        constexpr ptrdiff_t weightStride = Count * lanes;
        const float* weights = block.weights;
        ptrdiff_t input = last + block.firstInput;
        const ptrdiff_t end = last + block.endInput;
        TACTUS_KEEP_LOOP
        for (; input + 4 <= end; input += 4, weights += 4 * weightStride) {
            TACTUS_UNROLL for (int i = 0; i < 4; ++i)
                addInput<Count>(to, rows, &Row::state, input + i, weights + i * weightStride, i % chains);
        }
        TACTUS_KEEP_LOOP
        for (; input < end; ++input, weights += weightStride)
            addInput<Count>(to, rows, &Row::state, input, weights, 0);
    }

    HWY_INLINE void accumulatePairs(const Row (&rows)[Rows], const Recurrence::Block& block, ptrdiff_t last) {
        Sums pairs;
        TACTUS_UNROLL for (int r = 0; r < Rows; ++r) TACTUS_UNROLL for (int s = 0; s < 2; ++s)
            TACTUS_UNROLL for (int chain = 0; chain < chains; ++chain) pairs[r][s][chain] = splat(0);
        accumulate<2>(pairs, rows, block, last);
        TACTUS_UNROLL for (int r = 0; r < Rows; ++r) TACTUS_UNROLL for (int s = 0; s < 2; ++s) {
            const Vec pair = chains == 1 ? pairs[r][s][0] : pairs[r][s][0] + pairs[r][s][chains - 1];
            sums[r][2 * s][0] += pair;
            sums[r][2 * s + 1][0] += hn::ConcatUpperUpper(Tag(), pair, pair);
        }
    }

    HWY_INLINE Vec total(int r, int s) const {
        return chains == 1 || s >= sumCount ? sums[r][s][0] : sums[r][s][0] + sums[r][s][chains - 1];
    }

    /// A sigmoid is (1 + tanh(x / 2)) / 2. Each factor that is ready early goes into a tanh's scale.
    HWY_INLINE void update(int r, Vec& h, Vec& c) const {

        const Vec half = splat(0.5f);
        if constexpr (lstm) {
            const Vec halfCandidate = tanh(total(r, 2), half), input = tanh(total(r, 0));
            const Vec kept = hn::MulAdd(c, half, tanh(total(r, 1), c * half));
            c = hn::MulAdd(input, halfCandidate, halfCandidate) + kept;
            h = tanh(c, hn::MulAdd(tanh(total(r, 3)), half, half));
        } else {
            const Vec halfHidden = total(r, 2) * half;
            const Vec candidate = tanh(total(r, 1), halfHidden) + (total(r, 3) + halfHidden);
            const Vec leaning = tanh(total(r, 0), half);
            h = hn::MulAdd(h, half + leaning, tanh(candidate, half - leaning));
        }
    }

    Sums sums;
};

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
        Stepper<lstm, stacked, 2>::run(task, {rowAt(index), rowAt(index + 1)}, steps);
    if (index < rows)
        Stepper<lstm, stacked, 1>::run(task, {rowAt(index)}, steps);
}

template <bool lstm, bool stacked>
RecurrenceLayout layoutOf() {
    return {&recur<lstm, stacked>, lanes, Stepper<lstm, stacked, 1>::sumCount};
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
