#include "Cli/Commands.h"
#include "Cli/Json.h"
#include "Cli/Terminal.h"
#include "offline/Evaluator.h"
#include "runtime/Player.h"

#include <cmath>

namespace tactus::cli {
namespace {

constexpr double toleranceDb = -80;
constexpr int64_t searchSamples = 1024; ///< how far from the reported latency the true one is looked for

/// Planar audio.
struct Signal {
    int64_t channels = 0, length = 0;
    std::vector<float> samples;

    double at(int64_t channel, int64_t index) const { return samples[channel * length + index]; }
};

/// The silence after which the offline network is in the state that the stream starts in.
int64_t settlingSamples(const Rig& rig) {
    if (rig.model.network.start != graph::Start::Settled)
        return 0;
    return rig.facts().receptiveFieldSamples + (rig.facts().recurrent ? 96'000 : 0);
}

/// The offline network's output, from the moment that `input` begins.
Signal playOffline(const Rig& rig, const Signal& input) {
    const auto& graph = rig.model.network.graph;
    const int64_t settling = settlingSamples(rig), lead = settling + rig.facts().alignmentSamples;
    std::vector<graph::Tensor> tensors{{.shape = {input.channels, lead + input.length}}};
    for (int64_t channel = 0; channel < input.channels; ++channel)
        for (int64_t index = -lead; index < input.length; ++index)
            tensors[0].data.push_back(index < 0 ? 0 : input.at(channel, index));
    auto knob = rig.knobValues.begin();
    for (const auto wire : std::span(graph.inputs).subspan(1)) {
        const auto shape = graph::fixedExtents(graph.shape(wire));
        const auto end = knob + graph::elementCount(shape);
        tensors.push_back({.shape = shape, .data = {knob, end}});
        knob = end;
    }

    const auto result = offline::evaluate(graph, tensors).at(0);
    Signal output{result.shape[0], result.shape[1] - settling};
    for (int64_t channel = 0; channel < output.channels; ++channel) {
        const auto start = result.data.begin() + channel * result.shape[1] + settling;
        output.samples.insert(output.samples.end(), start, start + output.length);
    }
    return output;
}

Signal playStream(const Rig& rig, Signal input) {
    runtime::Player player(rig.model.playable.plan, 1,
                           std::vector<float>(rig.knobValues.begin(), rig.knobValues.end()));
    Signal output{rig.facts().outputChannels, input.length};
    output.samples.resize(output.channels * output.length);
    std::vector<float*> from(input.channels), to(output.channels);
    RandomBlockSizes sizes;
    for (int64_t at = 0; at < input.length;) {
        const auto size = std::min<int64_t>(sizes.next(), input.length - at);
        pointToChannels(from, input.samples.data(), input.length, at);
        pointToChannels(to, output.samples.data(), input.length, at);
        player.process(from.data(), to.data(), static_cast<int>(size));
        at += size;
    }
    return output;
}

/// Over the first `length` samples of `reference`, against `streamed` from `lag` on.
double errorEnergy(const Signal& streamed, const Signal& reference, int64_t lag, int64_t length) {
    double energy = 0;
    for (int64_t channel = 0; channel < reference.channels; ++channel)
        for (int64_t index = 0; index < length; ++index) {
            const double error = streamed.at(channel, lag + index) - reference.at(channel, index);
            energy += error * error;
        }
    return energy;
}

/// Leaves out each channel's mean, so that an offset cannot hide an error.
double varyingEnergy(const Signal& signal, int64_t length) {
    double energy = 0;
    for (int64_t channel = 0; channel < signal.channels; ++channel) {
        double mean = 0;
        for (int64_t index = 0; index < length; ++index)
            mean += signal.at(channel, index) / static_cast<double>(length);
        for (int64_t index = 0; index < length; ++index)
            energy += (signal.at(channel, index) - mean) * (signal.at(channel, index) - mean);
    }
    return energy;
}

/// A gliding tone with a little noise: loud enough to drive an amp, and not all taken out by a denoiser.
Signal testSignal(int64_t channels, int64_t length) {
    Signal signal{channels, length, testNoise(channels * length)};
    for (int64_t index = 0; index < channels * length; ++index) {
        const auto time = static_cast<double>(index);
        const double phase = 0.04 * time + 30 * std::sin(0.0005 * time);
        signal.samples[index] =
            static_cast<float>(0.2 * signal.samples[index] + 0.2 * std::sin(phase) + 0.1 * std::sin(3 * phase));
    }
    return signal;
}

} // namespace

int verify(const ModelChoice& choice, const VerifyOptions& options) {
    const Rig rig(choice);
    const auto& facts = rig.facts();
    const int64_t reported = stream::latencyOf(rig.model.playable, rig.naturalRate()).totalSamples();
    // The offline output has this lag too, so comparing with it cannot show it.
    const int64_t declared = facts.declaredDelaySamples + rig.model.playable.extraDelaySamples;
    const int64_t expectedLag = reported - declared;

    const int64_t length = 8192 + facts.receptiveFieldSamples + 4 * facts.periodSamples;
    const auto input = testSignal(facts.inputChannels, length + expectedLag + searchSamples + facts.periodSamples);
    const auto reference = playOffline(rig, input), streamed = playStream(rig, input);
    const int64_t compared = std::min(length, reference.length);
    const double energy = varyingEnergy(reference, compared),
                 error = errorEnergy(streamed, reference, expectedLag, compared);
    if (!std::isfinite(energy) || energy == 0)
        throw ModelError(std::string("the offline network's output is ") + (energy == 0 ? "constant" : "not finite") +
                         " for the test signal, so there is nothing to compare");

    int64_t bestLag = expectedLag;
    double leastError = error;
    for (int64_t lag = std::max<int64_t>(0, expectedLag - searchSamples); lag <= expectedLag + searchSamples; ++lag)
        if (const double candidate = errorEnergy(streamed, reference, lag, compared); candidate < leastError) {
            leastError = candidate;
            bestLag = lag;
        }

    const double errorDb = 10 * std::log10(error / energy + 1e-20);
    const int64_t measured = bestLag + declared;
    const bool passed = errorDb <= toleranceDb && measured == reported;
    if (options.json) {
        printJson({{"passed", passed},
                   {"error_db", errorDb},
                   {"reported_latency_samples", reported},
                   {"measured_latency_samples", measured},
                   {"compared_samples", compared}});
    } else {
        printFact("Compared",
                  std::to_string(compared) + " samples, streamed in random blocks and offline in double precision");
        printFact("Error", fixed(errorDb, 1) + " dB (at most " + number(toleranceDb) + " dB passes)");
        printFact("Latency", std::to_string(reported) + " samples reported, " + std::to_string(measured) + " measured" +
                                 (declared > 0 ? " (" + std::to_string(declared) +
                                                     " of both are the declared delay, taken on trust)"
                                               : ""));
        printFact("Result", passed ? "the model streams exactly" : "the stream differs from the offline network");
    }
    if (!passed)
        complain("the stream differs from the offline network");
    return passed ? 0 : 1;
}

} // namespace tactus::cli
