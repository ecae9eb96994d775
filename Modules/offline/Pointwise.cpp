// The operators that apply scalar functions. NaN passes through all that have a Float result.
#include "offline/Operators.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace tactus::offline {

using namespace graph;

namespace {

double convert(double value, Type type) {
    if (type == Type::Bool)
        return value != 0;
    if (type == Type::Int)
        return std::isnan(value) ? 0 : std::trunc(value) + 0.0; // adding 0 turns -0 into 0
    return value;
}

double flooredModulo(double a, double b) {
    const double rest = std::fmod(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

/// The result before it is converted to `type`.
double apply(Function function, Type type, double a, double b = 0, double c = 0) {
    using enum Function;
    // clang-format off
    switch (function) {
    case Cast: return a;
    case Abs: return std::abs(a);
    case Sign: return a > 0 ? 1 : a < 0 ? -1 : a;
    case Floor: return std::floor(a);
    case Ceil: return std::ceil(a);
    case Round: return std::nearbyint(a);
    case Sqrt: return std::sqrt(a);
    case Exp: return std::exp(a);
    case Log: return std::log(a);
    case Sin: return std::sin(a);
    case Cos: return std::cos(a);
    case Tan: return std::tan(a);
    case Asin: return std::asin(a);
    case Acos: return std::acos(a);
    case Atan: return std::atan(a);
    case Sinh: return std::sinh(a);
    case Cosh: return std::cosh(a);
    case Asinh: return std::asinh(a);
    case Acosh: return std::acosh(a);
    case Atanh: return std::atanh(a);
    case Tanh: return std::tanh(a);
    case Sigmoid: return 1 / (1 + std::exp(-a));
    case Softplus: return std::max(a, 0.0) + std::log1p(std::exp(-std::abs(a)));
    case Erf: return std::erf(a);
    case Add: return a + b;
    case Sub: return a - b;
    case Mul: return a * b;
    case Div: return type != Type::Float && b == 0 ? 0 : a / b;
    case Pow: return std::pow(a, b);
    case Mod: return flooredModulo(a, b);
    case FMod: return std::fmod(a, b);
    case Min: return a < b || std::isnan(a) ? a : b;
    case Max: return a > b || std::isnan(a) ? a : b;
    case PRelu: return a < 0 ? a * b : a;
    case Equal: return a == b;
    case Less: return a < b;
    case LessOrEqual: return a <= b;
    case Select: return a != 0 ? b : c;
    }
    // clang-format on
    return 0;
}

/// The function that a reduction folds with, and its value over no elements.
std::pair<Function, double> foldOf(Reduction reduction, Type type) {
    constexpr double infinity = std::numeric_limits<double>::infinity();
    switch (reduction) {
    case Reduction::Product:
        return {Function::Mul, 1};
    case Reduction::Max:
        return {Function::Max, type == Type::Bool ? 0 : -infinity};
    case Reduction::Min:
        return {Function::Min, infinity};
    default:
        return {Function::Add, 0};
    }
}

void findExtreme(const Tensor& x, int axis, bool greatest, Tensor& out) {
    const Around from(x.shape, axis);
    for (int64_t i = 0; i < std::ssize(out.data); ++i) {
        auto at = [&](int64_t j) { return x.data[(i / from.inner * from.size + j) * from.inner + i % from.inner]; };
        int64_t best = 0;
        for (int64_t j = 1; j < from.size; ++j)
            if (greatest ? at(j) > at(best) : at(j) < at(best))
                best = j;
        out.data[i] = static_cast<double>(best);
    }
}

} // namespace

void compute(const Elementwise& op, const Call& call) {
    Tensor& out = call.out();
    Tensor expanded[3];
    const double* values[3];
    for (size_t i = 0; i < 3; ++i) {
        if (i >= call.inputs.size())
            values[i] = values[0];
        else if (call.in(i).shape == out.shape)
            values[i] = call.in(i).data.data();
        else
            values[i] = (expanded[i] = fitted(call.in(i), out.shape)).data.data();
    }
    for (size_t i = 0; i < out.data.size(); ++i)
        out.data[i] = convert(apply(op.function, out.type, values[0][i], values[1][i], values[2][i]), out.type);
}

void compute(const Reduce& op, const Call& call) {
    const Tensor& x = call.in();
    Tensor& out = call.out();
    if (op.reduction == Reduction::ArgMax || op.reduction == Reduction::ArgMin)
        return findExtreme(x, op.axes[0], op.reduction == Reduction::ArgMax, out);

    const auto [function, identity] = foldOf(op.reduction, out.type);
    std::ranges::fill(out.data, identity);
    const std::vector<int64_t> targets = offsetsOf(x.shape, broadcastStrides(out.shape));
    for (size_t i = 0; i < targets.size(); ++i)
        out.data[targets[i]] = apply(function, out.type, out.data[targets[i]], x.data[i]);
    const double count = static_cast<double>(x.data.size()) / static_cast<double>(out.data.size());
    for (double& value : out.data)
        value = convert(op.reduction == Reduction::Mean ? value / count : value, out.type);
}

void compute(const Scatter& op, const Call& call) {
    Tensor& out = call.out();
    out.data = call.in().data;
    const Tensor& updates = call.in(2);
    const Around to(out.shape, op.axis), from(updates.shape, op.axis);
    for (int64_t j = 0; j < from.size; ++j) {
        const int64_t index = resolveIndex(call.in(1).data[j], to.size);
        for (int64_t outer = 0; index >= 0 && outer < to.outer; ++outer)
            for (int64_t k = 0; k < to.inner; ++k) {
                double& target = out.data[(outer * to.size + index) * to.inner + k];
                const double update = updates.data[(outer * from.size + j) * from.inner + k];
                target = convert(apply(op.combine, out.type, update, target), out.type);
            }
    }
}

} // namespace tactus::offline
