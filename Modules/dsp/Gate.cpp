#include "dsp/Gate.h"

#include "dsp/Block.h"

#include <algorithm>

namespace tactus::dsp {
namespace {

constexpr int stepSamples = 16; // the gain is decided this often, and interpolated between
constexpr float closedDb = -80;
constexpr double halfLifeSeconds = 0.01, openSeconds = 0.005, holdSeconds = 0.01, closeSeconds = 0.05;

float stepDbFor(double seconds, double sampleRate) {
    return static_cast<float>(-closedDb * stepSamples / (seconds * sampleRate));
}

} // namespace

Gate::Gate(double sampleRate) noexcept
    : powerKept(static_cast<float>(std::pow(0.5, 1 / (halfLifeSeconds * sampleRate)))),
      openStepDb(stepDbFor(openSeconds, sampleRate)), closeStepDb(stepDbFor(closeSeconds, sampleRate)),
      holdSteps(samplesIn(holdSeconds, sampleRate / stepSamples)) {}

void Gate::setThreshold(std::optional<float> thresholdDb) noexcept {
    if (idle())
        reset();
    threshold = thresholdDb;
}

void Gate::reset() noexcept {
    power = 0;
    gainDb = threshold ? closedDb : 0;
    previousGain = nextGain = threshold ? gainOf(closedDb) : 1;
    holdLeft = threshold ? 0 : holdSteps;
    position = 0;
}

void Gate::process(const float* key, float* samples, int count) noexcept {
    for (int done = 0; done < count && !idle();) {
        const int run = std::min(count - done, stepSamples - position);
        const float kept = powerKept, from = previousGain, slope = (nextGain - previousGain) / stepSamples;
        float level = power;
        for (int i = 0; i < run; ++i) {
            level = kept * level + (1 - kept) * key[done + i] * key[done + i];
            samples[done + i] *= from + slope * static_cast<float>(position + i + 1);
        }
        power = level;
        done += run;
        position = (position + run) % stepSamples;
        if (position == 0)
            decide();
    }
}

void Gate::decide() noexcept {
    const float underDb = threshold ? std::max(*threshold - 10 * std::log10(power + 1e-20f), 0.0f) : 0;
    const float wantedDb = std::max(-0.2f * underDb * underDb, closedDb);
    const float lastDb = gainDb;
    if (wantedDb == 0)
        holdLeft = holdSteps;
    if (wantedDb >= gainDb)
        gainDb = std::min(wantedDb, gainDb + openStepDb);
    else if (holdLeft > 0)
        --holdLeft;
    else
        gainDb = std::max(wantedDb, gainDb - closeStepDb);
    previousGain = nextGain;
    if (gainDb != lastDb)
        nextGain = gainOf(gainDb);
}

} // namespace tactus::dsp
