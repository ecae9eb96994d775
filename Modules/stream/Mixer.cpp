#include "stream/Mixer.h"

#include "kernels/Denormals.h"
#include "stream/GuardedPlayer.h"

namespace tactus::stream {
namespace {

void copy(const dsp::Block& from, const dsp::Block& to, int samples) noexcept {
    for (int channel = 0; channel < from.channels(); ++channel)
        std::copy_n(from[channel], samples, to[channel]);
}

} // namespace

Mixer::Mixer(const Setup& setup, std::unique_ptr<Voice> voice, std::unique_ptr<Cabinet> cabinet, const Controls& source,
             Monitor& sink)
    : voices(std::move(voice), setup.format.sampleRate), cabinets(std::move(cabinet), setup.format.sampleRate),
      controls(source), monitor(sink), sampleRate(setup.format.sampleRate), raw(setup.raw),
      chunkSamples(setup.chunkSamples), cleanInput(setup.format.inputChannels, setup.chunkSamples),
      beforeCabinet(setup.format.outputChannels, setup.chunkSamples),
      incomingCabinet(setup.format.outputChannels, setup.chunkSamples), tone(sampleRate, setup.format.outputChannels) {}

void Mixer::reset() noexcept {
    if (!std::exchange(hasStarted, false))
        return;
    voices.takeNewest();
    cabinets.takeNewest();
    voices.current().reset();
    cabinets.current().reset();
    tone.reset();
}

void Mixer::takeChanges(bool offline) noexcept {
    const bool bounceBegins = offline && !wasOffline;
    wasOffline = offline;
    if (!std::exchange(hasStarted, true) || bounceBegins) {
        voices.takeNewest();
        cabinets.takeNewest();
        followControls(Change::Jump, !offline && voices.current().thumpsOnKnobJump() ? Change::Glide : Change::Jump);
        return;
    }
    cabinets.takeOffer();
    if (voices.takeOffer()) {
        voices.incoming()->followKnobs(controls, Change::Jump);
        voices.incoming()->followLevels(controls, Change::Jump);
    }
    if (controls.revision() != followedRevision)
        followControls(Change::Glide, Change::Glide);
}

void Mixer::followControls(Change change, Change knobChange) noexcept {
    followedRevision = controls.revision();
    // The knobs belong to the newest model; on one that is leaving they may mean something else.
    Voice* incoming = voices.incoming();
    (incoming != nullptr ? *incoming : voices.current()).followKnobs(controls, knobChange);
    if (incoming != nullptr)
        incoming->followLevels(controls, change);
    voices.current().followLevels(controls, change);

    const int glide = glideSamples(change, sampleRate);
    tone.moveTo({controls[Parameter::Bass], controls[Parameter::Middle], controls[Parameter::Treble]}, glide);
    cabinetOff.moveTo(1 - controls[Parameter::Cabinet], glide);
    dryShare.moveTo(1 - controls[Parameter::Mix] / 100, glide);
    outputGain.moveTo(dsp::gainOf(controls[Parameter::OutputGain]), glide);
    bypass.moveTo(controls[Parameter::Bypass], glide);
}

void Mixer::process(const float* const* input, float* const* output, Callback callback) noexcept {
    takeChanges(callback.offline);
    if (raw && voices.incoming() == nullptr && voices.current().worker() == nullptr) {
        voices.current().processDirectly(input, output, callback.samples);
        return;
    }

    const Stopwatch stopwatch;
    const kernels::FlushDenormals flush;
    bool inTime = true;
    for (int done = 0, count = 0; done < callback.samples; done += count) {
        count = std::min(callback.samples - done, chunkSamples);
        takeInput(input, done, count);
        inTime = playVoices(count, callback) && inTime;
        const Voice& voice = voices.current();
        if (!raw)
            playChain(voice, count);
        for (int channel = 0; channel < voice.wet.channels(); ++channel)
            std::copy_n(voice.wet[channel], count, output[channel] + done);
        voices.finishIfFaded();
    }
    if (!inTime)
        monitor.noteMissedDeadline();
    monitor.noteWork(stopwatch.seconds() + takeWorkerSeconds(), callback.samples / sampleRate);
}

void Mixer::takeInput(const float* const* input, int offset, int samples) noexcept {
    for (int channel = 0; channel < cleanInput.channels(); ++channel) {
        std::copy_n(input[channel] + offset, samples, cleanInput[channel]);
        const float peak = dsp::replaceWild(cleanInput[channel], samples, raw ? finiteLimit : chainLimit);
        monitor.noteInputPeak(channel, cleanInput.channels(), peak * voices.current().inputGain());
    }
}

/// Leaves the result in the current voice's blocks.
bool Mixer::playVoices(int samples, Callback callback) noexcept {
    Voice& voice = voices.current();
    const bool inTime = voice.process(cleanInput, samples, callback, nullptr);
    Voice* incoming = voices.incoming();
    if (incoming == nullptr)
        return inTime;
    const bool incomingInTime = incoming->process(cleanInput, samples, callback, &voices.inputFade);
    const bool incomingHeard = voices.outputFade.at(samples - 1) > 0;
    dsp::Ramp(voices.outputFade).blend(voice.dry, incoming->dry, samples);
    voices.outputFade.blend(voice.wet, incoming->wet, samples);
    return inTime && (incomingInTime || !incomingHeard);
}

void Mixer::playChain(const Voice& voice, int samples) noexcept {
    tone.process(voice.wet, samples);
    playCabinets(voice.wet, samples);
    dryShare.blend(voice.wet, voice.dry, samples);
    outputGain.scale(voice.wet, samples);
    bypass.blend(voice.wet, voice.dry, samples);
    monitor.noteOutput(voice.dry, voice.wet, samples);
}

void Mixer::playCabinets(const dsp::Block& block, int samples) noexcept {
    Cabinet* incoming = cabinets.incoming();
    if (incoming == nullptr && cabinets.current().empty()) {
        cabinetOff.advance(samples);
        return;
    }
    // A cabinet that is switched off plays on, so that it is ready when it is switched back.
    copy(block, beforeCabinet, samples);
    cabinets.current().process(block, samples);
    if (incoming != nullptr) {
        copy(beforeCabinet, incomingCabinet, samples);
        cabinets.inputFade.scale(incomingCabinet, samples);
        incoming->process(incomingCabinet, samples);
        cabinets.outputFade.blend(block, incomingCabinet, samples);
        cabinets.finishIfFaded();
    }
    for (int channel = 0; channel < block.channels(); ++channel)
        dsp::replaceWild(block[channel], samples, finiteLimit);
    cabinetOff.blend(block, beforeCabinet, samples);
}

double Mixer::takeWorkerSeconds() const noexcept {
    int64_t nanoseconds = 0;
    for (const Voice* voice : {&voices.current(), voices.incoming()})
        if (voice != nullptr && voice->worker() != nullptr)
            nanoseconds += voice->worker()->takeBusyNanoseconds();
    return 1e-9 * static_cast<double>(nanoseconds);
}

} // namespace tactus::stream
