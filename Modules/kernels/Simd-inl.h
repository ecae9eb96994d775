// The vector type and the helpers that the kernels share. Compiled once for each instruction set.
#if defined(TACTUS_KERNELS_SIMD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TACTUS_KERNELS_SIMD_INL_H
#undef TACTUS_KERNELS_SIMD_INL_H
#else
#define TACTUS_KERNELS_SIMD_INL_H
#endif

#include <hwy/highway.h>

// Register tiles stay in registers only if every loop over them is unrolled.
#ifndef TACTUS_UNROLL
#if defined(__clang__)
#define TACTUS_UNROLL _Pragma("clang loop unroll(full)")
#define TACTUS_KEEP_LOOP _Pragma("clang loop unroll(disable) vectorize(disable)")
#elif defined(__GNUC__)
#define TACTUS_UNROLL _Pragma("GCC unroll 32")
#define TACTUS_KEEP_LOOP
#else
#define TACTUS_UNROLL
#define TACTUS_KEEP_LOOP
#endif
#endif

HWY_BEFORE_NAMESPACE();
namespace tactus::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::ScalableTag<float>;
using Vec = hn::Vec<Tag>;

inline constexpr int lanes = static_cast<int>(hn::MaxLanes(Tag()));
/// The registers that a tile may fill with sums, leaving room for its operands.
inline constexpr int accumulators = HWY_ARCH_X86 && lanes < 16 ? 12 : 24;

HWY_INLINE Vec splat(float value) {
    return hn::Set(Tag(), value);
}

HWY_INLINE Vec load(const float* from) {
    return hn::LoadU(Tag(), from);
}

HWY_INLINE void store(Vec value, float* to) {
    hn::StoreU(value, Tag(), to);
}

/// Stores the first `count` lanes, or all of them if `count` is more.
HWY_INLINE void store(Vec value, float* to, int count) {
    if (HWY_LIKELY(count >= lanes))
        store(value, to);
    else if constexpr (lanes == 16)
        hn::BlendedStore(value, hn::FirstN(Tag(), count), Tag(), to);
    else // AVX2's masked store is microcoded on AMD.
        store(hn::IfThenElse(hn::FirstN(Tag(), count), value, load(to)), to);
}

/// scale * tanh(x), as x times a ratio of quartics in x², fitted for the least greatest relative error (1e-8
/// before rounding) up to 8.3, where tanh is within 1.3e-7 of 1. NaN stays NaN. `soonest` spends three more
/// operations on a shorter chain of them, for recurrences.
template <bool soonest = false>
HWY_INLINE Vec tanh(Vec x, Vec scale = splat(1)) {
    constexpr float limit = 8.3f;
    constexpr float p[] = {68267651.0f, 9165525.62f, 242293.341f, 1468.33284f, 1};
    constexpr float q[] = {68267651.0f, 31921403.7f, 1780416.53f, 23033.1509f, 56.6286647f};
    const Vec clamped = hn::Max(splat(-limit), hn::Min(splat(limit), x));
    const Vec u = soonest ? hn::Min(splat(limit * limit), x * x) : clamped * clamped;
    Vec above = u + splat(p[3]), below = hn::MulAdd(u, splat(q[4]), splat(q[3]));
    if constexpr (soonest) {
        const Vec uu = u * u, factor = clamped * scale;
        above = hn::MulAdd(hn::MulAdd(above, u, splat(p[2])), uu * factor,
                           hn::MulAdd(u, splat(p[1]), splat(p[0])) * factor);
        return above / hn::MulAdd(hn::MulAdd(below, u, splat(q[2])), uu, hn::MulAdd(u, splat(q[1]), splat(q[0])));
    } else {
        TACTUS_UNROLL for (int power = 2; power >= 0; --power) {
            above = hn::MulAdd(above, u, splat(p[power]));
            below = hn::MulAdd(below, u, splat(q[power]));
        }
        return above * (clamped * scale) / below;
    }
}

/// The sigmoid to an absolute error of 2e-7: right for a gate, but not for a logarithm of one.
HWY_INLINE Vec gate(Vec x) {
    const Vec half = splat(0.5f);
    return hn::MulAdd(tanh(x * half), half, half);
}

HWY_INLINE Vec prelu(Vec x, Vec slope) {
    return hn::IfThenElse(x < hn::Zero(Tag()), x * slope, x);
}

} // namespace tactus::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
