#pragma once

#include "library/Load.h"
#include "stream/Engine.h"

#include <random>

namespace tactus::cli {

/// Names the built-in models and audio.
inline constexpr std::string_view factoryPrefix = "factory:";

/// What every subcommand is told of the model.
struct ModelChoice {
    std::string file;
    std::vector<std::string> assignments; ///< NAME=VALUE
    library::LoadOptions load;
};

/// A loaded model with the user's settings.
class Rig {
public:
    /// Throws UsageError for a setting that cannot be understood.
    explicit Rig(const ModelChoice& choice);

    /// Readies a new engine to play these settings from its first sample, on the calling thread alone.
    void prepare(stream::Engine& engine, stream::Setup setup) const;

    const runtime::PlanFacts& facts() const { return runtime::factsOf(*model.playable.plan); }
    /// The model's own rate, or a common one if it has none.
    double naturalRate() const { return model.playable.sampleRate.value_or(stream::HostFormat().sampleRate); }

    library::AnalysedModel model;
    std::vector<double> knobValues; ///< in the model's own units
    stream::ImpulseResponse impulseResponse;

private:
    void setKnob(const std::string& name, const std::string& text);

    std::map<stream::Parameter, float> parameterValues;
};

/// The parameters that --set takes, a line each, for --help.
std::string describeParameters();

/// Sizes from 0 to `largest`, small ones as often as large ones, the same on every run.
class RandomBlockSizes {
public:
    static constexpr int largest = 4096;
    int next() {
        const auto bound = largest >> (random() % 13);
        return static_cast<int>(random() % (bound + 1));
    }

private:
    std::minstd_rand random;
};

/// White noise between -0.25 and 0.25, the same on every run.
std::vector<float> testNoise(size_t samples);

/// Points to `channels` runs of `stride` samples each, `offset` samples in.
void pointToChannels(std::vector<float*>& channels, float* planar, size_t stride, size_t offset);

} // namespace tactus::cli
