#include "graph/Dim.h"

#include "graph/Error.h"
#include "graph/Limits.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <sstream>

namespace tactus::graph {
namespace {

// Exporters scale lengths by float32 reciprocals, so a whole number may come out slightly off.
constexpr double growthTolerance = 1e-6;
constexpr double roundingTolerance = 1e-9;

bool near(double a, double b) {
    return a == b || std::abs(a - b) < roundingTolerance;
}

[[noreturn]] void refusePeriod() {
    throw ModelError("the strides along time multiply to more than the limit of " +
                     std::to_string(limits::periodSamples) + " samples");
}

} // namespace

template <class Function>
Dim Dim::tabulate(int64_t period, double growth, Function valueAt) {
    if (period > limits::periodSamples)
        refusePeriod();
    std::vector<double> values(static_cast<size_t>(period));
    for (int64_t t = 0; t < period; ++t)
        values[t] = valueAt(t);
    if (near(growth, 0))
        growth = 0;

    int64_t shortest = 1;
    auto repeatsAfter = [&](int64_t step) {
        const double rise = growth * static_cast<double>(step) / static_cast<double>(period);
        for (int64_t t = step; t < period; ++t)
            if (!near(values[t], values[t - step] + rise))
                return false;
        return true;
    };
    while (period % shortest != 0 || !repeatsAfter(shortest))
        ++shortest;
    if (shortest == 1 && growth == 0)
        return real(values[0]);

    values.resize(static_cast<size_t>(shortest));
    Dim result;
    result.table = std::make_shared<const std::vector<double>>(std::move(values));
    result.growth = growth * static_cast<double>(shortest) / static_cast<double>(period);
    return result;
}

Dim Dim::real(double constant) {
    Dim result;
    result.offset = constant;
    return result;
}

Dim Dim::streamLength() {
    return tabulate(1, 1, [](int64_t) { return 0.0; });
}

int64_t Dim::value() const {
    if (!isConstant())
        throw ModelError("a size that must be fixed depends on the length of the audio (" + text() + ")");
    return at(0);
}

double Dim::realAt(int64_t length) const {
    if (!table)
        return offset;
    const int64_t wholePeriods = length / period();
    return (*table)[length % period()] + growth * static_cast<double>(wholePeriods) + offset;
}

int64_t Dim::at(int64_t length) const {
    constexpr double largest = 0x1p61;
    const double exact = std::floor(realAt(length) + roundingTolerance);
    return std::isnan(exact) ? 0 : static_cast<int64_t>(std::clamp(exact, -largest, largest));
}

int64_t Dim::greatest() const {
    return -real(-offset - (table ? std::ranges::max(*table) : 0)).at(0);
}

std::string Dim::text() const {
    std::ostringstream out;
    out.imbue(std::locale::classic());
    out.precision(12);
    if (isConstant())
        out << offset;
    else if (!grows())
        out << "f(T % " << period() << ")";
    else {
        if (growth != 1)
            out << growth;
        out << "T";
        if (period() > 1)
            out << "/" << period();
        if (realAt(0) != 0)
            out << std::showpos << realAt(0);
    }
    return out.str();
}

bool operator==(const Dim& a, const Dim& b) {
    if (a.table == b.table)
        return a.offset == b.offset;
    if (a.period() != b.period() || !near(a.growth, b.growth))
        return false;
    for (int64_t t = 0; t < a.period(); ++t)
        if (!near(a.realAt(t), b.realAt(t)))
            return false;
    return true;
}

Dim operator+(const Dim& a, const Dim& b) {
    if (a.isConstant() || b.isConstant()) {
        Dim sum = a.isConstant() ? b : a;
        sum.offset = a.offset + b.offset;
        return sum;
    }
    const int64_t period = std::lcm(a.period(), b.period());
    return Dim::tabulate(period, (a.slope() + b.slope()) * static_cast<double>(period),
                         [&](int64_t t) { return a.realAt(t) + b.realAt(t); });
}

Dim operator*(const Dim& a, const Dim& b) {
    if (a.isConstant() && b.isConstant())
        return Dim::real(a.offset * b.offset);
    if (a.isConstant())
        return b * a;
    if (b == 1)
        return a;
    const int64_t period = std::lcm(a.period(), b.period());
    if (!b.isConstant() && (a.grows() || b.grows()))
        throw ModelError("it relates every moment of the audio to every other, so it would have to wait for the end");
    return Dim::tabulate(period, a.growth * b.offset, [&](int64_t t) { return a.realAt(t) * b.realAt(t); });
}

Dim divide(const Dim& a, const Dim& b) {
    if (b == 0)
        throw ModelError("a size is divided by zero");
    if (b.isConstant())
        return Dim::tabulate(a.period(), a.growth / b.offset, [&](int64_t t) { return a.realAt(t) / b.offset; });
    if (b.grows())
        if (const Dim ratio = Dim::real(a.slope() / b.slope()); b * ratio == a)
            return ratio;
    throw ModelError("a value is divided by the length of the audio, which a stream does not have");
}

Dim floor(const Dim& a) {
    // The period is repeated until it grows by a whole number.
    for (int64_t repeats = 1; repeats * a.period() <= limits::periodSamples; ++repeats) {
        const double growth = a.growth * static_cast<double>(repeats);
        if (std::abs(growth - std::round(growth)) <= growthTolerance * std::abs(growth))
            return Dim::tabulate(repeats * a.period(), std::round(growth),
                                 [&](int64_t t) { return std::floor(a.realAt(t) + roundingTolerance); });
    }
    refusePeriod();
}

Dim max(const Dim& a, const Dim& b) {
    if (!near(a.slope(), b.slope()))
        return a.slope() > b.slope() ? a : b;
    const int64_t period = std::lcm(a.period(), b.period());
    return Dim::tabulate(period, a.slope() * static_cast<double>(period),
                         [&](int64_t t) { return std::max(a.realAt(t), b.realAt(t)); });
}

Shape toShape(const Extents& extents) {
    return {extents.begin(), extents.end()};
}

Extents extentsAt(const Shape& shape, int64_t length) {
    Extents extents;
    for (const Dim& dim : shape)
        extents.push_back(std::max<int64_t>(0, dim.at(length)));
    return extents;
}

Extents fixedExtents(const Shape& shape) {
    Extents extents;
    for (const Dim& dim : shape)
        extents.push_back(dim.value());
    return extents;
}

bool isFixed(const Shape& shape) {
    return std::ranges::all_of(shape, &Dim::isConstant);
}

int timeAxis(const Shape& shape) {
    const auto found = std::ranges::find_if(shape, &Dim::grows);
    return found == shape.end() ? -1 : static_cast<int>(found - shape.begin());
}

Dim product(const Shape& shape, size_t begin, size_t end) {
    Dim all = 1;
    for (size_t axis = begin; axis < std::min(end, shape.size()); ++axis)
        all = all * shape[axis];
    return all;
}

std::string text(const Shape& shape) {
    std::string joined;
    for (const Dim& dim : shape)
        joined += (joined.empty() ? "" : ", ") + dim.text();
    return "[" + joined + "]";
}

} // namespace tactus::graph
