#pragma once

#include "formats/Json.h"
#include "formats/Model.h"

namespace tactus::formats {

/// Lowers a Neural Amp Modeler capture.
Model importNam(const Json& file, const ImportOptions& options);

} // namespace tactus::formats
