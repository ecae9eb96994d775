#pragma once

#include "Cli/Rig.h"

/// The subcommands. Each returns the exit status, or throws.
namespace tactus::cli {

struct RenderOptions {
    std::vector<std::string> files; ///< the inputs, then the output or its folder
    bool raw = false, keepLatency = false, keepTail = false;
    std::optional<double> tailSeconds;
    std::optional<int> blockSamples; ///< with none, what suits the model
    bool randomBlocks = false;
    std::string impulseResponse, bits, folderFormat;
    std::optional<int> rawRate; ///< if set, the input has no header
    int rawChannels = 1;
    int jobs = 1;
};

struct InspectOptions {
    bool json = false, dot = false, allNodes = false;
    std::optional<double> hostRate;
};

struct BenchOptions {
    bool json = false, chain = false;
    int blockSamples = 64;
    std::optional<int> channels;
    std::optional<double> hostRate;
    std::string signal = "noise";
    double seconds = 1;
};

struct VerifyOptions {
    bool json = false;
};

int render(const ModelChoice& choice, const RenderOptions& options);
int inspect(const ModelChoice& choice, const InspectOptions& options);
int bench(const ModelChoice& choice, const BenchOptions& options);
int verify(const ModelChoice& choice, const VerifyOptions& options);

} // namespace tactus::cli
