#pragma once

#include "ring/RingBuffer.h"
#include "runtime/Plan.h"

namespace tactus::runtime {

/// All that distinguishes one moment of a stream from another, whatever the instruction set.
struct Snapshot {
    int64_t inputSamples = 0;
    std::vector<float> knobs;
    std::vector<float> history; ///< for each copy, the recurrent state and then each tape's history
    std::vector<float> output;  ///< for each channel, the samples that are made and not yet played
};

/// The memory of one or more streams of a Plan that run in step. Only constructing and `snapshot` allocate.
class State {
public:
    /// The output rings start with `primingSamples` of silence.
    State(const Plan& plan, int copies, std::span<const float> knobs, int64_t primingSamples);

    /// Takes up to `longestPulseSamples` from each channel, starting at `offset`, or silence if `input` is
    /// null, and makes every frame that they allow.
    void pulse(const float* const* input, ptrdiff_t offset, int samples) noexcept;
    /// As `pulse` with one sample of silence, but each tape then holds its new frame all through its history. In a plan
    /// with one rate that is under way, that is the state after endless silence, recurrences aside.
    void pulseEndlessSilence() noexcept;
    std::span<ring::RingBuffer> outputs() noexcept { return outputRings; }

    void setKnobs(std::span<const float> values) noexcept;
    std::span<const float> knobs() const noexcept { return knobValues; }

    int64_t inputSamples() const noexcept { return frames.front(); }
    int64_t outputSamples() const noexcept { return frames.back(); }
    /// Whether the next sample will move every stage of a plan with one rate.
    bool isUnderWay() const noexcept;
    std::span<const float> recurrentState() const noexcept;

    /// Declares that the input has ended. Further pulses of silence then play out the right padding.
    void end() noexcept;

    Snapshot snapshot() const;
    /// Whether `restore` can take it.
    bool fits(const Snapshot& snapshot) const;
    /// Leaves the knobs alone.
    void restore(const Snapshot& snapshot) noexcept;

private:
    static constexpr int64_t notEnded = -1;

    float* memoryOf(int copy) const noexcept { return memory + ptrdiff_t{copy} * plan.memorySize; }
    kernels::Context contextOf(int copy, int count) noexcept {
        return {memoryOf(copy), cursors.data(), count, nullptr};
    }
    size_t historySize() const noexcept;
    void runOnEach(std::span<const Step> steps) noexcept;
    void applyKnobs() noexcept;
    void runStage(size_t index, int count) noexcept;
    void runFor(const Stage& stage, int64_t firstFrame, const kernels::Context& context) noexcept;
    void runForTwins(const Stage& stage, int64_t firstFrame, const kernels::Context& both) noexcept;
    void completeWrite(const Tape& tape, int64_t firstFrame, const kernels::Context& context) const noexcept;
    void seek(int64_t samples) noexcept;

    const Plan& plan;
    int copies;
    Arena storage;
    float* memory;
    std::vector<int32_t> cursors;
    std::vector<int64_t> frames; ///< made so far, by each stage
    std::vector<float> knobValues;
    std::vector<ring::RingBuffer> outputRings;
    int64_t endedAtSamples = notEnded;
    bool flooding = false;
};

} // namespace tactus::runtime
