#include "Editor/Spectrum.h"

#include <unsupported/Eigen/FFT>

#include <algorithm>
#include <numbers>

namespace tactus::editor {
namespace {

constexpr int frameSamples = 4096, lastBin = frameSamples / 2;

double hertzAt(double band) {
    return Spectrum::lowestHz * std::pow(Spectrum::highestHz / Spectrum::lowestHz, band / (Spectrum::bandCount - 1));
}

} // namespace

struct Spectrum::Transform {
    Transform() {
        fft.SetFlag(Eigen::FFT<float>::HalfSpectrum);
        for (int index = 0; index < frameSamples; ++index) // Hann, scaled so that a sine's bin is its amplitude
            window[index] = static_cast<float>((1 - std::cos(2 * std::numbers::pi * index / frameSamples)) / lastBin);
    }

    void analyse(std::span<const float> samples) {
        samples = samples.last(std::min<size_t>(samples.size(), frameSamples));
        std::ranges::copy(samples, std::shift_left(history.begin(), history.end(), std::ssize(samples)));
        std::ranges::transform(history, window, windowed.begin(), std::multiplies());
        fft.fwd(bins.data(), windowed.data(), frameSamples);
    }

    /// The greatest between two places among the bins, or the value between the bins if there is none.
    float magnitude(double from, double to) const {
        const double middle = (from + to) / 2;
        if (middle >= lastBin)
            return 0;
        const int below = static_cast<int>(middle);
        float greatest =
            std::lerp(std::abs(bins[below]), std::abs(bins[below + 1]), static_cast<float>(middle - below));
        for (int bin = static_cast<int>(std::ceil(from)); bin <= std::min<double>(to, lastBin); ++bin)
            greatest = std::max(greatest, std::abs(bins[bin]));
        return greatest;
    }

    Eigen::FFT<float> fft;
    std::array<float, frameSamples> window{}, history{}, windowed{};
    std::array<std::complex<float>, lastBin + 1> bins{};
};

Spectrum::Spectrum() : transform(std::make_unique<Transform>()) {
    levels.fill(floorDb);
}

Spectrum::~Spectrum() = default;

double Spectrum::positionOf(double hertz) {
    return std::log(hertz / lowestHz) / std::log(highestHz / lowestHz);
}

void Spectrum::update(std::span<const float> samples, double sampleRate, float fallDb) {
    for (float& level : levels)
        level = std::max(level - fallDb, floorDb);
    if (samples.empty() || sampleRate <= 0)
        return;
    transform->analyse(samples);
    const double binsPerHertz = frameSamples / sampleRate;
    for (int band = 0; band < bandCount; ++band) {
        const float magnitude =
            transform->magnitude(hertzAt(band - 0.5) * binsPerHertz, hertzAt(band + 0.5) * binsPerHertz);
        if (std::isfinite(magnitude))
            levels[band] = std::max(levels[band], 20 * std::log10(magnitude));
    }
}

} // namespace tactus::editor
