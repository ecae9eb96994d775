#include "kernels/Dispatch.h"
#include "kernels/Map.h"

#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/Reduce.cpp"
#include <hwy/foreach_target.h> // NOLINT(bugprone-suspicious-include)

#include "kernels/Simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tactus::kernels::HWY_NAMESPACE {
namespace {

template <Function function>
constexpr float neutral = function == Function::Add   ? 0
                          : function == Function::Mul ? 1
                          : function == Function::Min ? std::numeric_limits<float>::infinity()
                                                      : -std::numeric_limits<float>::infinity();

template <Function function, class V>
HWY_INLINE V combine(V a, V b) {
    return function == Function::Add   ? a + b
           : function == Function::Mul ? a * b
           : function == Function::Min ? hn::Min(a, b)
                                       : hn::Max(a, b);
}

template <Function function, class D>
HWY_INLINE float combineLanes(D, hn::Vec<D> value) {
    if constexpr (hn::MaxLanes(D()) == 1) {
        return hn::GetLane(value);
    } else {
        const hn::Half<D> half;
        return combineLanes<function>(half, combine<function>(hn::LowerHalf(half, value), hn::UpperHalf(half, value)));
    }
}

/// Combines `count` (at least 1) vectors in four chains, which hides the latency of each step.
template <Function function>
HWY_INLINE Vec combineVectors(const float* from, int count, ptrdiff_t stride) {
    Vec result = load(from);
    int i = 1;
    if (count >= 8) {
        Vec chains[4] = {result, load(from + stride), load(from + 2 * stride), load(from + 3 * stride)};
        for (i = 4; i + 4 <= count; i += 4) {
            TACTUS_UNROLL for (int j = 0; j < 4; ++j) chains[j] =
                combine<function>(chains[j], load(from + (i + j) * stride));
        }
        result = combine<function>(combine<function>(chains[0], chains[1]), combine<function>(chains[2], chains[3]));
    }
    TACTUS_KEEP_LOOP
    for (; i < count; ++i)
        result = combine<function>(result, load(from + i * stride));
    return result;
}

template <Function function, bool alongLanes>
void reduce(const void* arguments, const Context& context) noexcept {
    const Reduce task = *static_cast<const Reduce*>(arguments);
    const int rows = task.rows.in(context), count = task.lanes.in(context);
    const float* input = task.input.in(context);
    float* output = task.output.in(context);
    for (int row = 0; row < rows; ++row, input += task.input.rowStride, output += task.output.rowStride) {
        if constexpr (alongLanes) {
            const int whole = (task.count - 1) / lanes;
            Vec result = hn::IfThenElse(hn::FirstN(Tag(), task.count - whole * lanes), load(input + whole * lanes),
                                        splat(neutral<function>));
            if (whole > 0)
                result = combine<function>(result, combineVectors<function>(input, whole, lanes));
            *output = combineLanes<function>(Tag(), result) * task.scale;
        } else {
            for (int lane = 0; lane < count; lane += lanes)
                store(combineVectors<function>(input + lane, task.count, task.stride) * splat(task.scale),
                      output + lane, count - lane);
        }
    }
}

template <bool alongLanes>
Kernel reduceBy(Function function) {
    return function == Function::Add   ? &reduce<Function::Add, alongLanes>
           : function == Function::Mul ? &reduce<Function::Mul, alongLanes>
           : function == Function::Min ? &reduce<Function::Min, alongLanes>
                                       : &reduce<Function::Max, alongLanes>;
}

} // namespace

Kernel reduction(Function function, bool alongLanes) {
    return alongLanes ? reduceBy<true>(function) : reduceBy<false>(function);
}

} // namespace tactus::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tactus::kernels {

Kernel reduceKernel(InstructionSet set, Function function, bool alongLanes) {
    return TACTUS_FOR(set, reduction)(function, alongLanes);
}

} // namespace tactus::kernels
#endif
