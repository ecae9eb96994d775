#include "pulse/program/Batching.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace tactus::pulse {
namespace {

/// Longer pulses need longer rings, which crowd the caches when blocks are short.
constexpr int64_t modestPulseSamples = 1024;
/// More weights than this outgrow a second-level cache by so far that the rings no longer matter.
constexpr int64_t manyWeights = int64_t{1} << 20;

double framesPerSample(const Dim& frames) {
    return frames.growthPerPeriod() / static_cast<double>(frames.period());
}

int64_t barelyUsedWeights(const Program::Stage& stage) {
    int64_t weights = 0;
    for (const auto& operation : stage.operations)
        weights += operation->barelyUsedWeights;
    return weights;
}

/// A pulse is longer than modest only if all that it writes is still less than the weights that it saves fetching.
int64_t longestAffordablePulse(const Program& program) {
    int64_t weights = 0;
    for (const Program::Stage& stage : program.stages)
        weights += barelyUsedWeights(stage);
    if (weights <= manyWeights)
        return modestPulseSamples;
    double floatsPerSample = 0;
    for (const Buffer& buffer : program.buffers)
        if (buffer.frames)
            floatsPerSample += static_cast<double>(buffer.rows * buffer.frameSize) * framesPerSample(*buffer.frames);
    const double samples = std::clamp<double>(static_cast<double>(weights) / floatsPerSample, modestPulseSamples,
                                              runtime::pulseSamplesLimit);
    return std::bit_floor(static_cast<uint32_t>(samples));
}

} // namespace

std::vector<runtime::Stage> batchedStages(const Program& program, bool batchEveryStage) {
    const int64_t longest = longestAffordablePulse(program);
    std::vector<runtime::Stage> stages;
    for (const Program::Stage& stage : program.stages) {
        const int64_t usual = pulseExtent(stage.frames),
                      batch = std::min(batchFrames, pulseExtent(stage.frames * (longest / runtime::pulseSamples)));
        const bool batches = batch > usual && (batchEveryStage || barelyUsedWeights(stage) > kernels::cachedFloats);
        stages.push_back({stage.dependencies, {}, static_cast<int32_t>(batches ? batch : usual)});
        if (batches) {
            const int64_t samples = std::llround(static_cast<double>(batch) / framesPerSample(stage.frames));
            stages[0].mostFrames = std::max(stages[0].mostFrames, static_cast<int32_t>(std::min(samples, longest)));
        }
    }
    return stages;
}

} // namespace tactus::pulse
