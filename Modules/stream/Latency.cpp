#include "stream/Rates.h"

#include "dsp/Resampler.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <sstream>
#include <stdexcept>

namespace tactus::stream {
namespace {

constexpr int64_t maxLatencySamples = int64_t{1} << 24; // the dry path holds this many for each channel

int64_t lagOf(const PlayableModel& model) {
    if (model.extraDelaySamples < 0 || model.extraDelaySamples > maxLatencySamples)
        throw std::runtime_error("the model's delay must be from 0 to " + std::to_string(maxLatencySamples) +
                                 " samples, not " + std::to_string(model.extraDelaySamples));
    return model.plan ? factsOf(model).latencySamples + model.extraDelaySamples : 0;
}

/// A convolutional model works on 16 samples at once, so resampling a block of 64 to 70 would make it pay for 80
/// every time. Rates that are octaves apart keep such blocks whole, and other models have no such step.
int groupSamplesFor(const runtime::PlanFacts& facts, int hostRate, int modelRate) {
    const auto [lower, higher] = std::minmax(hostRate, modelRate);
    const bool octavesApart = higher % lower == 0 && std::has_single_bit(static_cast<unsigned>(higher / lower));
    return octavesApart || facts.recurrent || facts.periodSamples > 1 ? 1 : 16;
}

} // namespace

const runtime::PlanFacts& factsOf(const PlayableModel& model) noexcept {
    static constexpr runtime::PlanFacts wire;
    return model.plan ? runtime::factsOf(*model.plan) : wire;
}

int wholeRate(double rate, const char* whose) {
    if (rate >= minSampleRate && rate <= maxSampleRate)
        return static_cast<int>(std::lround(rate));
    std::ostringstream message;
    message.imbue(std::locale::classic());
    message << whose << " sample rate must be from " << minSampleRate << " to " << maxSampleRate << " Hz, not " << rate;
    throw std::runtime_error(message.str());
}

Rates::Rates(const PlayableModel& playable, double hostRate)
    : host(wholeRate(hostRate, "the audio's")),
      model(playable.plan && playable.sampleRate ? wholeRate(*playable.sampleRate, "the model's") : host),
      lagSamples(lagOf(playable)), groupSamples(groupSamplesFor(factsOf(playable), host, model)) {
    // The two filters take their span, at the lower rate. The sum is rounded up, and the filter on the way
    // back is shifted by the fraction that this adds.
    constexpr int64_t span = dsp::Resampler::spanSamples;
    const int64_t wait = lagSamples + groupSamples - 1;
    const auto roundedUp = [&](int64_t modelSamples) { return (modelSamples * host + model - 1) / model; };
    const int64_t total = !differ() ? lagSamples : host < model ? span + roundedUp(wait) : roundedUp(span + wait);
    if (total > maxLatencySamples)
        throw std::runtime_error("the latency at this sample rate would be " + std::to_string(total) +
                                 " samples; the limit is " + std::to_string(maxLatencySamples));
    latency.modelSamples = static_cast<int>(std::lround(toHost(static_cast<double>(lagSamples))));
    latency.resamplerSamples = static_cast<int>(total) - latency.modelSamples;
}

Latency latencyOf(const PlayableModel& model, double hostRate, int workerSamples) {
    Latency latency = Rates(model, hostRate).latency;
    latency.workerSamples = workerSamples;
    return latency;
}

int chunkSamplesFor(const PlayableModel& model, double hostRate) {
    constexpr double most = 4 * runtime::pulseSamplesLimit;
    const double samples = Rates(model, hostRate).toHost(factsOf(model).longestPulseSamples);
    return static_cast<int>(std::clamp<double>(samples, usualChunkSamples, most));
}

} // namespace tactus::stream
