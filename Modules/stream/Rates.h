#pragma once

#include "stream/Latency.h"

namespace tactus::stream {

/// `rate` to the nearest hertz. Throws std::runtime_error, naming `whose` it is, if it cannot be played.
int wholeRate(double rate, const char* whose);

/// How a model's time relates to the host's.
struct Rates {
    /// Throws as `latencyOf` does.
    Rates(const PlayableModel& playable, double hostRate);

    bool differ() const noexcept { return host != model; }
    double toHost(double modelSamples) const noexcept { return modelSamples * host / model; }
    double toModel(double hostSamples) const noexcept { return hostSamples * model / host; }

    int host, model;
    int64_t lagSamples; ///< the model's latency with the user's extra delay, at its own rate
    /// The model gets whole groups of this many samples, a power of two; the resampler holds back the rest until the
    /// next block.
    int groupSamples;
    Latency latency; ///< with no worker
};

/// The facts of the model's plan, or of a wire if it has none.
const runtime::PlanFacts& factsOf(const PlayableModel& model) noexcept;

} // namespace tactus::stream
