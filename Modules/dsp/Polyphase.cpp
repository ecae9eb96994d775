#include "dsp/Polyphase.h"
#include "kernels/Dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dsp/Polyphase.cpp"
#include <hwy/foreach_target.h> // NOLINT(bugprone-suspicious-include)

#include "kernels/Simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tactus::dsp::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::CappedTag<float, Polyphase::tapGroup>;
constexpr int lanes = static_cast<int>(hn::MaxLanes(Tag()));

HWY_INLINE float dot(const float* a, const float* b, int taps) {
    const auto at = [](const float* from) HWY_ATTR { return hn::LoadU(Tag(), from); };
    auto sum = at(a) * at(b);
    TACTUS_UNROLL for (int i = lanes; i < Polyphase::leastTaps; i += lanes) sum = hn::MulAdd(at(a + i), at(b + i), sum);
    TACTUS_KEEP_LOOP
    for (int i = Polyphase::leastTaps; i < taps; i += lanes)
        sum = hn::MulAdd(at(a + i), at(b + i), sum);
    return hn::GetLane(hn::SumOfLanes(Tag(), sum));
}

template <bool interpolates>
HWY_INLINE void convert(const Polyphase& filter, const float* input, Polyphase::Position& position, float* output,
                        int count) {
    const int phases = filter.phases, rows = filter.rows, taps = filter.taps;
    const int whole = filter.step / phases, part = filter.step % phases;
    const float* table = filter.table.data();
    int64_t first = position.first, phase = position.phase;
    for (int i = 0; i < count; ++i) {
        if constexpr (interpolates) {
            const float* row = table + phase * rows / phases * taps;
            const float below = dot(input + first, row, taps), above = dot(input + first, row + taps, taps);
            const float between = static_cast<float>(phase * rows % phases) / static_cast<float>(phases);
            output[i] = below + (above - below) * between;
        } else {
            output[i] = dot(input + first, table + phase * taps, taps);
        }
        const bool carry = phase >= phases - part;
        first += whole + (carry ? 1 : 0);
        phase += carry ? part - phases : part;
    }
    position = {static_cast<int>(first), static_cast<int>(phase)};
}

} // namespace

void resample(const Polyphase& filter, const float* input, Polyphase::Position& position, float* output,
              int count) noexcept {
    if (filter.rows == filter.phases)
        convert<false>(filter, input, position, output, count);
    else
        convert<true>(filter, input, position, output, count);
}

} // namespace tactus::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tactus::dsp {

Polyphase::Kernel Polyphase::kernelFor(kernels::InstructionSet set) {
    return TACTUS_FOR(set, resample);
}

} // namespace tactus::dsp
#endif
