#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace tactus::test {

/// Changes a few values in JSON text, or gives nothing if it is not JSON. Mutating bytes would mostly break the
/// syntax or change a weight.
std::optional<std::string> mutateJson(std::string_view text, unsigned seed);

} // namespace tactus::test
