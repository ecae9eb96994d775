#pragma once

#include "Editor/Theme.h"
#include "Plugin/Text.h"

#include <juce_audio_processors/juce_audio_processors.h>

/// The controls that the panels are made of. Each takes the keyboard's focus and has a name for screen readers.
namespace tactus::editor {

using plugin::displayText;

inline void addChildren(juce::Component& parent, std::initializer_list<juce::Component*> children) {
    for (juce::Component* child : children)
        parent.addAndMakeVisible(child);
}

/// Side by side, in equal shares of `area`.
inline void layOutRow(juce::Rectangle<int> area, std::initializer_list<juce::Component*> children, int gap = 0) {
    int remaining = static_cast<int>(children.size());
    for (juce::Component* child : children) {
        child->setBounds(area.removeFromLeft((area.getWidth() - gap * (remaining - 1)) / remaining));
        area.removeFromLeft(gap);
        --remaining;
    }
}

inline juce::String joinWithDots(juce::StringArray parts) {
    parts.removeEmptyStrings();
    return parts.joinIntoString(juce::String::fromUTF8("  \xc2\xb7  "));
}

inline juce::String kilohertz(double rate) {
    return juce::String(rate / 1000, 3).trimCharactersAtEnd("0").trimCharactersAtEnd(".") + " kHz";
}

/// Text that screen readers can find.
class Text final : public juce::Label {
public:
    explicit Text(const juce::Font& face, juce::Colour colour = colours::text,
                  juce::Justification alignment = juce::Justification::centredLeft) {
        setFont(face);
        setColour(textColourId, colour);
        setJustificationType(alignment);
        setBorderSize({});
        setMinimumHorizontalScale(0.85f);
    }

    void set(const juce::String& next) { setText(next, juce::dontSendNotification); }
};

/// Drag it, scroll over it, use the arrow keys or type a value; a double click restores the default.
class Knob final : public juce::Component {
public:
    explicit Knob(juce::RangedAudioParameter& controlled, const juce::String& help = {})
        : parameter(controlled), attachment(controlled, slider) {
        slider.setTextBoxStyle(juce::Slider::TextBoxBelow, false, 70, 16);
        slider.setWantsKeyboardFocus(true);
        slider.setTooltip(help);
        slider.textFromValueFunction = [this](double value) {
            const juce::String text = parameter.getText(parameter.convertTo0to1(static_cast<float>(value)), 0);
            return text.containsAnyOf("0123456789") ? (text + " " + parameter.getLabel()).trim() : text;
        };
        addChildren(*this, {&name, &slider});
        name.setAccessible(false);
        refresh();
    }

    Knob& centred() {
        slider.getProperties().set(Theme::centred, true);
        return *this;
    }

    /// Reads the name, the default and the value's text again, which follow the model.
    void refresh() {
        name.set(parameter.getName(40));
        slider.setTitle(name.getText());
        slider.setDoubleClickReturnValue(true, parameter.convertFrom0to1(parameter.getDefaultValue()));
        slider.updateText();
    }

    void resized() override {
        auto area = getLocalBounds();
        name.setBounds(area.removeFromTop(16).reduced(2, 0));
        slider.setBounds(area);
    }

private:
    juce::RangedAudioParameter& parameter;
    Text name{font(13.5f), colours::text, juce::Justification::centred};
    juce::Slider slider{juce::Slider::RotaryHorizontalVerticalDrag, juce::Slider::TextBoxBelow};
    juce::SliderParameterAttachment attachment;
};

/// A button that lights up while its parameter is on.
class Switch final : public juce::TextButton {
public:
    Switch(juce::RangedAudioParameter& parameter, const juce::String& caption)
        : TextButton(caption), attachment(parameter, *this) {
        setClickingTogglesState(true);
        setTitle(parameter.getName(40));
    }

private:
    juce::ButtonParameterAttachment attachment;
};

/// A control under its caption.
template <class Control>
class Captioned : public juce::Component {
public:
    Captioned(const juce::String& captionText, const juce::String& help) {
        caption.set(captionText);
        caption.setAccessible(false);
        control.setTitle(captionText);
        control.setTooltip(help);
        addChildren(*this, {&caption, &control});
    }

    void resized() override {
        auto area = getLocalBounds();
        control.setBounds(area.removeFromBottom(28));
        caption.setBounds(area.withTrimmedLeft(2));
    }

    Control control;

private:
    Text caption{font(12.5f), colours::dimText};
};

class ParameterMenu final : public Captioned<juce::ComboBox> {
public:
    ParameterMenu(juce::RangedAudioParameter& parameter, const juce::String& help)
        : Captioned(parameter.getName(40), help) {
        control.addItemList(parameter.getAllValueStrings(), 1);
        attachment.emplace(parameter, control);
    }

private:
    std::optional<juce::ComboBoxParameterAttachment> attachment;
};

/// A number to type. `onCommit` follows Return or leaving the field, if the text has changed.
class NumberField final : public Captioned<juce::TextEditor> {
public:
    NumberField(const juce::String& captionText, const juce::String& help, const juce::String& allowed = "0123456789")
        : Captioned(captionText, help) {
        control.setFont(font(14));
        control.setJustification(juce::Justification::centredLeft);
        control.setIndents(8, 0);
        control.setInputRestrictions(7, allowed);
        control.setSelectAllWhenFocused(true);
        control.onReturnKey = control.onFocusLost = [this] {
            if (std::exchange(committed, control.getText()) != control.getText() && onCommit)
                onCommit();
        };
        control.onEscapeKey = [this] { control.setText(committed); };
    }

    /// Leaves alone what the user is in the middle of typing.
    void show(const juce::String& value, const juce::String& placeholder = {}) {
        if (control.getText() == committed)
            control.setText(committed = value, false);
        control.setTextToShowWhenEmpty(placeholder, colours::dimText);
        control.repaint();
    }

    std::optional<double> value() const {
        return control.isEmpty() ? std::nullopt : std::optional(control.getText().getDoubleValue());
    }

    std::function<void()> onCommit;

private:
    juce::String committed;
};

} // namespace tactus::editor
