#include "dsp/DcFilter.h"

#include <numbers>

namespace tactus::dsp {

DcFilter::DcFilter(double sampleRate, float restingLevel) noexcept : resting(restingLevel) {
    const double warped = std::tan(std::numbers::pi * cornerHz / sampleRate);
    coefficient = 2 * warped / (1 + warped);
    reset();
}

void DcFilter::switchTo(bool on, int fadeSamples) noexcept {
    if (amount.restsAt(0))
        reset();
    amount.moveTo(on ? 1 : 0, fadeSamples);
}

void DcFilter::process(float* samples, int count) noexcept {
    if (amount.restsAt(0))
        return;
    // The bilinear transform's low-pass is the mean of a state before and after each sample. The state is
    // `keep * state + take * x`, but made from the one before last, so that two samples can be under way at once.
    Past now = past;
    const double take = coefficient, keep = 1 - coefficient;
    const auto lowPass = [&](double x) {
        const double taken = take * x;
        now = {keep * keep * now.earlierState + (keep * now.taken + taken), now.state, taken};
        return static_cast<float>(0.5 * (now.earlierState + now.state));
    };
    const Ramp share = amount;
    if (share.moving())
        for (int i = 0; i < count; ++i)
            samples[i] -= share.at(i) * lowPass(samples[i]);
    else
        for (int i = 0; i < count; ++i)
            samples[i] -= lowPass(samples[i]);
    past = now;
    amount.advance(count);
}

} // namespace tactus::dsp
