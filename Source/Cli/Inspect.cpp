#include "Cli/Commands.h"
#include "Cli/Json.h"
#include "Cli/Stages.h"
#include "Cli/Terminal.h"

#include <iomanip>

namespace tactus::cli {
namespace {

Json describe(const Rig& rig, double hostRate, const std::vector<Stage>& stages) {
    const auto& [playable, metadata] = static_cast<const library::LoadedModel&>(rig.model);
    const auto& facts = rig.facts();
    const auto latency = stream::latencyOf(playable, hostRate);
    auto knobs = Json::array(), nodes = Json::array();
    for (const auto& knob : playable.knobs)
        knobs.push_back({{"id", knob.id},
                         {"name", knob.name},
                         {"min", knob.min},
                         {"max", knob.max},
                         {"default", knob.defaultValue}});
    for (const auto& stage : stages)
        nodes.push_back({{"name", stage.origin.name},
                         {"operator", stage.origin.operatorName},
                         {"shape", stage.shape},
                         {"samples_per_frame", stage.samplesPerFrame},
                         {"delay_samples", stage.delaySamples},
                         {"added_delay_samples", stage.addedDelaySamples},
                         {"multiply_adds_per_sample", stage.multiplyAddsPerSample}});
    return {{"format", metadata.format},
            {"architecture", metadata.architecture},
            {"name", metadata.name},
            {"author", metadata.author},
            {"gear", metadata.gear},
            {"sample_rate", orNull(playable.sampleRate)},
            {"host_rate", hostRate},
            {"input_channels", facts.inputChannels},
            {"output_channels", facts.outputChannels},
            {"latency_samples", latency.totalSamples()},
            {"model_latency_samples", latency.modelSamples},
            {"resampler_latency_samples", latency.resamplerSamples},
            {"declared_delay_samples", facts.declaredDelaySamples + playable.extraDelaySamples},
            {"alignment_samples", facts.alignmentSamples},
            {"receptive_field_samples", facts.receptiveFieldSamples},
            {"tail_samples", facts.tailSamples},
            {"recurrent", facts.recurrent},
            {"period_samples", facts.periodSamples},
            {"multiply_adds_per_sample", facts.multiplyAddsPerSample},
            {"slimmable", metadata.slimmable},
            {"loudness_db", orNull(metadata.loudnessDb)},
            {"input_level_dbu", orNull(metadata.inputLevelDbu)},
            {"output_level_dbu", orNull(metadata.outputLevelDbu)},
            {"knobs", knobs},
            {"nodes", nodes}};
}

std::string duration(int64_t samples, double rate) {
    return std::to_string(samples) + (samples == 1 ? " sample (" : " samples (") +
           fixed(1000 * static_cast<double>(samples) / rate, 2) + " ms)";
}

void printModel(const Rig& rig, bool rateOverridden) {
    const auto& metadata = rig.model.metadata;
    const auto printText = [](const char* label, const std::string& text) {
        if (!text.empty())
            printFact(label, text);
    };
    printText("Name", metadata.name);
    printText("Author", metadata.author);
    printText("Gear", metadata.gear);
    printFact("Format", metadata.format + (metadata.architecture.empty() ? "" : ", ") + metadata.architecture);
    if (const auto rate = rig.model.playable.sampleRate)
        printFact("Sample rate", number(*rate) + " Hz" +
                                     (rateOverridden || metadata.sampleRateStated
                                          ? ""
                                          : " (the file states none; this is usual for its format)"));
    else
        printFact("Sample rate", "none stated, so it runs at the host's rate; --model-rate sets one");
    printFact("Channels", std::to_string(rig.facts().inputChannels) + " in, " +
                              std::to_string(rig.facts().outputChannels) + " out");
    if (metadata.loudnessDb)
        printFact("Loudness", fixed(*metadata.loudnessDb, 1) + " dB");
    if (metadata.slimmable)
        printFact("Size", "slimmable, with --set size=0 to 1");
    for (const auto& knob : rig.model.playable.knobs)
        printFact("Knob", knob.id + " (" + knob.name + "), " + number(knob.min) + " to " + number(knob.max) +
                              ", default " + number(knob.defaultValue));
}

void printTiming(const Rig& rig, double hostRate) {
    const auto& facts = rig.facts();
    const auto latency = stream::latencyOf(rig.model.playable, hostRate);
    const double modelRate = rig.model.playable.sampleRate.value_or(hostRate);
    printFact("Latency",
              duration(latency.totalSamples(), hostRate) + " at " + number(hostRate) + " Hz" +
                  (latency.resamplerSamples == 0 ? ""
                                                 : ": model " + std::to_string(latency.modelSamples) + ", resampler " +
                                                       std::to_string(latency.resamplerSamples)));
    if (const auto declared = facts.declaredDelaySamples + rig.model.playable.extraDelaySamples; declared > 0)
        printFact("Declared delay", duration(declared, modelRate) + ", part of the latency");
    if (facts.alignmentSamples > 0)
        printFact("Alignment", duration(facts.alignmentSamples, modelRate) + " of silence come first");
    const std::string recurrence = facts.recurrent ? ", and recurrent state" : "";
    printFact("Receptive field", duration(facts.receptiveFieldSamples, modelRate) + recurrence);
    printFact("Tail", duration(facts.tailSamples, modelRate) + recurrence);
    printFact("Work", fixed(facts.multiplyAddsPerSample, 0) + " multiply-adds per sample");
}

void printStages(const std::vector<Stage>& stages, bool all) {
    std::cout << (all ? "\nThe nodes that carry the stream" : "\nThe nodes that change the delay (--nodes shows all)")
              << ", in samples at the model's rate:\n"
              << "   added   delay  samples/frame  multiply-adds  node\n";
    for (const auto& stage : stages)
        if (all || stage.addedDelaySamples != 0)
            std::cout << std::setw(8)
                      << (stage.addedDelaySamples > 0 ? "+" : "") + std::to_string(stage.addedDelaySamples)
                      << std::setw(8) << stage.delaySamples << std::setw(15) << number(stage.samplesPerFrame)
                      << std::setw(15) << fixed(stage.multiplyAddsPerSample, 0) << "  "
                      << printable(stage.origin.name + " (" + stage.origin.operatorName + ")") << '\n';
}

} // namespace

int inspect(const ModelChoice& choice, const InspectOptions& options) {
    const Rig rig(choice);
    const double hostRate = options.hostRate.value_or(rig.naturalRate());
    const auto stages = stagesOf(rig.model);
    if (options.dot) {
        std::cout << drawStages(stages);
    } else if (options.json) {
        printJson(describe(rig, hostRate, stages));
    } else {
        printModel(rig, choice.load.modelRate.has_value());
        printTiming(rig, hostRate);
        if (options.allNodes || rig.facts().latencySamples > rig.facts().declaredDelaySamples)
            printStages(stages, options.allNodes);
    }
    return 0;
}

} // namespace tactus::cli
