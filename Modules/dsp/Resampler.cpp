#include "dsp/Resampler.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

namespace tactus::dsp {
namespace {

constexpr int maxRows = 1024; // for each sample at the lower rate; interpolating errs by under -120 dB

/// The filter's gain at k / 26 of the lower rate, which makes these the terms of its cosine series. They solve a
/// linear programme: the least e for which the gain at f is within e (0.02 + 0.98 (f / 0.41)^4) of 1 up to 0.41,
/// and under -95 dB times (0.59 / f)^2 from 0.59 on, with the filter 0 at its ends. A Kaiser window needs a third
/// more length for the same.
constexpr std::array gains{1.00000000, 0.99993240, 1.00007418, 0.99990853, 1.00013789, 0.99976338,
                           1.00040079, 0.99940497, 1.00071315, 0.99930365, 1.00123049, 0.97023771,
                           0.70308163, 0.27889936, 0.04263740, 0.00084066, 0.00001511};

/// The filter, unscaled, at a time in samples of the lower rate.
double lowPassAt(double time) {
    if (2 * std::abs(time) >= Resampler::spanSamples)
        return 0;
    const double cosine = std::cos(2 * std::numbers::pi * time / Resampler::spanSamples);
    double last = 0, beforeLast = 0;
    for (size_t k = gains.size() - 1; k > 0; --k) // Clenshaw's recurrence
        beforeLast = std::exchange(last, gains[k] + 2 * cosine * last - beforeLast);
    return gains[0] / 2 + cosine * last - beforeLast;
}

Polyphase design(int fromRate, int toRate, double delay) {
    const int common = std::gcd(fromRate, toRate);
    Polyphase filter{.phases = toRate / common, .step = fromRate / common};
    const double scale = std::min(1.0, static_cast<double>(toRate) / fromRate);
    const double reach = delay + Resampler::leastDelay(fromRate, toRate);
    filter.rows = std::min(filter.phases, static_cast<int>(std::ceil(maxRows * scale)));
    filter.taps = static_cast<int>(std::ceil(reach / Polyphase::tapGroup)) * Polyphase::tapGroup;
    std::vector<double> weights(static_cast<size_t>(filter.taps));
    filter.table.reserve(weights.size() * static_cast<size_t>(filter.rows + 1));
    for (int row = 0; row <= filter.rows; ++row) {
        double age = filter.taps - 1 + static_cast<double>(row) / filter.rows;
        for (double& weight : weights)
            weight = lowPassAt((age-- - delay) * scale);
        // Each row sums to 1, so that a constant stays constant.
        const double sum = std::accumulate(weights.begin(), weights.end(), 0.0);
        for (const double weight : weights)
            filter.table.push_back(static_cast<float>(weight / sum));
    }
    return filter;
}

static_assert(Resampler::spanSamples > Polyphase::leastTaps - Polyphase::tapGroup);

} // namespace

double Resampler::leastDelay(int fromRate, int toRate) noexcept {
    return spanSamples / 2.0 * fromRate / std::min(fromRate, toRate);
}

Resampler::Resampler(int fromRate, int toRate, double delaySamples, int capacitySamples, kernels::InstructionSet set)
    : filter(std::make_shared<Polyphase>(design(fromRate, toRate, delaySamples))), kernel(Polyphase::kernelFor(set)),
      buffer(static_cast<size_t>(filter->taps + capacitySamples)) {
    reset();
}

void Resampler::reset(float level) noexcept {
    next = {};
    end = filter->taps - 1;
    std::fill_n(buffer.data(), end, level);
}

void Resampler::write(const float* input, int samples) noexcept {
    if (const int excess = end + samples - static_cast<int>(buffer.size()); excess > 0) {
        next.first = std::max(next.first, excess);
        std::copy(buffer.data() + next.first, buffer.data() + end, buffer.data());
        end -= std::exchange(next.first, 0);
    }
    std::copy_n(input, samples, buffer.data() + end);
    end += samples;
}

int Resampler::ready() const noexcept {
    const int64_t distance = int64_t{end - filter->taps + 1 - next.first} * filter->phases - next.phase;
    return distance > 0 ? static_cast<int>((distance - 1) / filter->step + 1) : 0;
}

int Resampler::read(float* output, int maxSamples) noexcept {
    const int count = std::min(maxSamples, ready());
    kernel(*filter, buffer.data(), next, output, count);
    return count;
}

Resampler::State Resampler::state() const {
    return {next.phase, {buffer.data() + next.first, buffer.data() + end}};
}

bool Resampler::accepts(const State& saved) const noexcept {
    return saved.phase >= 0 && saved.phase < filter->phases && std::ssize(saved.history) <= std::ssize(buffer);
}

void Resampler::restore(const State& accepted) noexcept {
    next = {0, static_cast<int>(accepted.phase)};
    end = 0;
    write(accepted.history.data(), static_cast<int>(accepted.history.size()));
}

} // namespace tactus::dsp
