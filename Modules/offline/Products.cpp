// The operators that stand on Eigen's matrix products and FFT.
#include "offline/Operators.h"

#include <Eigen/Core>
#include <unsupported/Eigen/FFT>

#include <algorithm>

namespace tactus::offline {

using namespace graph;

namespace {

using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using MatrixView = Eigen::Map<const Matrix>;

/// to [rows, columns] = a [rows, depth] * b [depth, columns], all row-major.
void multiply(const double* a, const double* b, double* to, int64_t rows, int64_t depth, int64_t columns) {
    Eigen::Map<Matrix>(to, rows, columns).noalias() = MatrixView(a, rows, depth) * MatrixView(b, depth, columns);
}

std::vector<double> transposed(const double* matrix, int64_t rows, int64_t columns) {
    std::vector<double> result(static_cast<size_t>(rows * columns));
    Eigen::Map<Matrix>(result.data(), columns, rows) = MatrixView(matrix, rows, columns).transpose();
    return result;
}

/// A convolution relates each position of a coarse tensor to a patch of a fine one: Conv reads the
/// patches and ConvTranspose adds to them. Either way the weights are [coarse channels, patch].
struct Patches {
    template <class Convolution>
    Patches(const Convolution& op, const Extents& fine, const Extents& coarse, const Extents& weights)
        : groups(op.groups), count(fine[0] * groups), channels(coarse[1] / groups) {
        const Extents fineStrides = rowMajorStrides(fine);
        Extents positionStrides, tapStrides{fineStrides[1]};
        for (size_t axis = 2; axis < fine.size(); ++axis) {
            positionStrides.push_back(fineStrides[axis] * op.strides[axis - 2]);
            tapStrides.push_back(fineStrides[axis] * op.dilations[axis - 2]);
        }
        positions = offsetsOf({coarse.begin() + 2, coarse.end()}, positionStrides);
        taps = offsetsOf({weights.begin() + 1, weights.end()}, tapStrides);
        fineGroupSize = fineStrides[0] / groups;
    }

    /// How many positions to take at once, so that their patches stay in the cache.
    int64_t chunkSize() const { return std::clamp<int64_t>((1 << 16) / std::ssize(taps), 1, std::ssize(positions)); }

