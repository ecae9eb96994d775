#pragma once

#include "stream/ResampledPlayer.h"

namespace tactus::stream {

/// Joins the host's channels to the lanes of a Player, which are the channels of all its copies of the model.
/// HostFormat gives the rule.
struct Routing {
    /// Throws std::runtime_error for a layout that cannot be played.
    Routing(const HostFormat& format, const runtime::PlanFacts& facts);

    /// Makes the host's outputs from the Player's.
    void gather(const float* const* lanes, float* const* output, int samples) const noexcept;

    int copies = 0, outputLanes = 0;
    std::vector<int> channelOfInputLane;
    std::vector<std::vector<int>> lanesOfOutputChannel; ///< averaged
    bool oneToOne = false;                              ///< each lane is the host's channel of the same number
};

} // namespace tactus::stream
