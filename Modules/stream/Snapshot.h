#pragma once

#include "dsp/Resampler.h"
#include "stream/GuardedPlayer.h"

#include <array>

namespace tactus::stream {

/// What a checkpoint of a ResampledPlayer holds.
struct Snapshot {
    std::array<int64_t, 5> format{}; ///< both rates, both channel counts and the latency
    GuardedPlayer::Watch watch;
    std::vector<dsp::Resampler::State> resamplers;
    std::string player; ///< runtime::Player's own checkpoint

    std::string encode() const;
    /// Throws std::runtime_error for bytes that are damaged or from a newer version.
    static Snapshot decode(std::string_view bytes);
};

} // namespace tactus::stream
