#pragma once

#include "dsp/Polyphase.h"

#include <cstdint>
#include <memory>
#include <vector>

namespace tactus::dsp {

/// Converts one channel between two rates with a linear-phase filter. It is flat within 0.035 dB up to
/// `flatFraction` of the lower rate, and takes 94 dB off all that could fold into that band.
///
/// Output j is the input at time `j * fromRate / toRate - delay`, and is ready once input `j * fromRate / toRate`,
/// rounded down, has been written. Positions are exact fractions, so it never drifts. Copies share the filter.
class Resampler {
public:
    static constexpr double flatFraction = 0.41;
    /// The filter's length, in samples at the lower rate. There and back, it is also the least delay.
    static constexpr int spanSamples = 26;

    /// Half of the filter's length, in samples at `fromRate`.
    static double leastDelay(int fromRate, int toRate) noexcept;

    /// `delaySamples` is at `fromRate`, at least `leastDelay`, and need not be whole.
    Resampler(int fromRate, int toRate, double delaySamples, int capacitySamples,
              kernels::InstructionSet set = kernels::findInstructionSet());

    /// Up to `capacitySamples` inputs, these included, can wait to be read; beyond that the oldest are lost.
    void write(const float* input, int samples) noexcept;
    int ready() const noexcept;
    /// Returns how many samples were ready, up to `maxSamples`.
    int read(float* output, int maxSamples) noexcept;
    /// Starts again, as if the input had always been `level`.
    void reset(float level = 0) noexcept;

    /// All that later output depends on.
    struct State {
        int64_t phase = 0;
        std::vector<float> history;
    };
    State state() const;
    bool accepts(const State& saved) const noexcept;
    void restore(const State& accepted) noexcept;

private:
    std::shared_ptr<const Polyphase> filter;
    Polyphase::Kernel kernel;
    std::vector<float> buffer;
    Polyphase::Position next;
    int end = 0; ///< one past the newest sample in `buffer`
};

} // namespace tactus::dsp
