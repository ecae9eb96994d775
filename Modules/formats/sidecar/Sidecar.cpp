#include "formats/sidecar/Sidecar.h"

#include "formats/Json.h"

#include <algorithm>

namespace tactus::formats {
namespace {

constexpr int64_t newestVersion = 1;
constexpr int64_t lowestRateHz = 1000, highestRateHz = 768'000;

void requireObject(const Json& value, const std::string& name, const std::vector<std::string>& keys) {
    if (!value.is_object())
        refuseValue(value, name, "an object");
    std::string known;
    for (const std::string& key : keys)
        known += (known.empty() ? "" : ", ") + key;
    auto refuse = [&](const std::string& key) {
        throw ModelError("'" + name + "' has the unknown key " + quote(key) + "; its keys are " + known);
    };
    for (const auto& item : value.items())
        if (std::ranges::find(keys, item.key()) == keys.end())
            refuse(item.key());
}

int64_t samples(const Json& object, const std::string& key, int64_t least, std::optional<int64_t> fallback = {}) {
    if (fallback && !findMember(object, key))
        return *fallback;
    return toInteger(member(object, key), key, least, limits::latencySamples);
}

double number(const Json& object, const std::string& key, double fallback) {
    const Json* found = findMember(object, key);
    return found ? toNumber(*found, key) : fallback;
}

Sidecar::Stft parseStft(const Json& json) {
    using enum Sidecar::Taper;
    requireObject(json, "stft", {"size", "hop", "window"});
    const std::map<std::string, Sidecar::Taper> tapers{
        {"hann", Hann}, {"sqrt-hann", SqrtHann}, {"vorbis", Vorbis}, {"rectangular", Rectangular}};
    const Json& window = member(json, "window");
    const auto taper = tapers.find(toText(window, "window"));
    if (taper == tapers.end())
        refuseValue(window, "window", "hann, sqrt-hann, vorbis or rectangular");
    return {samples(json, "size", 2), samples(json, "hop", 1), taper->second};
}

Sidecar::Window parseWindow(const Json& json) {
    requireObject(json, "window", {"size", "shift", "stride"});
    return {samples(json, "size", 1), samples(json, "shift", 1, 1), samples(json, "stride", 1, 1)};
}

Sidecar::Knob parseKnob(const Json& json) {
    requireObject(json, "knobs", {"input", "index", "name", "min", "max", "default"});
    Sidecar::Knob knob;
    if (const Json* input = findMember(json, "input"))
        knob.input = toText(*input, "input");
    if (const Json* index = findMember(json, "index"))
        knob.index = toInteger(*index, "index", 0, limits::knobs - 1);
    if (const Json* name = findMember(json, "name"); name && !toText(*name, "name").empty())
        knob.name = toText(*name, "name");
    knob.min = number(json, "min", 0);
    knob.max = number(json, "max", 1);
    knob.defaultValue = number(json, "default", (knob.min + knob.max) / 2);
    constexpr double largest = 1e30;
    if (knob.min >= knob.max || knob.min < -largest || knob.max > largest)
        throw ModelError("a knob's 'min' must be below its 'max', and both within 1e30 of zero");
    if (knob.defaultValue < knob.min || knob.defaultValue > knob.max)
        throw ModelError("a knob's 'default' must lie from its 'min' to its 'max'");
    return knob;
}

Sidecar parse(const Json& json) {
    if (const Json* version = findMember(json, "version"); version && toNumber(*version, "version") != newestVersion)
        throw ModelError("it has version " + quote(*version) + ", but this release of Tactus reads version " +
                         std::to_string(newestVersion));
    requireObject(json, "the top level",
                  {"version", "sample_rate", "stft", "window", "delay", "alignment", "state", "knobs"});
    Sidecar sidecar;
    if (const Json* rate = findMember(json, "sample_rate")) {
        sidecar.sampleRate = toNumber(*rate, "sample_rate");
        if (*sidecar.sampleRate < lowestRateHz || *sidecar.sampleRate > highestRateHz)
            refuseValue(*rate, "sample_rate",
                        "from " + std::to_string(lowestRateHz) + " to " + std::to_string(highestRateHz) + " Hz");
    }
    if (const Json* stft = findMember(json, "stft"))
        sidecar.stft = parseStft(*stft);
    if (const Json* window = findMember(json, "window"))
        sidecar.window = parseWindow(*window);
    if (sidecar.stft && sidecar.window)
        throw ModelError("'stft' and 'window' cannot both be given");
    sidecar.delay = samples(json, "delay", 0, 0);
    if (findMember(json, "alignment"))
        sidecar.alignment = samples(json, "alignment", 0);
    if (const Json* state = findMember(json, "state")) {
        if (!state->is_object())
            refuseValue(*state, "state", "an object from input names to output names");
        sidecar.state.emplace();
        for (const auto& pair : state->items())
            (*sidecar.state)[pair.key()] = toText(pair.value(), "state");
    }
    if (const Json* knobs = findMember(json, "knobs"))
        for (const Json& knob : toList(*knobs, "knobs"))
            sidecar.knobs.push_back(parseKnob(knob));
    return sidecar;
}

} // namespace

Sidecar parseSidecar(std::string_view text) {
    const Json json = parseJson(text, "the sidecar");
    try {
        return parse(json);
    } catch (const ModelError& error) {
        throw ModelError(std::string("in the sidecar, ") + error.what());
    }
}

} // namespace tactus::formats
