#pragma once

#include <optional>

namespace tactus::dsp {

/// A noise gate for one channel, which listens to one signal and turns down another. Off at first.
///
/// The level is the power, averaged with a half-life of 10 ms. At d dB under the threshold, the gain is -0.2 d² dB,
/// down to -80 dB. It crosses that range upwards in 5 ms, and downwards, after holding for 10 ms, in 50 ms.
class Gate {
public:
    explicit Gate(double sampleRate) noexcept;

    /// With none, the gate opens and stays open.
    void setThreshold(std::optional<float> thresholdDb) noexcept;
    void process(const float* key, float* samples, int count) noexcept;
    /// Goes to the state after a long silence.
    void reset() noexcept;

private:
    bool idle() const noexcept { return !threshold && previousGain == 1 && nextGain == 1; }
    void decide() noexcept;

    float powerKept, openStepDb, closeStepDb;
    int holdSteps;

    std::optional<float> threshold;
    float power = 0, gainDb = 0, previousGain = 1, nextGain = 1;
    int holdLeft = 0, position = 0;
};

} // namespace tactus::dsp
