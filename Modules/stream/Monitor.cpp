#include "stream/Monitor.h"

namespace tactus::stream {

constexpr auto relaxed = std::memory_order_relaxed;

Monitor::Monitor() : tap(Engine::tapCapacitySamples, 2), tapFrames(tap.width() * usualChunkSamples) {}

void Monitor::raise(Peaks& peaks, int channel, int channels, float peak) noexcept {
    // If the reader clears a peak between the load and the store, it has just seen one at least as high.
    for (int side = channel % 2; side < 2; side += channels)
        if (peak > peaks[side].load(relaxed))
            peaks[side].store(peak, relaxed);
}

void Monitor::noteOutput(const dsp::Block& dry, const dsp::Block& output, int samples) noexcept {
    const int channels = output.channels();
    for (int channel = 0; channel < channels; ++channel)
        raise(outputPeaks, channel, channels, dsp::peakOf(output[channel], samples));
    if (!tapOpen.load(relaxed))
        return;
    const float share = 1 / static_cast<float>(channels);
    for (int done = 0; done < samples; done += usualChunkSamples) {
        const int count = std::min(samples - done, usualChunkSamples);
        std::fill_n(tapFrames.data(), 2 * count, 0.0f);
        for (int channel = 0; channel < channels; ++channel) {
            for (int i = 0; i < count; ++i) {
                tapFrames[2 * i] += share * dry[channel][done + i];
                tapFrames[2 * i + 1] += share * output[channel][done + i];
            }
        }
        tap.write(tapFrames.data(), count);
    }
}

void Monitor::noteWork(double busySeconds, double audioSeconds) noexcept {
    constexpr double averagingSeconds = 0.5;
    const double past = load.load(relaxed) * averagingSeconds;
    load.store(static_cast<float>((past + busySeconds) / (averagingSeconds + audioSeconds)), relaxed);
}

void Monitor::restart() noexcept {
    load = 0;
    missedDeadlines = 0;
}

Meters Monitor::takeMeters() noexcept {
    return {{inputPeaks[0].exchange(0), inputPeaks[1].exchange(0)},
            {outputPeaks[0].exchange(0), outputPeaks[1].exchange(0)},
            load.load(),
            missedDeadlines.load()};
}

void Monitor::openTap(bool open) noexcept {
    if (!tapOpen.load())
        tap.clear();
    tapOpen = open;
}

size_t Monitor::readTap(std::span<float> input, std::span<float> output) noexcept {
    const size_t count = std::min({tap.available(), input.size(), output.size()});
    for (size_t i = 0; i < count; ++i) {
        std::array<float, 2> frame{};
        tap.read(frame.data(), 1);
        input[i] = frame[0];
        output[i] = frame[1];
    }
    return count;
}

} // namespace tactus::stream
