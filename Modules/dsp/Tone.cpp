#include "dsp/Tone.h"

#include <numbers>

namespace tactus::dsp {

/// A Band, ready to run. The form is Andrew Simper's trapezoidal one, whose responses are the usual biquads'.
struct Tone::Section {
    Band band;
    double a1 = 1 / (1 + band.warped * (band.warped + band.damping)), a2 = band.warped * a1, a3 = band.warped * a2;

    double filter(double x, Memory& memory) const noexcept {
        const double difference = x - memory.lowPass;
        const double bandPass = a1 * memory.bandPass + a2 * difference;
        const double lowPass = memory.lowPass + a2 * memory.bandPass + a3 * difference;
        memory = {2 * bandPass - memory.bandPass, 2 * lowPass - memory.lowPass};
        return band.direct * x + band.bandPass * bandPass + band.lowPass * lowPass;
    }
};

Tone::Tone(double sampleRate, int channels)
    : rate(sampleRate), from(design()), to(from), memories(static_cast<size_t>(channels)) {}

Tone::Bands Tone::design() const noexcept {
    const auto warp = [&](double hertz) { return std::tan(std::numbers::pi * std::min(hertz / rate, 0.45)); };
    const auto rootGain = [](double knob, double rangeDb) { return std::pow(10.0, rangeDb * (knob - 5) / 5 / 40); };
    const double bass = rootGain(knobs.bass, 20), middle = rootGain(knobs.middle, 15),
                 treble = rootGain(knobs.treble, 10);
    const double shelf = 1 / 0.707, peak = 1 / ((middle < 1 ? 1.5 : 0.7) * middle);
    return {
        {{warp(150) / std::sqrt(bass), shelf, 1, shelf * (bass - 1), bass * bass - 1},
         {warp(425), peak, 1, peak * (middle * middle - 1), 0},
         {warp(1800) * std::sqrt(treble), shelf, treble * treble, shelf * (1 - treble) * treble, 1 - treble * treble}}};
}

Tone::Bands Tone::bandsAt(int index) const noexcept {
    const double left = 1 - progress.at(index);
    Bands bands = to;
    for (size_t i = 0; i < bands.size(); ++i)
        for (const auto field : {&Band::warped, &Band::damping, &Band::direct, &Band::bandPass, &Band::lowPass})
            bands[i].*field += left * (from[i].*field - to[i].*field);
    return bands;
}

void Tone::moveTo(const Knobs& target, int fadeSamples) noexcept {
    if (target == knobs && fadeSamples > 0)
        return;
    if (flat())
        reset();
    from = bandsAt(-1);
    knobs = target;
    to = design();
    progress = Ramp(0);
    progress.moveTo(1, fadeSamples);
}

void Tone::reset() noexcept {
    std::ranges::fill(memories, std::array<Memory, 3>{});
}

void Tone::process(const Block& block, int samples) noexcept {
    if (flat())
        return;
    const auto run = [&](const Bands& bands, int begin, int end) {
        const Section bass{bands[0]}, middle{bands[1]}, treble{bands[2]};
        for (int channel = 0; channel < block.channels(); ++channel) {
            float* x = block[channel];
            auto& memory = memories[static_cast<size_t>(channel)];
            for (int i = begin; i < end; ++i)
                x[i] = static_cast<float>(
                    treble.filter(middle.filter(bass.filter(x[i], memory[0]), memory[1]), memory[2]));
        }
    };
    int done = 0;
    for (; done < samples && progress.moving(); ++done, progress.advance(1))
        run(bandsAt(0), done, done + 1);
    run(to, done, samples);
}

} // namespace tactus::dsp
