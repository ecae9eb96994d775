// The kernels that take one element at a time: whole numbers, rare functions, and indexing.
#include "kernels/Map.h"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace tactus::kernels {
namespace {

double read(const float* from, bool whole) {
    if (!whole)
        return *from;
    double value = 0;
    std::memcpy(&value, from, sizeof value);
    return value;
}

void write(double value, float* to, bool whole) {
    if (whole) {
        value = std::isfinite(value) ? std::trunc(value) : 0;
        std::memcpy(to, &value, sizeof value);
    } else {
        *to = static_cast<float>(value);
    }
}

double modulo(double a, double b) {
    const double remainder = std::fmod(a, b);
    return remainder != 0 && (remainder < 0) != (b < 0) ? remainder + b : remainder;
}

double apply(Function function, double a, double b, double c) {
    switch (function) { // clang-format off
    case Function::Identity: return a;
    case Function::Truncate: return std::trunc(a);
    case Function::NonZero: return a != 0;
    case Function::Abs: return std::abs(a);
    case Function::Sign: return a > 0 ? 1 : a < 0 ? -1 : a;
    case Function::Floor: return std::floor(a);
    case Function::Ceil: return std::ceil(a);
    case Function::Round: return std::nearbyint(a);
    case Function::Sqrt: return std::sqrt(a);
    case Function::Exp: return std::exp(a);
    case Function::Log: return std::log(a);
    case Function::Sin: return std::sin(a);
    case Function::Cos: return std::cos(a);
    case Function::Tan: return std::tan(a);
    case Function::Asin: return std::asin(a);
    case Function::Acos: return std::acos(a);
    case Function::Atan: return std::atan(a);
    case Function::Sinh: return std::sinh(a);
    case Function::Cosh: return std::cosh(a);
    case Function::Asinh: return std::asinh(a);
    case Function::Acosh: return std::acosh(a);
    case Function::Atanh: return std::atanh(a);
    case Function::Tanh: return std::tanh(a);
    case Function::Sigmoid: return 1 / (1 + std::exp(-a));
    case Function::Silu: return a / (1 + std::exp(-a));
    case Function::Softplus: return std::max(a, 0.0) + std::log1p(std::exp(-std::abs(a)));
    case Function::Erf: return std::erf(a);
    case Function::Add: return a + b;
    case Function::Sub: return a - b;
    case Function::Mul: return a * b;
    case Function::Div: return a / b;
    case Function::Pow:
    case Function::FractionalPow: return std::pow(a, b);
    case Function::Mod: return modulo(a, b);
    case Function::FMod: return std::fmod(a, b);
    case Function::Min: return std::min(a, b);
    case Function::Max: return std::max(a, b);
    case Function::PRelu: return a < 0 ? a * b : a;
    case Function::Equal: return a == b;
    case Function::Less: return a < b;
    case Function::LessOrEqual: return a <= b;
    case Function::Select: return a != 0 ? b : c;
    case Function::MulAdd: return a * b + c;
    } // clang-format on
    return a;
}

/// The row of the table that entry `i` of the list stands for, or null.
float* tableRow(const Indexed& task, const Context& context, ptrdiff_t i) {
    const double index = read(task.indices.in(context) + i * task.indices.rowStride, true);
    if (!(index >= -task.tableRows && index < task.tableRows))
        return nullptr;
    return task.table.in(context) +
           (static_cast<ptrdiff_t>(index) + (index < 0 ? task.tableRows : 0)) * task.table.rowStride;
}

} // namespace

void mapScalars(const Map& map, const Context& context) {
    const int rows = map.rows.in(context), lanes = map.lanes.in(context);
    for (ptrdiff_t row = 0; row < rows; ++row)
        for (ptrdiff_t lane = 0; lane < lanes; ++lane) {
            auto at = [&](const Map::Elements& elements) {
                return elements.in(context) + row * elements.rowStride + lane * elements.laneStride;
            };
            auto input = [&](size_t i) { return read(at(map.inputs[i]), map.inputs[i].whole); };
            write(apply(map.function, input(0), input(1), input(2)), at(map.output), map.output.whole);
        }
}

void gather(const Indexed& task, const Context& context) {
    for (ptrdiff_t i = 0; i < task.listRows.in(context); ++i) {
        float* to = task.list.in(context) + i * task.list.rowStride;
        if (const float* from = tableRow(task, context, i))
            std::memcpy(to, from, task.lanes * sizeof(float));
        else
            std::fill_n(to, task.lanes, 0.0f);
    }
}

void scatter(const Indexed& task, const Context& context) {
    for (ptrdiff_t i = 0; i < task.listRows.in(context); ++i) {
        float* to = tableRow(task, context, i);
        const float* from = task.list.in(context) + i * task.list.rowStride;
        if (to && task.combine == Function::Identity)
            std::memcpy(to, from, task.lanes * sizeof(float));
        else if (to)
            for (int lane = 0; lane < task.lanes; lane += task.whole ? 2 : 1)
                write(apply(task.combine, read(to + lane, task.whole), read(from + lane, task.whole), 0), to + lane,
                      task.whole);
    }
}

} // namespace tactus::kernels
