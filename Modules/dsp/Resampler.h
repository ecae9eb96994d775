#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace tactus::dsp {

/// Converts one channel between two rates with a linear-phase filter, a Kaiser-windowed sinc. It is flat up to
/// `flatFraction` of the lower rate, and rejects all that could fold into that band.
///
/// Output j is the input at time `j * fromRate / toRate - delay`, and is ready once input `j * fromRate / toRate`,
/// rounded down, has been written. Positions are exact fractions, so it never drifts. Copies share the filter.
class Resampler {
public:
    static constexpr double flatFraction = 0.41;
    /// The filter's length, in samples at the lower rate. There and back, it is also the least delay.
    static constexpr int spanSamples = 34;

    /// Half of the filter's length, in samples at `fromRate`.
    static double leastDelay(int fromRate, int toRate) noexcept;

    /// `delaySamples` is at `fromRate`, at least `leastDelay`, and need not be whole.
    Resampler(int fromRate, int toRate, double delaySamples, int maxWriteSamples);

    /// Takes up to `maxWriteSamples`. Between writes, read what is ready; one input's worth may be left.
    void write(const float* input, int samples) noexcept;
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
    struct Filter;

    std::shared_ptr<const Filter> filter;
    std::vector<float> buffer;
    int first = 0, end = 0; ///< in `buffer`: the oldest sample that the next output reads, and one past the newest
    int phase = 0;          ///< how far the next output lies between two inputs, in units of 1 / Filter::phases
};

} // namespace tactus::dsp
