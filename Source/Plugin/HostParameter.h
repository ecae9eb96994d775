#pragma once

#include "Plugin/Rig.h"
#include "Plugin/Text.h"

#include <juce_audio_processors/juce_audio_processors.h>

namespace tactus::plugin {

/// One of the rig's parameters as a host sees it. The rig holds the value. A knob takes its name, its default and
/// the numbers that it shows from the model.
class HostParameter final : public juce::RangedAudioParameter {
public:
    /// With `fixedName`, a knob keeps its numbered name: LV2 hosts read names once, from the bundle.
    HostParameter(Rig& owner, const stream::ParameterInfo& described, bool fixedName)
        : RangedAudioParameter({displayText(described.id), 1}, displayText(described.name),
                               Attributes().withLabel(displayText(described.unit))),
          rig(owner), info(described), range(info.min, info.max, info.choices.empty() ? 0.f : 1.f),
          nameIsFixed(fixedName) {}

    const juce::NormalisableRange<float>& getNormalisableRange() const override { return range; }
    float getValue() const override { return range.convertTo0to1(rig.get(info.parameter)); }
    void setValue(float position) override {
        // Hosts send back what they were told, which must not nudge the value by a rounding error.
        if (position != getValue())
            rig.set(info.parameter, juce::jmap(position, info.min, info.max));
    }
    bool isDiscrete() const override { return !info.choices.empty(); }
    bool isBoolean() const override { return info.isSwitch(); }

    float getDefaultValue() const override {
        const auto knob = modelKnob();
        return range.convertTo0to1(knob ? static_cast<float>(knob->positionOf(knob->defaultValue)) : info.defaultValue);
    }

    juce::String getName(int maxLength) const override {
        const auto knob = nameIsFixed ? std::nullopt : modelKnob();
        return displayText(knob && !knob->name.empty() ? knob->name : info.name, maxLength);
    }

    juce::String getText(float position, int maxLength) const override {
        const juce::String text = textOf(convertFrom0to1(position));
        return maxLength > 0 ? text.substring(0, maxLength) : text;
    }

    float getValueForText(const juce::String& text) const override {
        for (size_t index = 0; index < info.choices.size(); ++index)
            if (text.trim().equalsIgnoreCase(displayText(info.choices[index])))
                return convertTo0to1(static_cast<float>(index));
        if (info.parameter == stream::Parameter::Gate && text.trim().startsWithIgnoreCase("off"))
            return 0;
        const auto knob = modelKnob();
        const double value = text.getDoubleValue();
        return convertTo0to1(static_cast<float>(knob ? knob->positionOf(value) : value));
    }

private:
    using Attributes = juce::AudioProcessorParameterWithIDAttributes;

    std::optional<stream::Knob> modelKnob() const {
        const auto index = stream::knobIndexOf(info.parameter);
        const auto model = index ? rig.status().model : nullptr;
        if (!model || *index >= std::ssize(model->playable.knobs))
            return std::nullopt;
        return model->playable.knobs[*index];
    }

    juce::String textOf(float value) const {
        if (!info.choices.empty())
            return capitalised(displayText(info.choices[juce::roundToInt(value)]));
        if (info.parameter == stream::Parameter::Gate && value <= info.min)
            return "Off";
        const auto knob = modelKnob();
        const double span = knob ? std::abs(knob->max - knob->min) : info.max - info.min;
        const int decimals = span < 0.1 ? 4 : span < 5 ? 2 : 1;
        const double scale = std::pow(10, decimals);
        // Adding 0 turns a negative zero positive.
        return juce::String(std::round((knob ? knob->valueAt(value) : value) * scale) / scale + 0.0, decimals);
    }

    Rig& rig;
    const stream::ParameterInfo& info;
    const juce::NormalisableRange<float> range;
    const bool nameIsFixed;
};

} // namespace tactus::plugin
