#pragma once

#include "dsp/Ramp.h"

#include <array>

namespace tactus::dsp {

/// Bass (a shelf at 150 Hz, ±20 dB), middle (a peak at 425 Hz, ±15 dB) and treble (a shelf at 1.8 kHz, ±10 dB).
/// When flat it costs nothing and changes no bit.
class Tone {
public:
    /// Each from 0 to 10.
    struct Knobs {
        float bass = 5, middle = 5, treble = 5;
        friend bool operator==(const Knobs&, const Knobs&) = default;
    };

    /// Longer than it rings at any setting, to -60 dB.
    static constexpr double tailSeconds = 0.03;

    Tone(double sampleRate, int channels);

    void moveTo(const Knobs& target, int fadeSamples) noexcept;
    void process(const Block& block, int samples) noexcept;
    void reset() noexcept;

private:
    /// A state-variable filter, which stays stable wherever its coefficients are interpolated.
    struct Band {
        double warped = 0, damping = 0, direct = 1, bandPass = 0, lowPass = 0;
    };
    struct Memory {
        double bandPass = 0, lowPass = 0;
    };
    struct Section;
    using Bands = std::array<Band, 3>;

    bool flat() const noexcept { return knobs == Knobs{} && !progress.moving(); }
    Bands design() const noexcept;
    Bands bandsAt(int index) const noexcept;

    double rate;
    Knobs knobs;
    Bands from, to;
    Ramp progress{1};
    std::vector<std::array<Memory, 3>> memories;
};

} // namespace tactus::dsp
