#include "Benchmarks/Peak.h"

#include "kernels/Dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "Benchmarks/Peak.cpp"
#include <hwy/foreach_target.h> // NOLINT(bugprone-suspicious-include)

#include "kernels/Simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tactus::kernels::HWY_NAMESPACE {

double spin(int64_t rounds) {
    constexpr int chains = 12;
    volatile float opaque = 0.5f;
    const Vec factor = splat(opaque);
    Vec sums[chains];
    for (Vec& sum : sums)
        sum = splat(opaque);
    for (int64_t round = 0; round < rounds; ++round) {
        TACTUS_UNROLL for (int i = 0; i < chains; ++i) sums[i] = hn::MulAdd(sums[i], factor, factor);
    }
    for (const Vec& sum : sums)
        opaque = hn::GetLane(hn::SumOfLanes(Tag(), sum));
    return static_cast<double>(rounds * chains * lanes);
}

} // namespace tactus::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
double tactus::kernels::multiplyAddInRegisters(InstructionSet set, int64_t rounds) {
    return TACTUS_FOR(set, spin)(rounds);
}
#endif
