#pragma once

#include "formats/Model.h"
#include "stream/Engine.h"

#include <memory>
#include <stdexcept>

/// What a project stores. Paths are UTF-8, and are only a reference: the bytes travel with the project.
namespace tactus::plugin {

struct ModelSource {
    formats::ModelFiles files;
    std::string path;      ///< empty for a factory model
    std::string factoryId; ///< empty for any other
};

/// The short-time Fourier transform around a spectral model, as a sidecar's `stft` has it.
struct Transform {
    int64_t sizeSamples = 0, hopSamples = 0;
    std::string window;

    friend bool operator==(const Transform&, const Transform&) = default;
};

/// What the user has said about a model where its file is silent.
struct ModelSettings {
    std::optional<double> sampleRate;
    int64_t delaySamples = 0; ///< at the model's rate
    std::optional<Transform> transform;

    friend bool operator==(const ModelSettings&, const ModelSettings&) = default;
};

struct CabinetSource {
    std::string path, bytes;
};

struct SavedState {
    std::map<std::string, float, std::less<>> parameters; ///< by ID, in their own units
    std::shared_ptr<const ModelSource> model;             ///< may be null, as may the cabinet
    ModelSettings settings;
    std::shared_ptr<const CabinetSource> cabinet;
    stream::WorkerMode workerMode = stream::WorkerMode::Auto;
    int editorWidth = 0; ///< in pixels; 0 if the editor was never opened
};

std::string encodeState(const SavedState& state);

class NewerState : public std::runtime_error {
public:
    NewerState() : std::runtime_error("it is from a newer version of Tactus; update Tactus to open it") {}
};

/// Throws std::runtime_error, naming the cause, for bytes that are damaged or from a newer version.
/// Takes no more memory than a small multiple of their size.
SavedState decodeState(std::string_view bytes);

/// The layer under the two above: a signature, the format's version, and the contents with their checksum.
std::string sealState(std::string_view contents);

} // namespace tactus::plugin
