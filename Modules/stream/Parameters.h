#pragma once

#include <array>
#include <optional>
#include <span>
#include <string_view>

/// The chain's parameters, written once for the plugin and the command line.
namespace tactus::stream {

/// How many of a model's knobs have a parameter. Engine::setKnobPosition reaches all of them.
inline constexpr int knobParameterCount = 8;

enum class Parameter {
    InputGain,
    Gate, ///< the threshold; the gate is off at the minimum
    Knob1,
    Knob2,
    Knob3,
    Knob4,
    Knob5,
    Knob6,
    Knob7,
    Knob8,
    Size, ///< the engine ignores it: its owner imports the model at that size and calls Engine::setModel
    Bass,
    Middle,
    Treble,
    Cabinet, ///< switches the impulse response, if there is one
    DcFilter,
    Mix,
    OutputGain,
    OutputMode,
    CalibrateInput, ///< calibrates the input in every output mode, as OutputMode::Calibrated always does
    InterfaceLevel, ///< the level at which the user's interface reaches full scale
    Bypass
};

enum class DcFilterMode { Off, On, Auto }; ///< Auto is on for amp captures only
enum class OutputMode { Raw, Matched, Calibrated };

struct ParameterInfo {
    Parameter parameter;
    std::string_view id; ///< stored in projects and typed after `--set`, so it never changes
    std::string_view name, unit;
    float min, max, defaultValue;
    std::span<const std::string_view> choices; ///< if any, the value is an index into them

    constexpr bool isSwitch() const { return choices.size() == 2; }
};

inline constexpr std::array<std::string_view, 2> switchChoices{"off", "on"};
inline constexpr std::array<std::string_view, 3> dcFilterChoices{"off", "on", "auto"};
inline constexpr std::array<std::string_view, 3> outputModeChoices{"raw", "matched", "calibrated"};

/// In the order of Parameter. A knob's value is its position in the model's own range.
inline constexpr auto parameters = std::to_array<ParameterInfo>({
    {Parameter::InputGain, "input", "Input", "dB", -20, 20, 0, {}},
    {Parameter::Gate, "gate", "Gate", "dB", -100, 0, -100, {}},
    {Parameter::Knob1, "knob1", "Knob 1", "", 0, 1, 0.5f, {}},
    {Parameter::Knob2, "knob2", "Knob 2", "", 0, 1, 0.5f, {}},
    {Parameter::Knob3, "knob3", "Knob 3", "", 0, 1, 0.5f, {}},
    {Parameter::Knob4, "knob4", "Knob 4", "", 0, 1, 0.5f, {}},
    {Parameter::Knob5, "knob5", "Knob 5", "", 0, 1, 0.5f, {}},
    {Parameter::Knob6, "knob6", "Knob 6", "", 0, 1, 0.5f, {}},
    {Parameter::Knob7, "knob7", "Knob 7", "", 0, 1, 0.5f, {}},
    {Parameter::Knob8, "knob8", "Knob 8", "", 0, 1, 0.5f, {}},
    {Parameter::Size, "size", "Size", "", 0, 1, 1, {}},
    {Parameter::Bass, "bass", "Bass", "", 0, 10, 5, {}},
    {Parameter::Middle, "middle", "Middle", "", 0, 10, 5, {}},
    {Parameter::Treble, "treble", "Treble", "", 0, 10, 5, {}},
    {Parameter::Cabinet, "cabinet", "Cabinet", "", 0, 1, 1, switchChoices},
    {Parameter::DcFilter, "dc_filter", "DC filter", "", 0, 2, 2, dcFilterChoices},
    {Parameter::Mix, "mix", "Mix", "%", 0, 100, 100, {}},
    {Parameter::OutputGain, "output", "Output", "dB", -40, 40, 0, {}},
    {Parameter::OutputMode, "output_mode", "Output mode", "", 0, 2, 1, outputModeChoices},
    {Parameter::CalibrateInput, "calibrate_input", "Calibrate input", "", 0, 1, 0, switchChoices},
    {Parameter::InterfaceLevel, "interface_level", "Interface level", "dBu", -60, 60, 12, {}},
    {Parameter::Bypass, "bypass", "Bypass", "", 0, 1, 0, switchChoices},
});

constexpr const ParameterInfo& infoOf(Parameter parameter) {
    return parameters[static_cast<size_t>(parameter)];
}

constexpr std::optional<Parameter> findParameter(std::string_view id) {
    for (const ParameterInfo& info : parameters)
        if (info.id == id)
            return info.parameter;
    return std::nullopt;
}

/// `index` counts from 0, and is below knobParameterCount.
constexpr Parameter knobParameter(int index) {
    return static_cast<Parameter>(static_cast<int>(Parameter::Knob1) + index);
}

/// The reverse of knobParameter.
constexpr std::optional<int> knobIndexOf(Parameter parameter) {
    const int index = static_cast<int>(parameter) - static_cast<int>(Parameter::Knob1);
    return index >= 0 && index < knobParameterCount ? std::optional(index) : std::nullopt;
}

} // namespace tactus::stream
