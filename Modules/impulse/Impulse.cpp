#include "impulse/Impulse.h"

#include "dsp/Resampler.h"

#include <Eigen/Cholesky>

#include <algorithm>
#include <numbers>

namespace tactus::impulse {
namespace {

using dsp::Resampler;

/// Resampling spreads the start of a response to before time 0, and cutting that off would change the tone by
/// decibels. This adds to the first `taps` the causal filter that is nearest to those `early` taps, in the least
/// squares sense, below `bandEdge` (in cycles a sample).
void foldEarlyTaps(std::span<const float> early, std::span<float> taps, double bandEdge) {
    constexpr double weightAboveBand = 1e-3; // less would fit the band better, but boost what lies above it
    const Eigen::Index lead = std::ssize(early), count = std::min<Eigen::Index>(std::ssize(taps), 256);
    // The error's weight is 1 in the band, plus a triangle that favours its low end, where the music is.
    std::vector<double> correlation;
    for (int lag = 0; lag < lead + count; ++lag) {
        const auto sinc = [&](double width) {
            const double angle = std::numbers::pi * width * lag;
            return lag == 0 ? 1 : std::sin(angle) / angle;
        };
        correlation.push_back(sinc(2 * bandEdge) + 30 * std::pow(sinc(bandEdge / 2), 2));
    }
    Eigen::MatrixXd normal(count, count);
    Eigen::VectorXd wanted = Eigen::VectorXd::Zero(count);
    for (Eigen::Index i = 0; i < count; ++i) {
        for (Eigen::Index j = 0; j < count; ++j)
            normal(i, j) = correlation[std::abs(i - j)] + (i == j ? weightAboveBand : 0);
        for (Eigen::Index j = 0; j < lead; ++j)
            wanted(i) += correlation[i + lead - j] * early[j];
    }
    const Eigen::VectorXd correction = normal.llt().solve(wanted);
    for (Eigen::Index i = 0; i < count; ++i)
        taps[i] += static_cast<float>(correction(i));
}

} // namespace

std::vector<float> resampled(std::span<const float> taps, int fromRate, int toRate) {
    if (fromRate == toRate)
        return {taps.begin(), taps.end()};
    const double ratio = static_cast<double>(toRate) / fromRate;
    const auto lead = static_cast<size_t>(std::ceil(Resampler::leastDelay(fromRate, toRate) * ratio));
    const double delay = static_cast<double>(lead) / ratio;

    std::vector<float> input(taps.begin(), taps.end());
    input.resize(taps.size() + static_cast<size_t>(std::ceil(2 * delay)));
    for (float& tap : input)
        tap = static_cast<float>(tap / ratio); // more taps must each weigh less
    std::vector<float> output(static_cast<size_t>(std::ceil(static_cast<double>(input.size()) * ratio)));
    Resampler resampler(fromRate, toRate, delay, static_cast<int>(input.size()));
    resampler.write(input.data(), static_cast<int>(input.size()));
    resampler.read(output.data(), static_cast<int>(output.size()));

    const std::span<float> all(output), causal = all.subspan(lead);
    foldEarlyTaps(all.first(lead), causal, Resampler::flatFraction * std::min(1.0, 1 / ratio));
    return {causal.begin(), causal.end()};
}

double pinkNoiseGain(std::span<const float> taps, double sampleRate) {
    // Pink noise has the same power in every octave, so this is the mean over evenly spaced pitches.
    constexpr int probes = 128;
    constexpr double lowestHz = 40, highestHz = 16'000;
    const double span = std::min(highestHz, Resampler::flatFraction * sampleRate) / lowestHz;
    using Probes = Eigen::Array<double, probes, 1>;
    const Probes pitches = Probes::LinSpaced(0, std::log(span));
    const Probes twiceCosines = 2 * (2 * std::numbers::pi * lowestHz / sampleRate * pitches.exp()).cos();
    Probes last = Probes::Zero(), beforeLast = Probes::Zero();
    for (const float tap : taps) { // Goertzel's recurrence
        beforeLast = twiceCosines * last - beforeLast + tap;
        beforeLast.swap(last);
    }
    return std::sqrt(std::abs((last.square() + beforeLast.square() - twiceCosines * last * beforeLast).mean()));
}

} // namespace tactus::impulse
