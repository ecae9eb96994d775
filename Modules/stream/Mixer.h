#pragma once

#include "dsp/Tone.h"
#include "stream/Cabinet.h"
#include "stream/Handover.h"
#include "stream/Monitor.h"
#include "stream/Voice.h"

namespace tactus::stream {

/// The audio thread's side of an Engine, for one Setup: the voices, and the part of the chain that they share.
///
/// Construct and destroy it off the audio thread. Handover says who may use `voices` and `cabinets`.
class Mixer {
public:
    Mixer(const Setup& setup, std::unique_ptr<Voice> voice, std::unique_ptr<Cabinet> cabinet, const Controls& source,
          Monitor& sink);

    /// Whether the stream has had its first sample.
    bool started() const noexcept { return hasStarted; }
    void process(const float* const* input, float* const* output, Callback callback) noexcept;
    void reset() noexcept;

    Handover<Voice> voices;
    Handover<Cabinet> cabinets;

private:
    void takeChanges(bool offline) noexcept;
    void followControls(Change change, Change knobChange) noexcept;
    void takeInput(const float* const* input, int offset, int samples) noexcept;
    bool playVoices(int samples, Callback callback) noexcept;
    void playChain(const Voice& voice, int samples) noexcept;
    void playCabinets(const dsp::Block& block, int samples) noexcept;
    double takeWorkerSeconds() const noexcept;

    const Controls& controls;
    Monitor& monitor;
    const double sampleRate;
    const bool raw;
    const int chunkSamples;

    bool hasStarted = false, wasOffline = false;
    uint32_t followedRevision = 0;
    dsp::Block cleanInput, beforeCabinet, incomingCabinet;
    dsp::Tone tone;
    dsp::Ramp cabinetOff, dryShare, outputGain{1}, bypass;
};

} // namespace tactus::stream
