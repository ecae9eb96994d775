#pragma once

#include "formats/Model.h"
#include "pulse/Pulse.h"
#include "stream/PlayableModel.h"

/// The one way from a model's bytes to something that plays (target tactus_load). Never on the audio thread.
/// Throws ModelError, or formats::NeedsSidecar, in words for the user.
namespace tactus::library {

struct LoadOptions {
    double size = 1;                 ///< 0 to 1, for slimmable captures
    std::optional<double> modelRate; ///< overrides the file and its format's default
    int64_t delaySamples = 0;        ///< lag in the model's output that the file does not state, at the model's rate
    pulse::PulseOptions pulse;
};

struct LoadedModel {
    stream::PlayableModel playable;
    formats::Metadata metadata; ///< as the file has it, whatever the options override
};

/// A model with the graph that it came from, which playing does not need.
struct AnalysedModel : LoadedModel {
    graph::Network network;
    std::vector<pulse::NodeTiming> timings;
};

LoadedModel loadModel(const formats::ModelFiles& files, const LoadOptions& options = {});
AnalysedModel analyseModel(const formats::ModelFiles& files, const LoadOptions& options = {});

} // namespace tactus::library
