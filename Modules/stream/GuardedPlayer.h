#pragma once

#include "dsp/Block.h"
#include "runtime/Player.h"
#include "stream/Routing.h"

namespace tactus::stream {

/// Larger samples count as infinite, since arithmetic on them could overflow.
inline constexpr float finiteLimit = 1e30f;

/// A runtime::Player whose output is always finite.
///
/// A sample that is not gives way to the resting level, and starts a watch of `chunkSamples`. If more come in
/// the second half of the watch, they are taken to be stuck in the model's state, and it is reset at the end.
class GuardedPlayer {
public:
    struct Watch {
        int samplesLeft = 0;
        bool stuck = false;
    };

    /// With no plan it is a wire.
    GuardedPlayer(const PlayableModel& model, const Routing& routing, std::span<const float> knobs);

    /// Up to `chunkSamples`.
    void process(const float* const* input, float* const* output, int samples) noexcept;
    void reset() noexcept;

    /// A whole pulse fits in it. No watch is shorter than a call, so where a reset falls does not depend on the blocks.
    const int chunkSamples;
    std::optional<runtime::Player> player;
    dsp::Block restingLevels; ///< one sample for each output lane
    Watch watch;

private:
    dsp::Cursor<const float> inputCursor;
    dsp::Cursor<float> outputCursor;
};

} // namespace tactus::stream
