#pragma once

#include <nlohmann/json.hpp>

#include <iostream>
#include <optional>

namespace tactus::cli {

using Json = nlohmann::ordered_json;

template <class Value>
Json orNull(const std::optional<Value>& value) {
    return value ? Json(*value) : Json();
}

/// Escapes all that is not printable ASCII, so a file's text stays whole and cannot steer a terminal.
inline void printJson(const Json& json) {
    std::cout << json.dump(2, ' ', true, Json::error_handler_t::replace) << '\n';
}

} // namespace tactus::cli
