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

/// b and c of u² + b u + c, for the two factors above and the two below; then the limits of x, and the slope.
inline constexpr float tanhFactors[] = {1365.40942f,   13381.7061f,   177.802155f,  5595.70703f,
                                        328.533386f,   804.539246f,   93.9713516f,  1598.32385f,
                                        tanhLimits[0], tanhLimits[1], 0.0171729755f};

/// How much other work a function shares the core with. With more, fewer instructions beat a shorter chain.
enum class Company { None, Some, Much };

/// The ratio of `tanh`, in quadratic factors.
template <Company company>
HWY_INLINE Tanh factoredTanh(Vec x) {
    constexpr int leastAt = 8, mostAt = 9, slopeAt = 10;
    constexpr float limit = tanhFactors[mostAt], slope = tanhFactors[slopeAt];
    const Constants<tanhFactors> factors;
    const auto clamped = [&]() TACTUS_INLINE_LAMBDA { return atLeast(atMost(x, factors[mostAt]), factors[leastAt]); };
    if constexpr (company == Company::Much)
        x = clamped();
    const Vec u = x * x;
    const auto quadratic = [&](int i) TACTUS_INLINE_LAMBDA {
        const Vec b = factors[2 * i];
        return hn::MulAdd(company == Company::None ? hn::MulAdd(x, x, b) : u + b, u, factors[2 * i + 1]);
    };
    const Vec above = quadratic(0) * quadratic(1), below = quadratic(2) * quadratic(3);
    if constexpr (company == Company::Much)
        return {above / below, x * factors[slopeAt]};
    else
        return {hn::IfThenElse(u < splat(limit * limit), above / below, splat(1 / (limit * slope))),
                clamped() * factors[slopeAt]};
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

inline constexpr float quadraticAtZero = 43.0765499f;
/// One table takes one pointer. It has the least and the greatest n, what makes the last bits of n the exponent of
/// 2^n / 4, and the terms of the cubic and of the quadratic from the constant one up.
inline constexpr float logisticTerms[] = {-80,         80,          0x1.8p23f + 125, 4 * quadraticAtZero,
                                          72.2458668f, 12.6843848f, quadraticAtZero, -11.7969292f};

/// 1 / (1 + 2^x), for a finite x. With x = n + r, 4 * 2^r is the minimax ratio of a cubic and a quadratic, right to
/// 3e-8. That error fades near 0 and 1, where a cell's long memory would magnify it.
HWY_INLINE Fraction logistic(Vec x) {
    constexpr int p = 3, q = 6;
    const Constants<logisticTerms> terms;
    const Vec n = hn::Round(x), r = x - n;
    const Vec biased = hn::Min(hn::Max(n, terms[0]), terms[1]) + terms[2];
    const Vec power = hn::BitCast(Tag(), hn::ShiftLeft<23>(hn::BitCast(hn::RebindToSigned<Tag>(), biased)));
    const Vec cubic = hn::MulAdd(r + terms[p + 2], r * r, hn::MulAdd(r, terms[p + 1], terms[p]));
    const Vec quadratic = hn::MulAdd(r + terms[q + 1], r, terms[q]);
    return {quadratic, hn::MulAdd(power, cubic, quadratic)};
}

/// The first half of a step, from the first three sums: an LSTM's new c, or what a GRU's n is the tanh of.
template <bool lstm, bool crowded>
HWY_INLINE Vec innerValue(const Vec (&sums)[4], Vec c) {
    if constexpr (lstm) {
        const Vec share = logistic(sums[0]).value(), kept = logistic(sums[1]).times(c);
        const Tanh input = factoredTanh<crowded ? Company::Much : Company::Some>(sums[2]);
        return hn::MulAdd(input.even * input.odd, share, kept);
    } else {
        return logistic(sums[0]).times(sums[1]) + sums[2];
    }
}

/// The second half: the new h, from the inner value and the last sum.
template <bool lstm, bool crowded>
HWY_INLINE Vec outerValue(Vec inner, Vec sum, Vec h) {
    const Vec share = pinned(logistic(sum).value());
    const Tanh candidate = factoredTanh<crowded ? Company::Much : Company::None>(pinned(inner));
    if constexpr (lstm)
        return candidate.even * (candidate.odd * share);
    return hn::MulAdd(candidate.even, candidate.odd * share, hn::NegMulAdd(h, share, h));
}

} // namespace tactus::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
