#include "pulse/rewrite/Rewrite.h"

#include <cmath>
#include <complex>
#include <numbers>

namespace tactus::pulse {
namespace {

using namespace graph;
using Complex = std::complex<double>;

/// A transform this short is one matrix.
constexpr int64_t longestDirectSize = 48;

/// The divisor of `size` that is put in the lanes: near its root, and a whole number of vectors if it can be.
int64_t laneFactor(int64_t size) {
    const double ideal = std::max(16.0, std::sqrt(static_cast<double>(size) / 2));
    int64_t best = size;
    for (int64_t factor = 2; factor < size && size > longestDirectSize; ++factor)
        if (size % factor == 0 && (best == size || std::abs(std::log(static_cast<double>(factor) / ideal)) <
                                                       std::abs(std::log(static_cast<double>(best) / ideal))))
            best = factor;
    return best;
}

/// A complex matrix as the real tensor [part of the row, row, column, part of the column].
template <class Entry>
Wire realMatrix(Builder& builder, int64_t rows, int64_t rowParts, int64_t columns, int64_t columnParts, Entry entry) {
    const Extents shape{rowParts, rows, columns, columnParts};
    requireWithinLimits(shape);
    Tensor matrix{Type::Float, shape, std::vector<double>(elementCount(shape))};
    for (int64_t row = 0; row < rows; ++row)
        for (int64_t column = 0; column < columns; ++column) {
            const Complex value = entry(row, column);
            for (int64_t from = 0; from < columnParts; ++from)
                for (int64_t to = 0; to < rowParts; ++to)
                    matrix.data[((to * rows + row) * columns + column) * columnParts + from] = from == to ? value.real()
                                                                                               : from == 0
                                                                                                   ? value.imag()
                                                                                                   : -value.imag();
        }
    return builder.constant(std::move(matrix));
}

} // namespace

/// Cooley and Tukey's factoring, once, as two matrix products, which the product kernel runs near its peak.
/// With n = A * B, input a * B + b and output p + A * q, the kernel is w(a p B) * w(b p) * w(b q A).
Replacement factorFourierTransform(const Match& match) {
    const auto* op = match.as<Dft>();
    if (!op)
        return {};
    Builder& builder = match.builder;
    Wire x = match.in[0];
    const int axis = builder.rank(x) - 2;
    const int64_t n = op->size, inputs = builder.size(x, axis).value(), inputParts = builder.size(x, axis + 1).value();
    const int64_t outputs = match.result.shape[axis].value(), outputParts = match.result.shape[axis + 1].value();
    const auto w = [&](int64_t power) {
        return std::polar(1.0, (op->inverse ? 2 : -2) * std::numbers::pi * static_cast<double>(power % n) /
                                   static_cast<double>(n));
    };
    // Half a spectrum stands for its mirror image too.
    const auto share = [&](int64_t input) {
        return !op->inverse ? 1 : (op->oneSided && input != 0 && 2 * input != n ? 2 : 1) / static_cast<double>(n);
    };
    const auto shaped = [&](Wire wire, const Shape& last) {
        Shape shape = match.result.shape;
        shape.resize(axis);
        shape.insert(shape.end(), last.begin(), last.end());
        return builder.reshape(wire, shape);
    };
    const auto swapLast = [&](Wire wire) {
        return builder.moveAxis(wire, builder.rank(wire) - 1, builder.rank(wire) - 2);
    };
    const auto asRightFactor = [&](Wire matrix) {
        const Extents shape = fixedExtents(builder.shape(matrix));
        return builder.reshape(builder.transpose(matrix, {3, 2, 0, 1}), {shape[3] * shape[2], shape[0] * shape[1]});
    };

    x = swapLast(x);
    const int64_t A = laneFactor(n), B = n / A;
    if (B == 1) {
        const Wire matrix = realMatrix(builder, outputs, outputParts, inputs, inputParts,
                                       [&](int64_t out, int64_t in) { return w(out * in) * share(in); });
        x = shaped(x, {1, inputParts * inputs});
        return swapLast(shaped(builder.matMul(x, asRightFactor(matrix)), {outputParts, outputs}));
    }

    if (op->inverse) {
        Tensor shares{Type::Float, {inputs}, {}};
        for (int64_t input = 0; input < inputs; ++input)
            shares.data.push_back(share(input));
        x = builder.mul(x, builder.constant(std::move(shares)));
    }
    const int64_t usedA = (inputs + B - 1) / B, usedB = (outputs + A - 1) / A;
    x = swapLast(shaped(builder.pad(x, axis + 1, 0, usedA * B - inputs), {inputParts * usedA, B}));
    const Wire first = realMatrix(builder, A, 2, usedA, inputParts, [&](int64_t p, int64_t a) { return w(a * p * B); });
    x = shaped(builder.matMul(x, asRightFactor(first)), {B, 2, A});

    // [to part, b, p, from part]
    const Wire twiddles = realMatrix(builder, B, 2, A, 2, [&](int64_t b, int64_t p) { return w(b * p); });
    const auto turned = [&](int part) {
        const Wire factors = builder.transpose(builder.removeAxis(builder.slice(twiddles, 3, part, 1), 3), {1, 0, 2});
        return builder.mul(builder.slice(x, axis + 1, part, 1), factors);
    };
    const Wire ofReal = turned(0);
    x = shaped(builder.add(ofReal, turned(1)), {2 * B, A});

    const Wire second =
        realMatrix(builder, usedB, outputParts, B, 2, [&](int64_t q, int64_t b) { return w(b * q * A); });
    x = builder.matMul(builder.reshape(second, {outputParts * usedB, 2 * B}), x);
    return swapLast(builder.slice(shaped(x, {outputParts, usedB * A}), axis + 1, 0, outputs));
}

} // namespace tactus::pulse
