// Some sums of a Product, in registers. Compiled once for each instruction set.
#if defined(TACTUS_KERNELS_PRODUCT_SUMS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TACTUS_KERNELS_PRODUCT_SUMS_INL_H
#undef TACTUS_KERNELS_PRODUCT_SUMS_INL_H
#else
#define TACTUS_KERNELS_PRODUCT_SUMS_INL_H
#endif

#include "kernels/Product.h"
#include "kernels/Simd-inl.h"

#include <hwy/cache_control.h>

HWY_BEFORE_NAMESPACE();
namespace tactus::kernels::HWY_NAMESPACE {

inline constexpr int mostVectors = 4;
/// A tile may take the compiler's spare register too, if its multiply-adds are fused and their order is pinned.
inline constexpr int mostTileRegisters = tileRegisters + (HWY_ARCH_X86 && HWY_NATIVE_FMA ? 1 : 0);

#define TACTUS_EACH_SUM TACTUS_UNROLL for (int r = 0; r < Rows; ++r) TACTUS_UNROLL for (int v = 0; v < Vectors; ++v)

template <Lanes mode, int Rows, int Vectors>
struct Sums {
    static constexpr bool positionsInLanes = mode == Lanes::Positions;

    Vec values[Rows][Vectors];

    HWY_INLINE Sums() {} // GCC compiles a default one for the wrong instruction set

    HWY_INLINE void start(const float* biases) { TACTUS_EACH_SUM values[r][v] = ofChannel(biases, r, v); }

    HWY_INLINE void accumulate(std::span<const Term> terms, const Context& context, ptrdiff_t position,
                               const float* weights, ptrdiff_t weightStride) {
        Vec others[Rows][Vectors];
        TACTUS_EACH_SUM others[r][v] = splat(0);
        for (const Term& term : terms) {
            const ptrdiff_t rowStride = positionsInLanes ? 1 : term.input.rowStride;
            const float* base = term.input.in(context) + position * rowStride;
            const int32_t *offset = term.offsets, *end = offset + term.count;
            const auto addNext = [&](Vec(&to)[Rows][Vectors]) TACTUS_INLINE_LAMBDA {
                addInput(to, base + *offset++, rowStride, weights);
                weights += weightStride;
            };
            if (inPairs && term.count % 2 == 1)
                addNext(values);
            if (inPairs && term.count == 1)
                continue;
            TACTUS_KEEP_LOOP
            do {
                if constexpr (inPairs)
                    addNext(others);
                addNext(values);
            } while (offset != end);
        }
        if constexpr (inPairs) {
            TACTUS_EACH_SUM values[r][v] += others[r][v];
        }
    }

    template <Keep keep = Keep::Cheaply>
    HWY_INLINE void activate(Activation activation, const float* slopes) {
        if (activation == Activation::None)
            return;
        if (activation == Activation::PRelu) {
            TACTUS_EACH_SUM values[r][v] = prelu(values[r][v], ofChannel(slopes, r, v));
        } else if (activation == Activation::Tanh) {
            TACTUS_EACH_SUM values[r][v] = tanh<keep>(values[r][v]);
        } else {
            const auto timesInput = hn::FirstN(Tag(), activation == Activation::Silu ? lanes : 0);
            TACTUS_EACH_SUM values[r][v] = gate(values[r][v]) * hn::IfThenElse(timesInput, values[r][v], splat(1));
        }
    }

    HWY_INLINE void read(const float* from, ptrdiff_t rowStride) {
        TACTUS_EACH_SUM values[r][v] = load(from + r * rowStride + v * lanes);
    }

    template <bool multiply>
    HWY_INLINE void combine(const float* from, ptrdiff_t rowStride) {
        TACTUS_EACH_SUM {
            const Vec other = load(from + r * rowStride + v * lanes);
            values[r][v] = multiply ? values[r][v] * other : values[r][v] + other;
        }
    }

    /// `lastLanes` is how many lanes of each row's last vector are stored.
    HWY_INLINE void write(float* to, ptrdiff_t rowStride, int lastLanes = lanes) const {
        if (lastLanes >= lanes) {
            TACTUS_EACH_SUM store(values[r][v], to + r * rowStride + v * lanes);
        } else {
            TACTUS_EACH_SUM store(values[r][v], to + r * rowStride + v * lanes, v + 1 < Vectors ? lanes : lastLanes);
        }
    }

private:
    /// A low tile has too few sums to hide their latency, so it makes each in two parts, whatever its width.
    static constexpr bool inPairs = positionsInLanes && (2 * Rows + 1) * mostVectors <= tileRegisters;
    static constexpr bool fillsRegisters = (Rows + 1) * Vectors > tileRegisters;
    /// A lone position uses each weight once, so it is bound by fetching them. On AVX2 it gains from asking early.
    static constexpr int prefetchedFloats = mode == Lanes::Channels && Rows == 1 && lanes == 8 ? 256 : 0;

    static HWY_INLINE Vec ofChannel(const float* each, int r, int v) {
        return positionsInLanes ? splat(each[r]) : load(each + v * lanes);
    }

    static HWY_INLINE void addInput(Vec (&to)[Rows][Vectors], const float* input, ptrdiff_t rowStride,
                                    const float* weights) {
        if constexpr (prefetchedFloats > 0) {
            TACTUS_UNROLL for (int i = 0; i < Vectors * lanes; i += 2 * lanes)
                hwy::Prefetch(weights + prefetchedFloats + i);
        }
        Vec shared[Vectors];
        TACTUS_UNROLL for (int v = 0; v < Vectors; ++v) shared[v] =
            load((positionsInLanes ? input : weights) + v * lanes);
        TACTUS_UNROLL for (int r = 0; r < Rows; ++r) {
            const float* own = positionsInLanes ? weights + r : input + r * rowStride;
            const Vec broadcast = splat(*own);
            TACTUS_UNROLL for (int v = 0; v < Vectors; ++v) to[r][v] =
                hn::MulAdd(mode == Lanes::Depthwise ? load(own + v * lanes) : broadcast, shared[v], to[r][v]);
            if constexpr (fillsRegisters) {
                TACTUS_UNROLL for (int v = 0; v < Vectors; ++v) to[r][v] = pinned(to[r][v]);
            }
        }
    }
};

#undef TACTUS_EACH_SUM

/// Covers the positions from `position` on with tiles of `Vectors` vectors, then with narrower ones. `runTile` gets the
/// count of vectors as a constant, and the first position.
template <int Vectors, class RunTile>
HWY_INLINE void coverLanes(int position, int end, RunTile runTile) {
    // Four vectors are better done as two and two than as three and one.
    auto suits = [](int left) { return left > (Vectors - 1) * lanes && (Vectors != 3 || (left - 1) / lanes != 3); };
    for (; suits(end - position); position += Vectors * lanes)
        runTile(std::integral_constant<int, Vectors>(), position);
    if constexpr (Vectors > 1)
        if (position < end)
            coverLanes<Vectors - 1>(position, end, runTile);
}

} // namespace tactus::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
