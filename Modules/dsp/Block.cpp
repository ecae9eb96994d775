#include "dsp/Block.h"

#include <algorithm>
#include <bit>
#include <cstdint>

namespace tactus::dsp {

Block::Block(int channels, int samples) : storage(static_cast<size_t>(channels) * static_cast<size_t>(samples)) {
    for (std::ptrdiff_t channel = 0; channel < channels; ++channel)
        starts.push_back(storage.data() + channel * samples);
}

float peakOf(const float* samples, int count) noexcept {
    // Without their sign, floats order as integers do, with NaN above infinity.
    int32_t greatest = 0;
    for (int i = 0; i < count; ++i)
        greatest = std::max(greatest, std::bit_cast<int32_t>(samples[i]) & 0x7fff'ffff);
    return std::bit_cast<float>(greatest);
}

bool isWithin(const float* samples, int count, float limit) noexcept {
    int32_t margins = 0;
    for (int i = 0; i < count; ++i)
        margins |= std::bit_cast<int32_t>(limit) - (std::bit_cast<int32_t>(samples[i]) & 0x7fff'ffff);
    return margins >= 0;
}

float replaceWild(float* samples, int count, float limit, float standIn) noexcept {
    if (const float peak = peakOf(samples, count); peak <= limit)
        return peak;
    for (int i = 0; i < count; ++i)
        samples[i] = std::abs(samples[i]) <= limit ? samples[i] : standIn;
    return peakOf(samples, count);
}

} // namespace tactus::dsp
