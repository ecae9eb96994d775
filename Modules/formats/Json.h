#pragma once

#include "graph/Error.h"
#include "graph/Limits.h"

#include <nlohmann/json.hpp>

#include <cmath>
#include <optional>

/// Reads JSON as model files and sidecars hold it. Everything here throws ModelError, naming the key.
namespace tactus::formats {

using Json = nlohmann::json;

/// A short quotation of a file's own text, with control and non-ASCII characters escaped.
inline std::string quote(const Json& value) {
    constexpr size_t longest = 60;
    if (value.is_structured())
        return value.is_array() ? "a list" : "an object";
    const std::string text = value.dump(-1, ' ', true, Json::error_handler_t::replace);
    return text.size() > longest ? text.substr(0, longest) + "..." : text;
}

/// Refuses text whose tree would be too deep or too large, before any of it is built.
inline void requireJsonWithinLimits(std::string_view text, const std::string& what) {
    constexpr int64_t depthLimit = 8 * limits::nestingDepth, valueLimit = int64_t{1} << 22,
                      partLimit = int64_t{1} << 20;
    auto require = [&](int64_t count, int64_t limit, const char* things) {
        if (count > limit)
            throw ModelError(what + " has more than the limit of " + std::to_string(limit) + things);
    };
    int64_t depth = 0, parts = 0, commas = 0;
    for (size_t i = 0; i < text.size(); ++i) {
        const char next = text[i];
        if (next == ',')
            require(++commas, valueLimit, " values");
        else if (next == ']' || next == '}')
            --depth;
        else if (next == '[' || next == '{' || next == '"') {
            require(++parts, partLimit, " lists, objects and strings");
            require(depth += next != '"', depthLimit, " levels of nesting");
            if (next == '"')
                for (++i; i < text.size() && text[i] != '"'; ++i)
                    i += text[i] == '\\';
        }
    }
}

/// `what` names the text in messages: "the file", "the sidecar". A byte-order mark is skipped.
inline Json parseJson(std::string_view text, const std::string& what) {
    if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
        throw ModelError(what + " is UTF-16 text; save it as UTF-8");
    requireJsonWithinLimits(text, what);
    try {
        return Json::parse(text);
    } catch (const Json::parse_error& error) {
        if (error.byte > text.size())
            throw ModelError(what + " is truncated: its JSON ends early");
        const std::string_view rest = text.substr(std::max<size_t>(error.byte, 1) - 1);
        if (rest.starts_with("NaN") || rest.starts_with("Infinity"))
            throw ModelError(what + " holds NaN or Infinity in place of a number, as after training that diverged");
        // The library ends its message with the file's own bytes, which may be anything.
        std::string reason = error.what();
        reason = reason.substr(0, reason.find("; last read"));
        throw ModelError(what + " is not valid JSON: " + reason.substr(reason.find("] ") + 2));
    } catch (const Json::out_of_range&) {
        throw ModelError(what + " holds a number that is too large");
    }
}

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
    throw ModelError("'" + name + "' must be " + wanted + ", not " + quote(value));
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
const Json& toList(Json&& temporary, const std::string& name) = delete;

} // namespace tactus::formats
