#include "stream/Voice.h"

#include "stream/Handover.h"
#include "stream/Rates.h"

namespace tactus::stream {
namespace {

constexpr double matchedLoudnessDb = -18;
constexpr double fallbackFadeSeconds = 0.005;

/// A correction from a file's metadata. One beyond any real equipment comes from a bad field, and could deafen.
double correctionDb(std::optional<double> from, std::optional<double> to) noexcept {
    constexpr double plausibleDb = 40;
    return from && to && std::abs(*to - *from) <= plausibleDb ? *to - *from : 0;
}

} // namespace

Voice::Voice(PlayableModel playable, GlidingPlayer settled, std::vector<float> knobs, const Setup& setup,
             const Latency& latency)
    : wet(setup.format.outputChannels, setup.chunkSamples), dry(setup.format.outputChannels, setup.chunkSamples),
      model(std::move(playable)), sampleRate(setup.format.sampleRate), raw(setup.raw), settledKnobs(std::move(knobs)),
      knobValues(settledKnobs), player(std::move(settled)), driven(setup.format.inputChannels, setup.chunkSamples) {
    const runtime::PlanFacts& facts = factsOf(model);
    const double longest = longestWarmUpSeconds * sampleRate;
    const double memory = Rates(model, sampleRate).toHost(static_cast<double>(facts.receptiveFieldSamples));
    warmUp = latency.totalSamples() + latency.resamplerSamples +
             static_cast<int>(facts.recurrent ? longest : std::min(memory, longest));
    for (int channel = 0; channel < wet.channels(); ++channel) {
        const float resting = player.restingLevel(channel);
        channels.push_back(
            {{latency.totalSamples(), setup.chunkSamples}, {sampleRate, resting}, dsp::Gate(sampleRate), resting});
    }
    if (latency.workerSamples > 0)
        workerThread = std::make_unique<Worker>(player, setup, latency);
}

bool Voice::settledFor(const Controls& controls) noexcept {
    controls.readKnobs(model.knobs, knobValues);
    return knobValues == settledKnobs && !playedThroughReset;
}

void Voice::followKnobs(const Controls& controls, Change change) noexcept {
    controls.readKnobs(model.knobs, knobValues);
    if (workerThread)
        workerThread->moveKnobs(knobValues, change);
    else
        player.moveKnobs(knobValues, change);
}

void Voice::followLevels(const Controls& controls, Change change) noexcept {
    if (raw)
        return;
    const auto mode = controls.choice<OutputMode>(Parameter::OutputMode);
    const double interfaceDbu = controls[Parameter::InterfaceLevel];
    const bool calibratesInput = mode == OutputMode::Calibrated || controls.isOn(Parameter::CalibrateInput);
    const double driveDb =
        controls[Parameter::InputGain] + (calibratesInput ? correctionDb(model.inputLevelDbu, interfaceDbu) : 0);
    const double levelDb = mode == OutputMode::Calibrated ? correctionDb(interfaceDbu, model.outputLevelDbu)
                           : mode == OutputMode::Matched && model.ampCapture
                               ? correctionDb(model.loudnessDb, matchedLoudnessDb)
                               : 0;
    const int glide = glideSamples(change, sampleRate);
    drive.moveTo(dsp::gainOf(driveDb), glide);
    level.moveTo(dsp::gainOf(levelDb), glide);

    // The gate listens to the dry path, which is aligned with the model's output but has no input gain.
    std::optional<float> threshold;
    if (const float gateDb = controls[Parameter::Gate]; gateDb > infoOf(Parameter::Gate).min)
        threshold = static_cast<float>(gateDb - driveDb);
    for (Channel& channel : channels) {
        channel.dcFilter.switchTo(controls.filtersDc(model.ampCapture), glide);
        channel.gate.setThreshold(threshold);
        if (change == Change::Jump)
            channel.gate.reset();
    }
}

bool Voice::process(const dsp::Block& input, int samples, Callback callback, dsp::Ramp* inputFade) noexcept {
    const bool scales = inputFade != nullptr || !drive.restsAt(1);
    if (scales) {
        for (int channel = 0; channel < input.channels(); ++channel)
            std::copy_n(input[channel], samples, driven[channel]);
        drive.scale(driven, samples);
        if (inputFade != nullptr)
            inputFade->scale(driven, samples);
    }
    const float* const* source = (scales ? driven : input).data();

    auto outcome = Worker::Outcome::Played;
    if (workerThread) {
        outcome = workerThread->process(source, wet.data(), samples, callback);
        bridgeGap(outcome == Worker::Outcome::Played, samples);
    } else {
        player.process(source, wet.data(), samples);
    }

    for (int index = 0; index < wet.channels(); ++index) {
        Channel& channel = channels[index];
        channel.delay.process(input[std::min(index, input.channels() - 1)], dry[index], samples);
        if (!raw)
            dsp::replaceWild(wet[index], samples, chainLimit);
        channel.dcFilter.process(wet[index], samples);
        channel.gate.process(dry[index], wet[index], samples);
    }
    level.scale(wet, samples);
    fallback.blend(wet, dry, samples);
    return outcome != Worker::Outcome::Late;
}

void Voice::bridgeGap(bool played, int samples) noexcept {
    // The last sample is held while it fades out. Fresh ones would make a step, so they wait until it has.
    const bool holds = !played || (fallback.target() == 1 && fallback.moving());
    fallback.moveTo(holds ? 1 : 0, dsp::samplesIn(fallbackFadeSeconds, sampleRate));
    for (int index = 0; index < wet.channels(); ++index) {
        if (holds)
            std::fill_n(wet[index], samples, channels[index].lastFromWorker);
        channels[index].lastFromWorker = wet[index][samples - 1];
    }
}

void Voice::reset() noexcept {
    for (Channel& channel : channels)
        channel.delay.reset();
    playedThroughReset = thumpsOnKnobJump() && knobValues != settledKnobs;
    if (playedThroughReset)
        return;
    if (workerThread)
        workerThread->reset();
    else
        player.reset();
    fallback = dsp::Ramp(0);
    for (int index = 0; index < wet.channels(); ++index) {
        channels[index].dcFilter.reset();
        channels[index].lastFromWorker = player.restingLevel(index);
    }
}

} // namespace tactus::stream
