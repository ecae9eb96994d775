#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace tactus::graph {

/// A number that may depend on T, the length of the audio input: the size of an axis, or a value
/// in an exporter's shape arithmetic.
///
/// Strides, pads and crops only ever make functions of the form `table[T % period] + growth * (T / period)`,
/// so that is what is stored, and equality is exact. The form is the one that holds for long inputs:
/// `min(T, 100)` is 100. Arithmetic that leaves the form (T * T, 1 / T) throws ModelError.
class Dim {
public:
    Dim() = default;
    Dim(int64_t constant) : offset(static_cast<double>(constant)) {}
    static Dim real(double constant);
    static Dim streamLength(); ///< T itself

    bool isConstant() const { return table == nullptr; }
    /// True for the size of a time axis. `T % 4` is neither constant nor growing.
    bool grows() const { return growth != 0; }
    /// The value of a constant; throws ModelError otherwise.
    int64_t value() const;
    int64_t at(int64_t length) const; ///< rounded down, and saturating
    double realAt(int64_t length) const;

    /// Of one that does not grow, over all lengths, rounded up.
    int64_t greatest() const;

    int64_t period() const { return table ? static_cast<int64_t>(table->size()) : 1; }
    double growthPerPeriod() const { return growth; }
    std::string text() const;

    friend bool operator==(const Dim& a, const Dim& b);
    friend Dim operator+(const Dim& a, const Dim& b);
    friend Dim operator-(const Dim& a, const Dim& b) { return a + b * -1; }
    friend Dim operator*(const Dim& a, const Dim& b);
    /// True division, by a constant or by a Dim in constant proportion to `a`.
    friend Dim divide(const Dim& a, const Dim& b);
    friend Dim floor(const Dim& a);
    friend Dim ceil(const Dim& a) { return floor(a * -1) * -1; }
    friend Dim floorDivide(const Dim& a, const Dim& b) { return floor(divide(a, b)); }
    friend Dim max(const Dim& a, const Dim& b);
    friend Dim min(const Dim& a, const Dim& b) { return max(a * -1, b * -1) * -1; }

private:
    template <class Function>
    static Dim tabulate(int64_t period, double growth, Function valueAt);
    double slope() const { return growth / static_cast<double>(period()); }

    std::shared_ptr<const std::vector<double>> table;
    double growth = 0;
    double offset = 0;
};

using Shape = std::vector<Dim>;
using Extents = std::vector<int64_t>;

Shape toShape(const Extents& extents);
/// The sizes for an input of `length` samples. An axis that such an input is too short for is empty.
Extents extentsAt(const Shape& shape, int64_t length);
/// The sizes of a shape that does not depend on the input's length; throws ModelError otherwise.
Extents fixedExtents(const Shape& shape);
bool isFixed(const Shape& shape);
/// The first axis that grows with the input, or -1.
int timeAxis(const Shape& shape);
/// Of the sizes from axis `begin` up to `end`.
Dim product(const Shape& shape, size_t begin = 0, size_t end = SIZE_MAX);
std::string text(const Shape& shape);

} // namespace tactus::graph
