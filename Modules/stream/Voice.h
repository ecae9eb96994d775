#pragma once

#include "dsp/DcFilter.h"
#include "dsp/Delay.h"
#include "dsp/Gate.h"
#include "stream/Controls.h"
#include "stream/Worker.h"

namespace tactus::stream {

/// In the chain, larger samples count as silence: the filters would ring with them for seconds.
inline constexpr float chainLimit = 1e6f;

/// One model with all that depends on it: its levels, its offset, and the dry path that has its latency.
/// A swap crossfades two of these.
///
/// Construct and destroy it off the audio thread; the rest is the audio thread's.
class Voice {
public:
    /// `settled` plays `playable`, and was made with `knobs`.
    Voice(PlayableModel playable, GlidingPlayer settled, std::vector<float> knobs, const Setup& setup,
          const Latency& latency);

    int warmUpSamples() const noexcept { return warmUp; }
    /// Before a stream's first sample: whether the model is in the state that settling it with these knobs gives.
    bool settledFor(const Controls& controls) noexcept;
    /// An amp capture's offset depends on its knobs, so a jump away from where it was settled would thump.
    bool thumpsOnKnobJump() const noexcept { return model.ampCapture && !raw; }
    float inputGain() const noexcept { return drive.target(); }
    Worker* worker() const noexcept { return workerThread.get(); }

    void followLevels(const Controls& controls, Change change) noexcept;
    void followKnobs(const Controls& controls, Change change) noexcept;

    /// Fills `wet` and `dry` with up to `Setup::chunkSamples`. If there is an `inputFade`, it is applied to the
    /// model's input, and advanced. Returns false if the worker was late.
    bool process(const dsp::Block& input, int samples, Callback callback, dsp::Ramp* inputFade) noexcept;
    /// All that a raw voice with no worker does, without the copies.
    void processDirectly(const float* const* input, float* const* output, int samples) noexcept {
        player.process(input, output, samples);
    }
    /// An amp capture whose knobs have moved plays on instead, since its first state is no longer its rest.
    void reset() noexcept;

    dsp::Block wet, dry; ///< one channel for each output

private:
    struct Channel {
        dsp::Delay delay;
        dsp::DcFilter dcFilter;
        dsp::Gate gate;
        float lastFromWorker;
    };

    void bridgeGap(bool played, int samples) noexcept;

    const PlayableModel model;
    const double sampleRate;
    const bool raw;
    const std::vector<float> settledKnobs;
    std::vector<float> knobValues;
    int warmUp = 0;
    bool playedThroughReset = false;

    GlidingPlayer player;
    std::unique_ptr<Worker> workerThread;
    dsp::Block driven;
    std::vector<Channel> channels;
    dsp::Ramp drive{1}, level{1};
    dsp::Ramp fallback; ///< the dry path's share while the worker is late
};

} // namespace tactus::stream
