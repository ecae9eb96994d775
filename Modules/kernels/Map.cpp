#include "kernels/Map.h"

#include "kernels/Dispatch.h"

#include <limits>
#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/Map.cpp"
#include <hwy/foreach_target.h> // NOLINT(bugprone-suspicious-include)

#include "kernels/Simd-inl.h"

#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace tactus::kernels::HWY_NAMESPACE {
namespace {

constexpr float infinity = std::numeric_limits<float>::infinity();
constexpr float notANumber = std::numeric_limits<float>::quiet_NaN();

HWY_INLINE Vec truth(hn::Mask<Tag> mask) {
    return hn::IfThenElseZero(mask, splat(1));
}

// Highway's exponential and logarithm hold on a stated range only; these hold on all of it.
HWY_INLINE Vec exponential(Vec x) {
    return hn::IfThenElse(hn::IsNaN(x), x, hn::Exp(Tag(), hn::Min(x, splat(104))));
}

HWY_INLINE Vec logarithm(Vec x) {
    const Vec outside =
        hn::IfThenElse(x == splat(0), splat(-infinity), hn::IfThenElse(x < splat(0), splat(notANumber), x));
    return hn::IfThenElse(hn::And(x > splat(0), x < splat(infinity)), hn::Log(Tag(), x), outside);
}

/// Abramowitz and Stegun's 7.1.26 (absolute error 1.5e-7), and the power series near zero, where that is too coarse.
HWY_INLINE Vec errorFunction(Vec x) {
    const Vec size = hn::Abs(x), square = x * x;
    const Vec t = splat(1) / hn::MulAdd(size, splat(0.3275911f), splat(1));
    Vec tail = splat(1.061405429f), series = splat(-1.0f / 42);
    for (const float coefficient : {-1.453152027f, 1.421413741f, -0.284496736f, 0.254829592f})
        tail = hn::MulAdd(tail, t, splat(coefficient));
    for (const float coefficient : {0.1f, -1.0f / 3, 1.0f})
        series = hn::MulAdd(series, square, splat(coefficient));
    return hn::IfThenElse(size < splat(0.25f), series * x * splat(2 * std::numbers::inv_sqrtpi_v<float>),
                          hn::CopySign(hn::NegMulAdd(tail * t, exponential(hn::Neg(square)), splat(1)), x));
}

template <Function function>
HWY_INLINE Vec apply(Vec a, Vec b, Vec c) {
    switch (function) { // clang-format off
    case Function::NonZero: return truth(hn::Not(a == splat(0)));
    case Function::Abs: return hn::Abs(a);
    case Function::Floor: return hn::Floor(a);
    case Function::Ceil: return hn::Ceil(a);
    case Function::Round: return hn::Round(a);
    case Function::Sqrt: return hn::Sqrt(a);
    case Function::Exp: return exponential(a);
    case Function::Log: return logarithm(a);
    case Function::Sin: return hn::Sin(Tag(), a);
    case Function::Cos: return hn::Cos(Tag(), a);
    case Function::Atan: return hn::Atan(Tag(), a);
    case Function::Tanh: return tanh(a);
    case Function::Sigmoid: return splat(1) / (splat(1) + exponential(hn::Neg(a)));
    case Function::Silu: return a * gate(a);
    case Function::Softplus: return hn::Max(splat(0), a) + hn::Log1p(Tag(), exponential(hn::Neg(hn::Abs(a))));
    case Function::Erf: return errorFunction(a);
    case Function::Add: return a + b;
    case Function::Sub: return a - b;
    case Function::Mul: return a * b;
    case Function::Div: return a / b;
    case Function::FractionalPow: return exponential(b * logarithm(a));
    case Function::Min: return atMost(a, b);
    case Function::Max: return atLeast(a, b);
    case Function::PRelu: return prelu(a, b);
    case Function::Equal: return truth(a == b);
    case Function::Less: return truth(a < b);
    case Function::LessOrEqual: return truth(a <= b);
    case Function::Select: return hn::IfThenElse(a == splat(0), c, b);
    case Function::MulAdd: return hn::MulAdd(a, b, c);
    default: return a;
    } // clang-format on
}

/// Bit i of `repeated` says that input i has one value for a whole row.
template <Function function, int arity, int repeated>
HWY_INLINE void mapRows(const Map& map, const Context& context) {
    const int rows = map.rows.in(context), count = map.lanes.in(context);
    float* output = map.output.in(context);
    const float* inputs[arity];
    TACTUS_UNROLL for (int i = 0; i < arity; ++i) inputs[i] = map.inputs[i].in(context);

    for (int row = 0; row < rows; ++row, output += map.output.rowStride) {
        Vec values[3] = {splat(0), splat(0), splat(0)};
        TACTUS_UNROLL for (int i = 0; i < arity; ++i) if (repeated >> i & 1) values[i] = splat(*inputs[i]);
        TACTUS_KEEP_LOOP
        for (int lane = 0; lane < count; lane += lanes) {
            TACTUS_UNROLL for (int i = 0; i < arity; ++i) if (!(repeated >> i & 1)) values[i] = load(inputs[i] + lane);
            store(apply<function>(values[0], values[1], values[2]), output + lane, count - lane);
        }
        TACTUS_UNROLL for (int i = 0; i < arity; ++i) inputs[i] += map.inputs[i].rowStride;
    }
}

template <Function function, int arity, int known = 0, int repeated = 0>
HWY_INLINE void mapByStrides(const Map& map, const Context& context) {
    if constexpr (known == arity)
        mapRows<function, arity, repeated>(map, context);
    else if (map.inputs[known].laneStride == 0)
        mapByStrides<function, arity, known + 1, repeated | 1 << known>(map, context);
    else
        mapByStrides<function, arity, known + 1, repeated>(map, context);
}

template <Function function>
HWY_FLATTEN void mapVectors(const void* arguments, const Context& context) noexcept {
    constexpr int arity = function >= Function::Select ? 3 : function >= Function::Add ? 2 : 1;
    const Map map = *static_cast<const Map*>(arguments);
    mapByStrides<function, arity>(map, context);
}

template <Function... functions>
Kernel among(Function wanted) {
    Kernel found = nullptr;
    static_cast<void>(((found = wanted == functions ? &mapVectors<functions> : found), ...));
    return found;
}

} // namespace

Kernel vectorKernel(Function function) {
    using enum Function;
    return among<Identity, NonZero, Abs, Floor, Ceil, Round, Sqrt, Exp, Log, Sin, Cos, Atan, Tanh, Sigmoid, Silu,
                 Softplus, Erf, Add, Sub, Mul, Div, FractionalPow, Min, Max, PRelu, Equal, Less, LessOrEqual, Select,
                 MulAdd>(function);
}

} // namespace tactus::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tactus::kernels {

Kernel mapKernel(InstructionSet set, Function function) {
    return TACTUS_FOR(set, vectorKernel)(function);
}

} // namespace tactus::kernels
#endif
