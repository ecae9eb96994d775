#include "dsp/Resampler.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>

namespace tactus::dsp {
namespace {

constexpr int tapGroup = 8;        // rows are padded to a multiple of this, which the compiler vectorises
constexpr double kaiserBeta = 9.5; // the widest main lobe that fits between 0.41 and 0.59 of the lower rate
constexpr int maxRows = 1024;      // for each sample at the lower rate; interpolating errs by under -120 dB

/// The modified Bessel function I0, which libc++ lacks.
double besselI0(double x) {
    double sum = 1, term = 1;
    for (double k = 1; term > 1e-12 * sum; ++k) {
        term *= x * x / (4 * k * k);
        sum += term;
    }
    return sum;
}

/// The filter, unscaled, at a time in samples of the lower rate.
double windowedSinc(double time) {
    const double edge = 2 * time / Resampler::spanSamples, angle = std::numbers::pi * time;
    if (std::abs(edge) >= 1)
        return 0;
    return besselI0(kaiserBeta * std::sqrt(1 - edge * edge)) * (angle == 0 ? 1 : std::sin(angle) / angle);
}

inline float dot(const float* a, const float* b, int count) noexcept {
    std::array<float, tapGroup> sums{};
    for (const float* stop = a + count; a != stop; a += tapGroup, b += tapGroup)
        for (size_t lane = 0; lane < tapGroup; ++lane)
            sums[lane] += a[lane] * b[lane];
    return ((sums[0] + sums[4]) + (sums[2] + sums[6])) + ((sums[1] + sums[5]) + (sums[3] + sums[7]));
}

} // namespace

/// Row r holds the taps, oldest first, for an output `r / rows` of a sample after its newest input. Rates with a
/// small common multiple have a row for each phase; others interpolate between rows.
struct Resampler::Filter {
    int phases, step; ///< each output moves on by `step / phases` inputs
    int rows, taps;
    std::vector<float> table;

    Filter(int fromRate, int toRate, double delay)
        : phases(toRate / std::gcd(fromRate, toRate)), step(fromRate / std::gcd(fromRate, toRate)) {
        const double scale = std::min(1.0, static_cast<double>(toRate) / fromRate);
        rows = std::min(phases, static_cast<int>(std::ceil(maxRows * scale)));
        taps = static_cast<int>(std::ceil((delay + leastDelay(fromRate, toRate)) / tapGroup)) * tapGroup;
        std::vector<double> weights(static_cast<size_t>(taps));
        table.reserve(weights.size() * static_cast<size_t>(rows + 1));
        for (int row = 0; row <= rows; ++row) {
            double age = taps - 1 + static_cast<double>(row) / rows;
            for (double& weight : weights)
                weight = windowedSinc((age-- - delay) * scale);
            // Each row sums to 1, so that a constant stays constant.
            const double sum = std::accumulate(weights.begin(), weights.end(), 0.0);
            for (const double weight : weights)
                table.push_back(static_cast<float>(weight / sum));
        }
    }

    float apply(const float* input, int between) const noexcept {
        if (rows == phases)
            return dot(input, table.data() + std::ptrdiff_t{between} * taps, taps);
        const int64_t position = int64_t{between} * rows;
        const float* row = table.data() + position / phases * taps;
        const float below = dot(input, row, taps), above = dot(input, row + taps, taps);
        return below + (above - below) * (static_cast<float>(position % phases) / static_cast<float>(phases));
    }
};

double Resampler::leastDelay(int fromRate, int toRate) noexcept {
    return spanSamples / 2.0 * fromRate / std::min(fromRate, toRate);
}

Resampler::Resampler(int fromRate, int toRate, double delaySamples, int maxWriteSamples)
    : filter(std::make_shared<Filter>(fromRate, toRate, delaySamples)),
      buffer(static_cast<size_t>(filter->taps + maxWriteSamples)) {
    reset();
}

void Resampler::reset(float level) noexcept {
    first = phase = 0;
    end = filter->taps - 1;
    std::fill_n(buffer.data(), end, level);
}

void Resampler::write(const float* input, int samples) noexcept {
    if (end + samples > std::ssize(buffer)) {
        std::copy(buffer.data() + first, buffer.data() + end, buffer.data());
        end -= first;
        first = 0;
    }
    std::copy_n(input, samples, buffer.data() + end);
    end += samples;
}

int Resampler::read(float* output, int maxSamples) noexcept {
    const Filter& f = *filter;
    const int whole = f.step / f.phases, part = f.step % f.phases, last = end - f.taps;
    int made = 0, oldest = first, between = phase;
    for (; made < maxSamples && oldest <= last; ++made) {
        output[made] = f.apply(buffer.data() + oldest, between);
        between += part;
        const bool carry = between >= f.phases;
        oldest += whole + (carry ? 1 : 0);
        between -= carry ? f.phases : 0;
    }
    first = oldest;
    phase = between;
    return made;
}

Resampler::State Resampler::state() const {
    return {phase, {buffer.data() + first, buffer.data() + end}};
}

bool Resampler::accepts(const State& saved) const noexcept {
    return saved.phase >= 0 && saved.phase < filter->phases && std::ssize(saved.history) <= filter->taps;
}

void Resampler::restore(const State& accepted) noexcept {
    phase = static_cast<int>(accepted.phase);
    first = end = 0;
    write(accepted.history.data(), static_cast<int>(accepted.history.size()));
}

} // namespace tactus::dsp
