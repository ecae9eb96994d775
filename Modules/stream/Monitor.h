#pragma once

#include "dsp/Block.h"
#include "ring/RingBuffer.h"
#include "stream/Engine.h"

namespace tactus::stream {

/// Carries meters and samples from the audio thread to one reader, without either waiting.
class Monitor {
public:
    Monitor();

    // The audio thread.

    void noteInputPeak(int channel, int channels, float peak) noexcept { raise(inputPeaks, channel, channels, peak); }
    void noteOutput(const dsp::Block& dry, const dsp::Block& output, int samples) noexcept;
    void noteWork(double busySeconds, double audioSeconds) noexcept;
    void noteMissedDeadline() noexcept { missedDeadlines.fetch_add(1, std::memory_order_relaxed); }
    void restart() noexcept;

    // The reader. Engine documents these.

    Meters takeMeters() noexcept;
    void openTap(bool open) noexcept;
    size_t readTap(std::span<float> input, std::span<float> output) noexcept;

private:
    using Peaks = std::array<std::atomic<float>, 2>;
    static void raise(Peaks& peaks, int channel, int channels, float peak) noexcept;

    Peaks inputPeaks{}, outputPeaks{};
    std::atomic<float> load{0};
    std::atomic<uint64_t> missedDeadlines{0};
    std::atomic<bool> tapOpen{false};
    ring::RingBuffer tap; ///< frames of (input, output)
    std::vector<float> tapFrames;
};

} // namespace tactus::stream
