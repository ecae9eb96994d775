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
#if defined(__GNUC__)
#define TACTUS_INLINE_LAMBDA HWY_ATTR __attribute__((always_inline))
#else
#define TACTUS_INLINE_LAMBDA HWY_ATTR
#endif
#endif

HWY_BEFORE_NAMESPACE();
namespace tactus::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::ScalableTag<float>;
using Vec = hn::Vec<Tag>;

inline constexpr int lanes = static_cast<int>(hn::MaxLanes(Tag()));
/// The registers that a tile may fill with sums and shared operands. One more takes each broadcast, and compilers
/// spill unless another is free.
inline constexpr int tileRegisters = (HWY_ARCH_X86 && lanes < 16 ? 16 : 32) - 2;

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

/// The compiler makes pinned values in the order written. The CPU favours older instructions, so this keeps work that
/// can wait behind work that cannot.
HWY_INLINE Vec pinned(Vec value) {
#if defined(__GNUC__) && HWY_ARCH_X86
    asm volatile("" : "+v"(value.raw));
#endif
    return value;
}

template <class T>
HWY_INLINE const T* pinned(const T* pointer) {
#if defined(__GNUC__) && HWY_ARCH_X86
    asm volatile("" : "+r"(pointer));
#endif
    return pointer;
}

/// These keep a NaN in `x`. The x86 instructions do so for their second operand; NEON's drop it.
HWY_INLINE Vec atMost(Vec x, Vec limit) {
    return HWY_ARCH_X86 ? hn::Min(limit, x) : hn::IfThenElse(limit < x, limit, x);
}

HWY_INLINE Vec atLeast(Vec x, Vec limit) {
    return HWY_ARCH_X86 ? hn::Max(limit, x) : hn::IfThenElse(limit > x, limit, x);
}

/// Up to 9, tanh is the minimax ratio of degrees 9 and 8, with a relative error of 3e-8 before rounding; beyond that
/// it is ±1. NaN stays NaN.
HWY_INLINE Vec tanh(Vec x) {
    x = atLeast(atMost(x, splat(9)), splat(-9));
    const Vec u = x * x;
    Vec above = u + splat(1543.21167f), below = hn::MulAdd(u, splat(58.2310219f), splat(24602.8848f));
    above =
        hn::MulAdd(hn::MulAdd(hn::MulAdd(above, u, splat(261750.109f)), u, splat(10019729.0f)), u, splat(74880128.0f));
    below =
        hn::MulAdd(hn::MulAdd(hn::MulAdd(below, u, splat(1937671.62f)), u, splat(34979760.0f)), u, splat(74880128.0f));
    return above * x / below;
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
