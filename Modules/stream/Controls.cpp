#include "stream/Controls.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace tactus::stream {

static_assert(std::atomic<float>::is_always_lock_free && std::atomic<double>::is_always_lock_free);
static_assert(std::ranges::all_of(parameters, [](const ParameterInfo& info) {
    return &infoOf(info.parameter) == &info && findParameter(info.id) == info.parameter;
}));

Controls::Controls() noexcept {
    for (size_t i = 0; i < values.size(); ++i)
        values[i] = parameters[i].defaultValue;
    for (std::atomic<double>& position : knobPositions)
        position = std::numeric_limits<double>::quiet_NaN();
}

void Controls::set(Parameter parameter, float value) noexcept {
    if (std::isnan(value))
        return;
    const ParameterInfo& info = infoOf(parameter);
    value = std::clamp(info.choices.empty() ? value : std::round(value), info.min, info.max);
    if (const auto knob = knobIndexOf(parameter)) {
        setKnobPosition(*knob, value);
    } else if (value != (*this)[parameter]) {
        values[static_cast<size_t>(parameter)] = value;
        ++changes;
    }
}

void Controls::setKnobPosition(int index, double position) noexcept {
    const auto knob = static_cast<size_t>(index);
    if (knob < knobLimit && position != knobPositions[knob].load()) {
        knobPositions[knob] = position;
        ++changes;
    }
}

bool Controls::filtersDc(bool ampCapture) const noexcept {
    const auto mode = choice<DcFilterMode>(Parameter::DcFilter);
    return mode == DcFilterMode::On || (mode == DcFilterMode::Auto && ampCapture);
}

void Controls::readKnobs(std::span<const Knob> knobs, std::span<float> knobValues) const noexcept {
    for (size_t i = 0; i < knobs.size(); ++i) {
        const double value = i < knobLimit ? knobs[i].valueAt(knobPositions[i]) : knobs[i].defaultValue;
        const bool usable = std::abs(value) <= std::numeric_limits<float>::max();
        knobValues[i] = static_cast<float>(usable ? value : knobs[i].defaultValue);
    }
}

} // namespace tactus::stream
