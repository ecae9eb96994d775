#pragma once

#include "runtime/PlanFacts.h"

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace tactus::stream {

struct Knob {
    std::string id, name;
    double min = 0, max = 1, defaultValue = 0.5;

    /// A position is 0 at `min` and 1 at `max`. Neither direction clamps.
    double valueAt(double position) const noexcept { return min + position * (max - min); }
    double positionOf(double value) const noexcept { return max != min ? (value - min) / (max - min) : 0; }
};

/// A model as the front end sees it. Copies share the plan.
struct PlayableModel {
    std::shared_ptr<const runtime::Plan> plan; ///< with none, the input passes through
    std::optional<double> sampleRate;          ///< with none, the model runs at the host's rate
    std::vector<Knob> knobs;                   ///< one for each of the plan's
    bool ampCapture = false;                   ///< gets the DC filter and the loudness match by default
    std::optional<double> loudnessDb, inputLevelDbu, outputLevelDbu;
    /// Lag that the user has found in the model's output, at the model's rate. It is added to the latency.
    int64_t extraDelaySamples = 0;
};

/// A cabinet or a room. It is resampled to the host's rate, and turned down if it would make pink noise louder.
/// Output channel c is played through channel `c % channels.size()`.
struct ImpulseResponse {
    std::vector<std::vector<float>> channels; ///< with none, there is no impulse response
    double sampleRate = 0;
};

} // namespace tactus::stream
