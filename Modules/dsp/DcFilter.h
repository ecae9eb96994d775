#pragma once

#include "dsp/Ramp.h"

namespace tactus::dsp {

/// A first-order high-pass for one channel, with the same corner at every rate. Off at first.
class DcFilter {
public:
    static constexpr double cornerHz = 5;
    /// How long it rings, to -60 dB.
    static constexpr double tailSeconds = 0.22;

    /// It starts as if its input had always been `restingLevel`, so that offset makes no thump.
    DcFilter(double sampleRate, float restingLevel) noexcept;

    void switchTo(bool on, int fadeSamples) noexcept;
    void process(float* samples, int count) noexcept;
    void reset() noexcept { past = {resting, resting, coefficient * resting}; }

private:
    struct Past {
        double state, earlierState, taken;
    };

    double coefficient, resting;
    Past past{};
    Ramp amount;
};

} // namespace tactus::dsp
