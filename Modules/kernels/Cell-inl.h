// What an LSTM or GRU makes of its four sums, arranged for a short chain of dependent operations. Compiled once for
// each instruction set.
#if defined(TACTUS_KERNELS_CELL_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TACTUS_KERNELS_CELL_INL_H
#undef TACTUS_KERNELS_CELL_INL_H
#else
#define TACTUS_KERNELS_CELL_INL_H
#endif

#include "kernels/Simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tactus::kernels::HWY_NAMESPACE {

/// A tanh as `even * odd`. The odd factor is ready long before the even one, so a gate multiplies it for nothing.
struct Tanh {
    Vec even, odd;
};

/// b and c of u² + b u + c, for the two factors above and the two below.
inline constexpr float tanhFactors[] = {1365.40942f, 13381.7061f, 177.802155f, 5595.70703f,
                                        328.533386f, 804.539246f, 93.9713516f, 1598.32385f};

/// The ratio of `tanh`, in quadratic factors. If it runs `alone`, the multipliers have time for the additions too.
template <bool alone>
HWY_INLINE Tanh factoredTanh(Vec x) {
    constexpr float slope = 0.0171729755f, limit = tanhLimits[1];
    const Constants<tanhFactors> factors;
    const Constants<tanhLimits> limits;
    const Vec u = x * x;
    const auto quadratic = [&](int i) TACTUS_INLINE_LAMBDA {
        return hn::MulAdd(alone ? hn::MulAdd(x, x, factors[2 * i]) : u + factors[2 * i], u, factors[2 * i + 1]);
    };
    const Vec above = quadratic(0) * quadratic(1), below = quadratic(2) * quadratic(3);
    return {hn::IfThenElse(u < splat(limit * limit), above / below, splat(1 / (limit * slope))),
            atLeast(atMost(x, limits[1]), limits[0]) * splat(slope)};
}

struct Fraction {
    Vec above, below;

    HWY_INLINE Vec value() const { return above / below; }
    HWY_INLINE Vec times(Vec factor) const { return above * factor / below; }
};

/// An infinite input should saturate a gate, as any huge one does.
HWY_INLINE Vec bounded(Vec x) {
    return atLeast(atMost(x, splat(1e33f)), splat(-1e33f));
}

/// The least and the greatest n, and what makes the last bits of n the exponent of 2^n / 4.
inline constexpr float exponentTerms[] = {-80, 80, 0x1.8p23f + 125};
inline constexpr float powerBelow[] = {43.0765499f, -11.7969292f};
inline constexpr float powerAbove[] = {4 * powerBelow[0], 72.2458668f, 12.6843848f};

/// 1 / (1 + 2^x), for a finite x. With x = n + r, 4 * 2^r is the minimax ratio of a cubic and a quadratic, right to
/// 3e-8. That error fades near 0 and 1, where a cell's long memory would magnify it.
HWY_INLINE Fraction logistic(Vec x) {
    const Constants<exponentTerms> terms;
    const Constants<powerAbove> p;
    const Constants<powerBelow> q;
    const Vec n = hn::Round(x), r = x - n;
    const Vec biased = hn::Min(hn::Max(n, terms[0]), terms[1]) + terms[2];
    const Vec power = hn::BitCast(Tag(), hn::ShiftLeft<23>(hn::BitCast(hn::RebindToSigned<Tag>(), biased)));
    const Vec cubic = hn::MulAdd(r + p[2], r * r, hn::MulAdd(r, p[1], p[0]));
    const Vec quadratic = hn::MulAdd(r + q[1], r, q[0]);
    return {quadratic, hn::MulAdd(power, cubic, quadratic)};
}

/// The first half of a step, from the first three sums: an LSTM's new c, or what a GRU's n is the tanh of.
template <bool lstm>
HWY_INLINE Vec innerValue(const Vec (&sums)[4], Vec c) {
    if constexpr (lstm) {
        const Vec share = logistic(sums[0]).value(), kept = logistic(sums[1]).times(c);
        const Tanh input = factoredTanh<false>(sums[2]);
        return hn::MulAdd(input.even * input.odd, share, kept);
    } else {
        return logistic(sums[0]).times(sums[1]) + sums[2];
    }
}

/// The second half: the new h, from the inner value and the last sum.
template <bool lstm>
HWY_INLINE Vec outerValue(Vec inner, Vec sum, Vec h) {
    const Vec share = pinned(logistic(sum).value());
    const Tanh candidate = factoredTanh<true>(pinned(inner));
    if constexpr (lstm)
        return candidate.even * (candidate.odd * share);
    return hn::MulAdd(candidate.even, candidate.odd * share, hn::NegMulAdd(h, share, h));
}

} // namespace tactus::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
