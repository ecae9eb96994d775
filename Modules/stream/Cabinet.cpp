#include "stream/Cabinet.h"

#include "impulse/Impulse.h"
#include "stream/Engine.h"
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

Cabinet::Cabinet(const ImpulseResponse& response, const HostFormat& format)
    : warmUp(dsp::samplesIn(std::min(secondsOf(response), longestWarmUpSeconds), format.sampleRate)) {
    if (response.channels.empty())
        return;
    const int fileRate = static_cast<int>(response.sampleRate), hostRate = wholeRate(format.sampleRate, "the audio's");
    std::vector<std::shared_ptr<const runtime::Plan>> plans;
    for (size_t channel = 0; channel < static_cast<size_t>(format.outputChannels); ++channel) {
        if (channel < response.channels.size())
            plans.push_back(impulse::planOf(impulse::resampled(response.channels[channel], fileRate, hostRate)));
        players.emplace_back(plans[channel % plans.size()], 1, std::span<const float>());
    }
}

void Cabinet::process(const dsp::Block& block, int samples) noexcept {
    float* const* channel = block.data();
    for (runtime::Player& player : players) {
        player.process(channel, channel, samples);
        ++channel;
    }
}

void Cabinet::reset() noexcept {
    for (runtime::Player& player : players)
        player.reset();
}

} // namespace tactus::stream
