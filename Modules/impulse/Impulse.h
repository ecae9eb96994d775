#pragma once

#include "runtime/PlanFacts.h"

#include <memory>
#include <span>
#include <vector>

/// Makes a recorded impulse response playable. Nothing here is real-time safe.
namespace tactus::impulse {

/// The taps that have, at `toRate`, the response that `taps` have at `fromRate`: the same gain and the same
/// phase, with no delay added.
std::vector<float> resampled(std::span<const float> taps, int fromRate, int toRate);

/// By what factor `taps` raise the RMS level of pink noise between 40 Hz and 16 kHz.
double pinkNoiseGain(std::span<const float> taps, double sampleRate);

/// The most taps in one plan, which keeps it within a model's limits.
inline constexpr int segmentTaps = 1 << 19;

/// Convolutions of one channel, with no latency, with the first `segmentTaps` of `taps`, with the next, and so on.
std::vector<std::shared_ptr<const runtime::Plan>> plansOf(std::span<const float> taps);

} // namespace tactus::impulse
