#pragma once

#include "dsp/Block.h"
#include "dsp/Delay.h"
#include "runtime/Player.h"
#include "stream/Engine.h"

namespace tactus::stream {

/// Plays an impulse response at the host's rate, with no latency.
///
/// Construct and destroy it off the audio thread; the rest is the audio thread's.
class Cabinet {
public:
    /// Returns `response` with equal lengths, no silence at the end, and a safe gain. Throws std::runtime_error,
    /// in words for the user, if it cannot be played.
    static ImpulseResponse checked(ImpulseResponse response);

    /// `response` has been checked.
    Cabinet(const ImpulseResponse& response, const Setup& setup);

    bool empty() const noexcept { return channels.empty(); }
    int warmUpSamples() const noexcept { return warmUp; }

    /// In place, up to `Setup::chunkSamples`.
    void process(const dsp::Block& block, int samples) noexcept;
    void reset() noexcept;

private:
    struct Segment {
        dsp::Delay delay; ///< from the segment before
        runtime::Player player;
    };

    std::vector<std::vector<Segment>> channels;
    dsp::Block scratch;
    int warmUp = 0;
};

/// How long `response` lasts; 0 if there is none.
double secondsOf(const ImpulseResponse& response) noexcept;

} // namespace tactus::stream
