#pragma once

#include "ring/RingBuffer.h"

namespace tactus::dsp {

/// Delays one channel by a whole number of samples.
class Delay {
public:
    Delay(int delaySamples, int maxBlockSamples)
        : queue(static_cast<size_t>(delaySamples) + static_cast<size_t>(maxBlockSamples)), delay(delaySamples),
          silenceLeft(delaySamples) {}

    /// `output` may be `input`.
    void process(const float* input, float* output, int samples) noexcept {
        const int silent = std::min(samples, silenceLeft);
        queue.write(input, static_cast<size_t>(samples));
        queue.read(std::fill_n(output, silent, 0.0f), static_cast<size_t>(samples - silent));
        silenceLeft -= silent;
    }

    /// Takes the same short time for any delay.
    void reset() noexcept {
        queue.clear();
        silenceLeft = delay;
    }

private:
    ring::RingBuffer queue;
    int delay, silenceLeft;
};

} // namespace tactus::dsp
