#pragma once

#include "graph/Error.h"

#include <nlohmann/json.hpp>

#include <cmath>
#include <optional>

/// Reads JSON as model files and sidecars hold it. Everything here throws ModelError, naming the key.
namespace tactus::formats {

using Json = nlohmann::json;

/// A short quotation of a file's own text, with control and non-ASCII characters escaped.
inline std::string quoted(const Json& value) {
    constexpr size_t longest = 60;
    if (value.is_structured())
        return value.is_array() ? "a list" : "an object";
    const std::string text = value.dump(-1, ' ', true, Json::error_handler_t::replace);
    return text.size() > longest ? text.substr(0, longest) + "..." : text;
}

/// `what` names the text in messages: "the file", "the sidecar". A byte-order mark is skipped.
Json parseJson(std::string_view text, const std::string& what);

/// Null if `object` is no object, or if its `key` is absent or null.
inline const Json* findMember(const Json& object, const std::string& key) {
    const auto found = object.find(key);
    return found == object.end() || found->is_null() ? nullptr : &*found;
}

inline const Json& member(const Json& object, const std::string& key) {
    if (const Json* found = findMember(object, key))
        return *found;
    throw ModelError("'" + key + "' is missing");
}

[[noreturn]] inline void refuseValue(const Json& value, const std::string& name, const std::string& wanted) {
    throw ModelError("'" + name + "' must be " + wanted + ", not " + quoted(value));
}

/// A finite number, or a string that holds one as JSON writes it, whatever the locale.
inline std::optional<double> asNumber(const Json& value) {
    if (value.is_number())
        return value.get<double>();
    if (!value.is_string() || value.get_ref<const std::string&>().size() > 64)
        return std::nullopt;
    const Json inner = Json::parse(value.get_ref<const std::string&>(), nullptr, false);
    return inner.is_number() ? std::optional(inner.get<double>()) : std::nullopt;
}

inline double toNumber(const Json& value, const std::string& name) {
    if (const auto number = asNumber(value))
        return *number;
    refuseValue(value, name, "a number");
}

inline int64_t toInteger(const Json& value, const std::string& name, int64_t least, int64_t most) {
    const auto number = asNumber(value);
    if (!number || *number != std::floor(*number) || *number < static_cast<double>(least) ||
        *number > static_cast<double>(most))
        refuseValue(value, name, "a whole number from " + std::to_string(least) + " to " + std::to_string(most));
    return static_cast<int64_t>(*number);
}

/// Also takes 0 and 1.
inline bool toBool(const Json& value, const std::string& name) {
    if (value.is_boolean())
        return value.get<bool>();
    const auto number = asNumber(value);
    if (number != 0.0 && number != 1.0)
        refuseValue(value, name, "true or false");
    return number == 1.0;
}

inline const std::string& toText(const Json& value, const std::string& name) {
    if (!value.is_string())
        refuseValue(value, name, "text");
    return value.get_ref<const std::string&>();
}

inline const Json& toList(const Json& value, const std::string& name) {
    if (!value.is_array())
        refuseValue(value, name, "a list");
    return value;
}

} // namespace tactus::formats
