#pragma once

#include "Editor/Controls.h"
#include "Plugin/Processor.h"

namespace tactus::editor {

/// What is set once and then left: the model's rate and delay, the worker, and levels.
class OptionsPanel final : public juce::Component {
public:
    explicit OptionsPanel(plugin::Processor& host)
        : rig(host.rig()), interfaceLevel(host.parameter(Parameter::InterfaceLevel)),
          dcFilter(host.parameter(Parameter::DcFilter), "Auto is on for amp captures only"),
          outputMode(host.parameter(Parameter::OutputMode),
                     "Matched evens out the loudness of captures. Calibrated gives the gear's true levels in dBu."),
          calibrateInput(host.parameter(Parameter::CalibrateInput),
                         "Drives a capture as hard as the same signal drove the gear, in any output mode"),
          levelAttachment(interfaceLevel, [this](float dbu) { level.show(juce::String(dbu, 1)); }) {
        rate.onCommit = delay.onCommit = [this] {
            plugin::ModelSettings next = shown;
            next.sampleRate = rate.value();
            next.delaySamples = std::llround(delay.value().value_or(0));
            rig.requestSettings(next);
        };
        worker.control.addItemList({"Auto", "Off", "On"}, 1);
        worker.control.onChange = [this] {
            rig.requestWorkerMode(static_cast<stream::WorkerMode>(worker.control.getSelectedItemIndex()));
        };
        level.onCommit = [this] {
            if (const auto dbu = level.value())
                levelAttachment.setValueAsCompleteGesture(static_cast<float>(*dbu));
            levelAttachment.sendInitialUpdate();
        };
        levelAttachment.sendInitialUpdate();
        addChildren(*this, {&rate, &delay, &worker, &dcFilter, &outputMode, &calibrateInput, &level});
    }

    void show(const plugin::Status& status) {
        worker.control.setSelectedItemIndex(static_cast<int>(status.workerMode), juce::dontSendNotification);
        if (!status.model)
            return;
        shown = status.model->settings;
        const auto hertz = [](double value) { return juce::String(juce::roundToInt(value)); };
        const auto fileRate = status.model->metadata.sampleRate;
        rate.show(shown.sampleRate ? hertz(*shown.sampleRate) : "", fileRate ? hertz(*fileRate) : "The host's");
        delay.show(shown.delaySamples != 0 ? juce::String(static_cast<juce::int64>(shown.delaySamples)) : "", "0");
    }

    void paint(juce::Graphics& graphics) override { paintPanel(graphics, getLocalBounds()); }

    void resized() override {
        layOutRow(getLocalBounds().reduced(14, 11).withTop(6),
                  {&rate, &delay, &worker, &dcFilter, &outputMode, &calibrateInput, &level}, 10);
    }

private:
    using Parameter = stream::Parameter;

    plugin::Rig& rig;
    juce::RangedAudioParameter& interfaceLevel;
    plugin::ModelSettings shown;
    NumberField rate{"Model rate, Hz",
                     "The sample rate that the model was trained at. Leave it empty to follow the file."};
    NumberField delay{"Delay, samples", "Lag that is baked into the model's output, at its own rate. "
                                        "It is added to the latency, so that the dry signal lines up."};
    Captioned<juce::ComboBox> worker{"Worker thread", "Plays a heavy model at a small buffer size, for more latency. "
                                                      "Auto uses it only where it is needed."};
    ParameterMenu dcFilter, outputMode, calibrateInput;
    NumberField level{"Interface, dBu", "The level at which your audio interface reaches full scale", "0123456789.-"};
    juce::ParameterAttachment levelAttachment;
};

} // namespace tactus::editor
