#pragma once

#include <cmath>
#include <cstddef>
#include <vector>

/// Audio processing that knows nothing of models. Only constructors allocate, and no output depends on how the
/// input is cut into blocks. The caller flushes denormals.
namespace tactus::dsp {

/// Planar channels of a fixed length.
class Block {
public:
    Block(int channels, int samples);
    Block(Block&&) = default;
    Block& operator=(Block&&) = default;

    int channels() const noexcept { return static_cast<int>(starts.size()); }
    float* operator[](int channel) const noexcept { return starts[static_cast<size_t>(channel)]; }
    float* const* data() const noexcept { return starts.data(); }

private:
    std::vector<float> storage;
    std::vector<float*> starts;
};

/// Points into planar channels, some samples in.
template <class Sample>
class Cursor {
public:
    explicit Cursor(int channels) : starts(static_cast<size_t>(channels)) {}

    Sample* const* at(Sample* const* channels, int offset) noexcept {
        for (size_t channel = 0; channel < starts.size(); ++channel)
            starts[channel] = channels[channel] + offset;
        return starts.data();
    }

private:
    std::vector<Sample*> starts;
};

/// The greatest magnitude, or NaN if there is one.
float peakOf(const float* samples, int count) noexcept;

/// Whether no sample is NaN or beyond ±`limit`. Quicker than `peakOf`.
bool isWithin(const float* samples, int count, float limit) noexcept;

/// Replaces NaN, and whatever is beyond ±`limit`, with `standIn`. Returns the peak of the result.
float replaceWild(float* samples, int count, float limit, float standIn = 0) noexcept;

inline float gainOf(double decibels) noexcept {
    return static_cast<float>(std::pow(10.0, decibels / 20));
}

inline int samplesIn(double seconds, double sampleRate) noexcept {
    return static_cast<int>(std::ceil(seconds * sampleRate));
}

} // namespace tactus::dsp
