#include "dsp/DcFilter.h"

#include <numbers>

namespace tactus::dsp {

DcFilter::DcFilter(double sampleRate, float restingLevel) noexcept : resting(restingLevel), offset(restingLevel) {
    const double warped = std::tan(std::numbers::pi * cornerHz / sampleRate);
    coefficient = 2 * warped / (1 + warped);
}

void DcFilter::switchTo(bool on, int fadeSamples) noexcept {
    if (amount.restsAt(0))
        reset();
    amount.moveTo(on ? 1 : 0, fadeSamples);
}

void DcFilter::process(float* samples, int count) noexcept {
    if (amount.restsAt(0))
        return;
    // The bilinear transform's low-pass is the mean of this state before and after each sample.
    double state = offset;
    const double take = coefficient, keep = 1 - coefficient;
    const auto lowPass = [&](double x) {
        const double before = state;
        state = keep * state + take * x;
        return static_cast<float>(0.5 * (before + state));
    };
    const Ramp share = amount;
    if (share.moving())
        for (int i = 0; i < count; ++i)
            samples[i] -= share.at(i) * lowPass(samples[i]);
    else
        for (int i = 0; i < count; ++i)
            samples[i] -= lowPass(samples[i]);
    offset = state;
    amount.advance(count);
}

} // namespace tactus::dsp
