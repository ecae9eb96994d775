#pragma once

#include "dsp/Ramp.h"
#include "stream/ResampledPlayer.h"

namespace tactus::stream {

/// How a new value takes hold.
enum class Change { Glide, Jump };

/// Every parameter takes this long to reach a new value.
inline constexpr double glideSeconds = 0.03;

inline int glideSamples(Change change, double sampleRate) noexcept {
    return change == Change::Glide ? dsp::samplesIn(glideSeconds, sampleRate) : 0;
}

/// A ResampledPlayer whose knobs move smoothly. They move in short steps, since each step makes the model
/// recompute what depends on them.
class GlidingPlayer {
public:
    GlidingPlayer(const PlayableModel& model, const HostFormat& format, std::span<const float> knobs)
        : player(model, format, knobs), sampleRate(format.sampleRate), ramps(knobs.begin(), knobs.end()),
          values(knobs.begin(), knobs.end()), inputCursor(format.inputChannels), outputCursor(format.outputChannels) {}

    size_t knobCount() const noexcept { return values.size(); }
    float restingLevel(int channel) const noexcept { return player.restingLevel(channel); }

    void moveKnobs(std::span<const float> targets, Change change) noexcept {
        const int steps = (glideSamples(change, sampleRate) + stepSamples - 1) / stepSamples;
        for (size_t knob = 0; knob < ramps.size(); ++knob)
            ramps[knob].moveTo(targets[knob], steps);
        if (change == Change::Jump) {
            player.setKnobs(targets);
            stepSamplesLeft = 0;
        }
    }

    void process(const float* const* input, float* const* output, int samples) noexcept {
        for (int done = 0, count = 0; done < samples; done += count) {
            if (stepSamplesLeft == 0 && std::ranges::any_of(ramps, &dsp::Ramp::moving))
                takeStep();
            count = stepSamplesLeft > 0 ? std::min(samples - done, stepSamplesLeft) : samples - done;
            player.process(inputCursor.at(input, done), outputCursor.at(output, done), count);
            stepSamplesLeft = std::max(stepSamplesLeft - count, 0);
        }
    }

    void reset() noexcept { player.reset(); }

private:
    static constexpr int stepSamples = 16;

    void takeStep() noexcept {
        for (size_t knob = 0; knob < ramps.size(); ++knob) {
            values[knob] = ramps[knob].at(0);
            ramps[knob].advance(1);
        }
        player.setKnobs(values);
        stepSamplesLeft = stepSamples;
    }

    ResampledPlayer player;
    double sampleRate;
    std::vector<dsp::Ramp> ramps; ///< counted in steps
    std::vector<float> values;
    int stepSamplesLeft = 0;
    dsp::Cursor<const float> inputCursor;
    dsp::Cursor<float> outputCursor;
};

} // namespace tactus::stream
