#pragma once

#include "stream/PlayableModel.h"

namespace tactus::stream {

/// The rates, of hosts and of models, that can be played. Rates count to the nearest hertz.
inline constexpr double minSampleRate = 1'000, maxSampleRate = 768'000;

/// How many samples are handled at once, unless a model gains from more. Larger blocks are cut up.
inline constexpr int usualChunkSamples = 1024;

/// In samples at the host's rate. The total is exact; where the model's own share is not a whole number,
/// it is rounded, and the resampler makes up the difference.
struct Latency {
    int modelSamples = 0, resamplerSamples = 0, workerSamples = 0;

    /// The one number for the host, the dry path, bypass and the command line.
    int totalSamples() const noexcept { return modelSamples + resamplerSamples + workerSamples; }
    friend bool operator==(const Latency&, const Latency&) = default;
};

/// Throws std::runtime_error, in words for the user, for a rate or a delay that cannot be played.
Latency latencyOf(const PlayableModel& model, double hostRate, int workerSamples = 0);

/// The block size from which on the model plays its fastest: `usualChunkSamples` or more. Throws as `latencyOf` does.
int chunkSamplesFor(const PlayableModel& model, double hostRate);

} // namespace tactus::stream
