#include "dsp/Ramp.h"

namespace tactus::dsp {

void Ramp::moveTo(float target, int lengthSamples, int delaySamples) noexcept {
    if (lengthSamples == 0) {
        *this = Ramp(target);
    } else if (target != end) {
        start = at(-1);
        end = target;
        length = lengthSamples;
        remaining = lengthSamples + delaySamples;
    }
}

void Ramp::scale(const Block& block, int samples) noexcept {
    if (restsAt(1))
        return;
    const Ramp gain = *this; // a copy, which the samples cannot alias
    for (int channel = 0; channel < block.channels(); ++channel) {
        float* x = block[channel];
        if (gain.moving())
            for (int i = 0; i < samples; ++i)
                x[i] *= gain.at(i);
        else
            for (int i = 0; i < samples; ++i)
                x[i] *= gain.end;
    }
    advance(samples);
}

void Ramp::blend(const Block& block, const Block& other, int samples) noexcept {
    if (restsAt(0))
        return;
    const Ramp share = *this;
    for (int channel = 0; channel < block.channels(); ++channel) {
        float* x = block[channel];
        const float* y = other[channel];
        for (int i = 0; i < samples; ++i)
            x[i] = x[i] * (1 - share.at(i)) + y[i] * share.at(i);
    }
    advance(samples);
}

} // namespace tactus::dsp
