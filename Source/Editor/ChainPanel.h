#pragma once

#include "Editor/FilePicker.h"
#include "Plugin/Processor.h"

namespace tactus::editor {

/// What is around the model, from left to right as the signal goes.
class ChainPanel final : public juce::Component {
public:
    explicit ChainPanel(plugin::Processor& host)
        : input(host.parameter(Parameter::InputGain)),
          gate(host.parameter(Parameter::Gate), "Silences the model while the input is below this level"),
          bass(host.parameter(Parameter::Bass)), middle(host.parameter(Parameter::Middle)),
          treble(host.parameter(Parameter::Treble)), cabinetOn(host.parameter(Parameter::Cabinet), "On"),
          mix(host.parameter(Parameter::Mix), "The dry signal is delayed to line up with the model"),
          output(host.parameter(Parameter::OutputGain)) {
        for (Knob* knob : {&input, &bass, &middle, &treble, &output})
            knob->centred();
        plugin::Rig& rig = host.rig();
        cabinet.onFile = [&rig](const std::string& path) { rig.requestCabinet(path); };
        cabinet.addMenuItems = [&rig](juce::PopupMenu& menu) {
            menu.addItem("Remove", rig.status().cabinet != nullptr, false, [&rig] { rig.requestCabinet({}); });
        };
        addChildren(*this, {&input, &gate, &bass, &middle, &treble, &cabinet, &cabinetOn, &mix, &output});
    }

    void show(const plugin::Status& status) {
        cabinet.show(status.cabinet ? displayText(plugin::fileNameOf(status.cabinet->path)) : "None",
                     status.cabinet ? "" : "Drop a WAV here", status.cabinetCursor);
        cabinetOn.setVisible(status.cabinet != nullptr);
    }

    void paint(juce::Graphics& graphics) override {
        const std::array headings{"Input", "Tone", "Cabinet", "Output"};
        for (size_t index = 0; index < sections.size(); ++index)
            paintPanel(graphics, sections[index], headings[index]);
    }

    void resized() override {
        constexpr int gap = 10, knobWidth = 74, margin = 8;
        auto area = getLocalBounds();
        sections[0] = area.removeFromLeft(2 * knobWidth + 2 * margin);
        sections[1] = area.removeFromLeft(gap + 3 * knobWidth + 2 * margin).withTrimmedLeft(gap);
        sections[3] = area.removeFromRight(sections[0].getWidth());
        sections[2] = area.reduced(gap, 0);
        const auto inside = [this](size_t index) { return sections[index].reduced(margin, 10).withTrimmedTop(20); };
        layOutRow(inside(0), {&input, &gate});
        layOutRow(inside(1), {&bass, &middle, &treble});
        layOutRow(inside(3), {&mix, &output});
        cabinet.setBounds(inside(2).withSizeKeepingCentre(inside(2).getWidth() - 12, 50));
        cabinetOn.setBounds(sections[2].getRight() - 58, 8, 44, 22);
    }

private:
    using Parameter = stream::Parameter;

    Knob input, gate, bass, middle, treble;
    FilePicker cabinet{"impulse response", cabinetExtensions, 14.5f};
    Switch cabinetOn;
    Knob mix, output;
    std::array<juce::Rectangle<int>, 4> sections;
};

} // namespace tactus::editor
