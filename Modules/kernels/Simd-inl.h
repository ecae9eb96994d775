// The vector type and the helpers that the kernels share. Compiled once for each instruction set.
#if defined(TACTUS_KERNELS_SIMD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TACTUS_KERNELS_SIMD_INL_H
#undef TACTUS_KERNELS_SIMD_INL_H
#else
#define TACTUS_KERNELS_SIMD_INL_H
#endif

#include <hwy/highway.h>

#include <array>

// Register tiles stay in registers only if every loop over them is unrolled. Under AddressSanitizer that takes minutes
// to compile, and checks nothing more.
#ifndef TACTUS_UNROLL
#if HWY_IS_ASAN
#define TACTUS_UNROLL
#define TACTUS_KEEP_LOOP
#elif defined(__clang__)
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
inline constexpr bool roomy = tileRegisters > 16;

HWY_INLINE Vec splat(float value) {
    return hn::Set(Tag(), value);
}

HWY_INLINE Vec load(const float* from) {
    return hn::LoadU(Tag(), from);
}

HWY_INLINE void store(Vec value, float* to) {
    hn::StoreU(value, Tag(), to);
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
HWY_INLINE T* pinned(T* pointer) {
#if defined(__GNUC__) && HWY_ARCH_X86
    asm volatile("" : "+r"(pointer));
#endif
    return pointer;
}

/// Stores the first `count` lanes, or all of them if `count` is more.
HWY_INLINE void store(Vec value, float* to, int count) {
    if (HWY_LIKELY(count >= lanes))
        store(value, to);
    else if constexpr (lanes == 16)
        hn::BlendedStore(value, hn::FirstN(Tag(), count), Tag(), to);
    else // AVX2's masked store is microcoded on AMD, and Clang makes one of a blend that is not pinned.
        store(pinned(hn::IfThenElse(hn::FirstN(Tag(), count), value, load(to))), to);
}

/// How a function's constants are kept. Registers are for a loop that has nothing else to hold in them.
enum class Keep { Cheaply, InRegisters };

/// Where registers are few and an instruction cannot broadcast, a constant is best read as an operand in memory.
/// Compilers would rather spend an instruction and a register on it, so its address is hidden from them.
template <const auto& values, Keep keep = Keep::Cheaply>
class Constants {
public:
    HWY_INLINE Constants() : first(inMemory ? pinned(vectors.data()) : nullptr) {}
    HWY_INLINE Vec operator[](int index) const { return inMemory ? load(first + index * lanes) : splat(values[index]); }

private:
    static constexpr bool inMemory = keep == Keep::Cheaply && HWY_ARCH_X86 && lanes < 16;
    alignas(Vec) static constexpr auto vectors = [] {
        std::array<float, std::size(values) * lanes> all{};
        for (size_t i = 0; i < all.size(); ++i)
            all[i] = values[i / lanes];
        return all;
    }();
    const float* first;
};

/// These keep a NaN in `x`. The x86 instructions do so for their second operand; NEON's drop it.
HWY_INLINE Vec atMost(Vec x, Vec limit) {
    return HWY_ARCH_X86 ? hn::Min(limit, x) : hn::IfThenElse(limit < x, limit, x);
}

HWY_INLINE Vec atLeast(Vec x, Vec limit) {
    return HWY_ARCH_X86 ? hn::Max(limit, x) : hn::IfThenElse(limit > x, limit, x);
}

inline constexpr float tanhLimits[] = {-9, 9};
inline constexpr float tanhAbove[] = {74880128.0f, 10019729.0f, 261750.109f, 1543.21167f};
inline constexpr float tanhBelow[] = {74880128.0f, 34979760.0f, 1937671.62f, 24602.8848f, 58.2310219f};

/// Up to 9, tanh is the minimax ratio of degrees 9 and 8, with a relative error of 3e-8 before rounding; beyond that
/// it is ±1. NaN stays NaN.
template <Keep keep = Keep::Cheaply>
HWY_INLINE Vec tanh(Vec x) {
    const Constants<tanhLimits, keep> limits;
    const Constants<tanhAbove, keep> p;
    const Constants<tanhBelow, keep> q;
    x = atLeast(atMost(x, limits[1]), limits[0]);
    const Vec u = x * x;
    const Vec above = hn::MulAdd(hn::MulAdd(hn::MulAdd(u + p[3], u, p[2]), u, p[1]), u, p[0]);
    const Vec below = hn::MulAdd(hn::MulAdd(hn::MulAdd(hn::MulAdd(u, q[4], q[3]), u, q[2]), u, q[1]), u, q[0]);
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
