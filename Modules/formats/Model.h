#pragma once

#include "graph/Error.h"
#include "graph/Network.h"

#include <filesystem>
#include <map>

/// Reads model files. Everything here throws ModelError for a file that cannot be used.
namespace tactus::formats {

/// All the bytes that make a model, so that it can be kept in a project and opened without the disk.
struct ModelFiles {
    std::string name; ///< the file's name, in UTF-8, without its folder
    std::string bytes;
    std::optional<std::string> sidecar;              ///< the text of `NAME.tactus.json`
    std::map<std::string, std::string> externalData; ///< ONNX weights, by the location that the model gives
};

struct ImportOptions {
    double size = 1; ///< 0 to 1, for slimmable captures
};

/// What the file says of itself. The text is the file's own: valid UTF-8, but otherwise unchecked.
struct Metadata {
    std::string format; ///< "NAM", "AIDA-X", "GuitarML" or "ONNX"
    std::string architecture, name, author, gear;
    std::optional<double> sampleRate; ///< with none, the model runs at the host's rate
    bool sampleRateStated = false;    ///< false if `sampleRate` is only the format's default
    bool ampCapture = false;
    bool slimmable = false;
    bool spectral = false;
    std::optional<double> loudnessDb, inputLevelDbu, outputLevelDbu;
};

struct Model {
    graph::Network network;
    Metadata metadata;
};

/// A spectral model whose transform nobody has described.
class NeedsSidecar : public ModelError {
public:
    NeedsSidecar(const std::string& message, std::string sidecar, int64_t size)
        : ModelError(message), suggestedSidecar(std::move(sidecar)), transformSize(size) {}

    std::string suggestedSidecar; ///< JSON to start from, with what the shapes reveal
    int64_t transformSize;
};

/// Reads a model with its sidecar and external weights, never outside the model's folder.
ModelFiles readModelFiles(const std::filesystem::path& path);

Model importModel(const ModelFiles& files, const ImportOptions& options = {});

} // namespace tactus::formats
