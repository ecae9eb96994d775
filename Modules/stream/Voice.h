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
    /// Whether the knobs are still where the model was settled.
    bool settledFor(const Controls& controls) noexcept;
    float inputGain() const noexcept { return drive.target(); }
    Worker* worker() const noexcept { return workerThread.get(); }

    void followLevels(const Controls& controls, Change change) noexcept;
    void followKnobs(const Controls& controls, Change change) noexcept;

    /// Fills `wet` and `dry` with up to `maxChunkSamples`. If there is an `inputFade`, it is applied to the
    /// model's input, and advanced. Returns false if the worker was late.
    bool process(const dsp::Block& input, int samples, Callback callback, dsp::Ramp* inputFade) noexcept;
    /// All that a raw voice with no worker does, without the copies.
    void processDirectly(const float* const* input, float* const* output, int samples) noexcept {
        player.process(input, output, samples);
    }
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

    GlidingPlayer player;
    std::unique_ptr<Worker> workerThread;
    dsp::Block driven;
    std::vector<Channel> channels;
    dsp::Ramp drive{1}, level{1};
    dsp::Ramp fallback; ///< the dry path's share while the worker is late
};

} // namespace tactus::stream