    int64_t groups, count, channels, fineGroupSize; ///< `count` is of the groups in the whole batch
    std::vector<int64_t> positions, taps;           ///< offsets into one group of the fine tensor
};

double sigmoid(double x) {
    return 1 / (1 + std::exp(-x));
}

} // namespace

void compute(const Conv& op, const Call& call) {
    const Patches patches(op, call.in().shape, call.out().shape, call.in(1).shape);
    const int64_t taps = std::ssize(patches.taps), positions = std::ssize(patches.positions);
    const int64_t chunk = patches.chunkSize(), channels = patches.channels;
    std::vector<double> gathered(static_cast<size_t>(taps * chunk)), product(static_cast<size_t>(channels * chunk));
    for (int64_t group = 0; group < patches.count; ++group) {
        const double* x = call.in().data.data() + group * patches.fineGroupSize;
        const double* weights = call.in(1).data.data() + group % patches.groups * channels * taps;
        double* y = call.out().data.data() + group * channels * positions;
        for (int64_t first = 0; first < positions; first += chunk) {
            const int64_t size = std::min(chunk, positions - first);
            for (int64_t tap = 0; tap < taps; ++tap)
                for (int64_t i = 0; i < size; ++i)
                    gathered[tap * size + i] = x[patches.taps[tap] + patches.positions[first + i]];
            multiply(weights, gathered.data(), product.data(), channels, taps, size);
            for (int64_t channel = 0; channel < channels; ++channel)
                std::copy_n(product.data() + channel * size, size, y + channel * positions + first);
        }
    }
}

void compute(const ConvTranspose& op, const Call& call) {
    if (call.in().data.empty())
        return;
    const Patches patches(op, call.out().shape, call.in().shape, call.in(1).shape);
    const int64_t taps = std::ssize(patches.taps), positions = std::ssize(patches.positions);
    const int64_t chunk = patches.chunkSize(), channels = patches.channels;
    std::vector<double> product(static_cast<size_t>(taps * chunk));
    for (int64_t group = 0; group < patches.count; ++group) {
        const auto x = transposed(call.in().data.data() + group * channels * positions, channels, positions);
        const double* weights = call.in(1).data.data() + group % patches.groups * channels * taps;
        double* y = call.out().data.data() + group * patches.fineGroupSize;
        for (int64_t first = 0; first < positions; first += chunk) {
            const int64_t size = std::min(chunk, positions - first);
            multiply(x.data() + first * channels, weights, product.data(), size, channels, taps);
            for (int64_t i = 0; i < size; ++i)
                for (int64_t tap = 0; tap < taps; ++tap)
                    y[patches.taps[tap] + patches.positions[first + i]] += product[i * taps + tap];
        }
    }
}

void compute(const MatMul&, const Call& call) {
    Tensor& out = call.out();
    const Extents batch(out.shape.begin(), out.shape.end() - 2);
    const int64_t rows = out.shape[batch.size()], depth = call.in().shape.back(), columns = out.shape.back();
    if (depth == 0)
        return;
    const std::vector<int64_t> left = offsetsOf(batch, broadcastStrides(call.in(0).shape));
    const std::vector<int64_t> right = offsetsOf(batch, broadcastStrides(call.in(1).shape));
    for (int64_t i = 0; i < std::ssize(left); ++i)
        multiply(&call.in(0).data[left[i]], &call.in(1).data[right[i]], &out.data[i * rows * columns], rows, depth,
                 columns);
}

void compute(const Dft& op, const Call& call) {
    const Tensor& x = call.in();
    Tensor& out = call.out();
    const int axis = static_cast<int>(x.shape.size()) - 2;
    const Around from(x.shape, axis), to(out.shape, axis);
    Eigen::FFT<double> fft;
    std::vector<std::complex<double>> given(static_cast<size_t>(op.size)), result(given.size());
    for (int64_t row = 0; row < from.outer; ++row) {
        const double* source = &x.data[row * from.size * from.inner];
        for (int64_t i = 0; i < op.size; ++i)
            given[i] = i >= from.size ? std::conj(given[op.size - i])
                                      : std::complex(source[i * from.inner], from.inner == 2 ? source[2 * i + 1] : 0);
        if (op.size == 1) // which Eigen's FFT does not take
            result = given;
        else if (op.inverse)
            fft.inv(result.data(), given.data(), op.size);
        else
            fft.fwd(result.data(), given.data(), op.size);
        double* target = &out.data[row * to.size * to.inner];
        for (int64_t i = 0; i < to.size; ++i) {
            target[i * to.inner] = result[i].real();
            if (to.inner == 2)
                target[2 * i + 1] = result[i].imag();
        }
    }
}

void compute(const Recurrent& op, const Call& call) {
    const bool lstm = op.cell == Cell::Lstm;
    const int64_t steps = call.in().shape[0], batch = call.in().shape[1], gateCount = call.in().shape[2];
    const int64_t units = call.in(1).shape[1];
    const std::vector<double> weights = transposed(call.in(1).data.data(), gateCount, units);
    std::vector<double>& hidden = call.out(1).data = call.in(2).data;
    if (lstm)
        call.out(2).data = call.in(3).data;

    std::vector<double> fedBack(static_cast<size_t>(batch * gateCount));
    for (int64_t count = 0; count < steps; ++count) {
        const int64_t step = op.reverse ? steps - 1 - count : count;
        multiply(hidden.data(), weights.data(), fedBack.data(), batch, units, gateCount);
        const double* given = call.in().data.data() + step * batch * gateCount;
        for (int64_t i = 0; i < batch * units; ++i) {
            const int64_t unit = i % units, first = i / units * gateCount + unit;
            auto gate = [&](int64_t which) { return given[first + which * units] + fedBack[first + which * units]; };
            if (lstm) {
                double& cell = call.out(2).data[i];
                cell = sigmoid(gate(1)) * cell + sigmoid(gate(0)) * std::tanh(gate(2));
                hidden[i] = sigmoid(gate(3)) * std::tanh(cell);
            } else {
                const int64_t last = first + 2 * units;
                const double fresh =
                    std::tanh(given[last] + sigmoid(gate(1)) * (fedBack[last] + call.in(3).data[unit]));
                hidden[i] = fresh + sigmoid(gate(0)) * (hidden[i] - fresh);
            }
        }
        std::ranges::copy(hidden, call.out().data.begin() + step * batch * units);
    }
}

} // namespace tactus::offline
