#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace tactus::formats {

/// What an ONNX file does not say of itself. docs/models.md describes each key.
struct Sidecar {
    enum class Taper { Hann, SqrtHann, Vorbis, Rectangular };

    struct Stft {
        int64_t size, hop;
        Taper window;
    };
    struct Window {
        int64_t size, shift, stride;
    };
    struct Knob {
        std::optional<std::string> input; ///< may be left out if the model has one knob input
        int64_t index = 0;
        std::optional<std::string> name;
        double min = 0, max = 1, defaultValue = 0.5;
    };

    std::optional<double> sampleRate;
    std::optional<Stft> stft;
    std::optional<Window> window;
    int64_t delay = 0;
    std::optional<int64_t> alignment;
    std::optional<std::map<std::string, std::string>> state; ///< input name to output name
    std::vector<Knob> knobs;
};

/// Throws ModelError, naming the key.
Sidecar parseSidecar(std::string_view text);

} // namespace tactus::formats
