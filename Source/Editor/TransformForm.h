#pragma once

#include "Editor/Controls.h"
#include "Plugin/Rig.h"

namespace tactus::editor {

/// Asks for what a spectral model's file does not say. The answers are saved with the project.
class TransformForm final : public juce::Component {
public:
    explicit TransformForm(plugin::Rig& rig) {
        for (const char* name : windowNames)
            window.control.addItem(name, window.control.getNumItems() + 1);
        play.onClick = [this, &rig] {
            plugin::ModelSettings next = settings;
            next.sampleRate = rate.value();
            next.transform = {sizeSamples, std::llround(hop.value().value_or(0)),
                              window.control.getText().toStdString()};
            editing = false;
            rig.requestSettings(source, next);
        };
        cancel.onClick = [this, &rig] {
            editing = false;
            rig.dismiss();
        };
        // Nothing is filled in: a wrong guess would play, and sound subtly bad.
        rate.control.onTextChange = hop.control.onTextChange = window.control.onChange = [this] { allowPlaying(); };
        addChildren(*this, {&heading, &explanation, &rate, &hop, &window, &play, &cancel});
    }

    /// Opens the form again for the model that plays, at the next `show`.
    void edit() {
        editing = true;
        source.reset();
    }

    void show(const plugin::Status& status) {
        editing = editing && !status.undescribed && status.model && status.model->settings.transform;
        setVisible(status.undescribed || editing);
        const auto next = editing ? status.model->source : status.undescribed ? status.undescribed->source : nullptr;
        if (std::exchange(source, next) == next || !next)
            return;
        settings = editing ? status.model->settings : plugin::ModelSettings{};
        sizeSamples = editing ? settings.transform->sizeSamples : status.undescribed->transformSize;
        const auto number = [](auto value) { return juce::String(static_cast<juce::int64>(value)); };
        heading.set("Describe " + displayText(source->files.name));
        explanation.set("It works on spectra of " + number(sizeSamples) +
                        " samples, and its file does not say how they are made. Its paper or its training code does.");
        rate.control.setText(settings.sampleRate ? number(*settings.sampleRate) : "", false);
        hop.control.setText(editing ? number(settings.transform->hopSamples) : "", false);
        rate.control.setTextToShowWhenEmpty("Often 16000", colours::dimText);
        hop.control.setTextToShowWhenEmpty("Often " + number(sizeSamples / 2), colours::dimText);
        window.control.setText(editing ? displayText(settings.transform->window) : "", juce::dontSendNotification);
        window.control.setTextWhenNothingSelected("Choose");
        allowPlaying();
    }

    void paint(juce::Graphics& graphics) override {
        paintPanel(graphics, getLocalBounds());
        graphics.setColour(colours::accent);
        graphics.drawRoundedRectangle(getLocalBounds().toFloat().reduced(0.75f), cornerRadius, 1.5f);
    }

    void resized() override {
        auto area = getLocalBounds().reduced(22, 18);
        heading.setBounds(area.removeFromTop(24));
        explanation.setBounds(area.removeFromTop(54));
        layOutRow(area.removeFromTop(50), {&rate, &hop, &window}, 12);
        layOutRow(area.removeFromBottom(32).removeFromRight(200), {&cancel, &play}, 8);
    }

private:
    static constexpr std::array windowNames{"sqrt-hann", "hann", "vorbis", "rectangular"};

    void allowPlaying() {
        play.setEnabled(rate.value() && hop.value() && window.control.getSelectedId() != 0);
        play.setToggleState(play.isEnabled(), juce::dontSendNotification);
    }

    Text heading{font(17, true)}, explanation{font(14), colours::dimText};
    NumberField rate{"Sample rate, Hz", "The rate of the audio that the model was trained on"};
    NumberField hop{"Hop, samples", "From the start of one frame to the start of the next"};
    Captioned<juce::ComboBox> window{"Window", "Used for both analysis and synthesis"};
    juce::TextButton play{"Play"}, cancel{"Cancel"};
    std::shared_ptr<const plugin::ModelSource> source;
    plugin::ModelSettings settings;
    int64_t sizeSamples = 0;
    bool editing = false;
};

} // namespace tactus::editor
