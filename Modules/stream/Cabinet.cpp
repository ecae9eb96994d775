#include "stream/Cabinet.h"

#include "impulse/Impulse.h"
#include "stream/Handover.h"
#include "stream/Rates.h"

#include <stdexcept>

namespace tactus::stream {

double secondsOf(const ImpulseResponse& response) noexcept {
    return response.channels.empty() ? 0 : static_cast<double>(response.channels.front().size()) / response.sampleRate;
}

ImpulseResponse Cabinet::checked(ImpulseResponse response) {
    if (response.channels.empty())
        return response;
    response.sampleRate = wholeRate(response.sampleRate, "the impulse response's");
    size_t length = 0;
    for (const std::vector<float>& taps : response.channels) {
        if (!std::ranges::all_of(taps, [](float tap) { return std::isfinite(tap); }))
            throw std::runtime_error("the impulse response holds NaN or infinity");
        const auto last = std::find_if(taps.rbegin(), taps.rend(), [](float tap) { return tap != 0; });
        length = std::max(length, static_cast<size_t>(taps.rend() - last));
    }
    if (length == 0)
        throw std::runtime_error("the impulse response is empty or silent");
    if (static_cast<double>(length) > Engine::maxImpulseSeconds * response.sampleRate)
        throw std::runtime_error("the impulse response is longer than " +
                                 std::to_string(static_cast<int>(Engine::maxImpulseSeconds)) + " seconds");

    // Files are usually normalised to their peak, which makes a cabinet 10 to 20 dB louder than no cabinet.
    double loudest = 1;
    for (std::vector<float>& taps : response.channels) {
        taps.resize(length);
        loudest = std::max(loudest, impulse::pinkNoiseGain(taps, response.sampleRate));
    }
    for (std::vector<float>& taps : response.channels)
        for (float& tap : taps)
            tap = static_cast<float>(tap / loudest);
    return response;
}

Cabinet::Cabinet(const ImpulseResponse& response, const Setup& setup)
    : scratch(2, setup.chunkSamples),
      warmUp(dsp::samplesIn(std::min(secondsOf(response), longestWarmUpSeconds), setup.format.sampleRate)) {
    if (response.channels.empty())
        return;
    const int fileRate = static_cast<int>(response.sampleRate),
              hostRate = wholeRate(setup.format.sampleRate, "the audio's");
    std::vector<std::vector<std::shared_ptr<const runtime::Plan>>> plans;
    for (size_t channel = 0; channel < static_cast<size_t>(setup.format.outputChannels); ++channel) {
        if (channel < response.channels.size())
            plans.push_back(impulse::plansOf(impulse::resampled(response.channels[channel], fileRate, hostRate)));
        std::vector<Segment>& segments = channels.emplace_back();
        for (const auto& plan : plans[channel % plans.size()])
            segments.push_back({{segments.empty() ? 0 : impulse::segmentTaps, setup.chunkSamples}, {plan, 1, {}}});
    }
}

void Cabinet::process(const dsp::Block& block, int samples) noexcept {
    float *const input = scratch[0], *const part = scratch[1];
    for (int channel = 0; channel < std::ssize(channels); ++channel) {
        float* sum = block[channel];
        std::copy_n(sum, samples, input);
        std::fill_n(sum, samples, 0.0f);
        for (Segment& segment : channels[channel]) {
            segment.delay.process(input, input, samples);
            segment.player.process(&input, &part, samples);
            for (int i = 0; i < samples; ++i)
                sum[i] += part[i];
        }
    }
}

void Cabinet::reset() noexcept {
    for (std::vector<Segment>& segments : channels) {
        for (Segment& segment : segments) {
            segment.delay.reset();
            segment.player.reset();
        }
    }
}

} // namespace tactus::stream
