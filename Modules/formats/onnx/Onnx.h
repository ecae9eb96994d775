#pragma once

#include "formats/Model.h"

namespace tactus::formats {

/// Lowers an ONNX model, as its sidecar describes it, to a network from [channels, T] to [channels, T'].
Model importOnnx(const ModelFiles& files);

/// The files that the model keeps weights in, each once and as the model spells them: not yet checked.
std::vector<std::string> externalDataLocations(std::string_view bytes);

} // namespace tactus::formats
