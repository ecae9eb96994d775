#include "library/Load.h"

#include "graph/Limits.h"
#include "stream/Latency.h"

namespace tactus::library {
namespace {

void requireWithin(double value, double lowest, double highest, const std::string& what) {
    if (!(value >= lowest && value <= highest))
        throw ModelError(what + " must be from " + std::to_string(static_cast<int64_t>(lowest)) + " to " +
                         std::to_string(static_cast<int64_t>(highest)));
}

} // namespace

AnalysedModel analyseModel(const formats::ModelFiles& files, const LoadOptions& options) {
    requireWithin(options.size, 0, 1, "the size");
    requireWithin(static_cast<double>(options.delaySamples), 0, limits::latencySamples, "the delay in samples");

    auto [network, metadata] = formats::importModel(files, {.size = options.size});
    stream::PlayableModel playable{.sampleRate = options.modelRate ? options.modelRate : metadata.sampleRate,
                                   .ampCapture = metadata.ampCapture,
                                   .loudnessDb = metadata.loudnessDb,
                                   .inputLevelDbu = metadata.inputLevelDbu,
                                   .outputLevelDbu = metadata.outputLevelDbu,
                                   .extraDelaySamples = options.delaySamples};
    if (playable.sampleRate)
        requireWithin(*playable.sampleRate, stream::minSampleRate, stream::maxSampleRate, "the model's rate in Hz");
    for (const auto& knob : network.knobs)
        playable.knobs.push_back({knob.id, knob.name, knob.min, knob.max, knob.defaultValue});

    auto [plan, timings] = pulse::pulse(network, options.pulse);
    playable.plan = std::move(plan);
    return {{std::move(playable), std::move(metadata)}, std::move(network), std::move(timings)};
}

LoadedModel loadModel(const formats::ModelFiles& files, const LoadOptions& options) {
    auto analysed = analyseModel(files, options);
    return {std::move(analysed.playable), std::move(analysed.metadata)};
}

} // namespace tactus::library
