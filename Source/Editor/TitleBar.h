#pragma once

#include "Editor/FilePicker.h"
#include "Plugin/Processor.h"
#include "library/Factory.h"

namespace tactus::editor {

/// The logo, the choice of model with its name, gear and author, and the bypass switch.
class TitleBar final : public juce::Component {
public:
    explicit TitleBar(plugin::Processor& processor)
        : rig(processor.rig()), bypass(processor.parameter(stream::Parameter::Bypass), "Bypass") {
        const int factoryCount = static_cast<int>(library::factoryModels().size());
        picker.onFile = [this](const std::string& path) { rig.requestModel(path); };
        picker.onStepWithoutFolder = [this, factoryCount](bool forwards) {
            chooseProgram((rig.program() + (forwards ? 1 : factoryCount - 1)) % factoryCount);
        };
        picker.addMenuItems = [this, factoryCount, &processor](juce::PopupMenu& menu) {
            menu.addSectionHeader("Factory models");
            for (int index = 0; index < factoryCount; ++index)
                menu.addItem(processor.getProgramName(index), true, index == rig.program(),
                             [this, index] { chooseProgram(index); });
        };
        open.setTitle("Open a model");
        open.setTooltip("Open a .nam, .onnx, .aidax or .json file, or drop one anywhere on this window");
        open.onClick = [this] { picker.browse(); };
        addChildren(*this, {&picker, &open, &bypass});
    }

    void show(const plugin::Status& status) {
        if (!status.loading.empty() || !status.model) {
            picker.show(displayText(status.loading), status.loading.empty() ? "No model" : "Loading...",
                        status.modelCursor);
            return;
        }
        const formats::Metadata& metadata = status.model->metadata;
        const plugin::ModelSource& source = *status.model->source;
        const juce::String fileName = displayText(source.files.name), author = displayText(metadata.author);
        const juce::String name = displayText(metadata.name);
        const juce::String origin = source.factoryId.empty() ? fileName : "Factory model";
        picker.show(name.isNotEmpty() ? name : plugin::capitalised(fileName.upToLastOccurrenceOf(".", false, false)),
                    joinWithDots({displayText(metadata.gear), author.isNotEmpty() ? "by " + author : "", origin}),
                    status.modelCursor);
    }

    void paint(juce::Graphics& graphics) override {
        // Five pulses, then the name.
        const float middle = static_cast<float>(getHeight()) / 2;
        float x = 6;
        graphics.setColour(colours::accent);
        for (const float height : {9.f, 20.f, 30.f, 16.f, 9.f}) {
            graphics.fillRoundedRectangle(x, middle - height / 2, 3.5f, height, 1.75f);
            x += 6.5f;
        }
        graphics.setColour(colours::text);
        graphics.setFont(font(24, true));
        graphics.drawText("Tactus", getLocalBounds().withTrimmedLeft(46), juce::Justification::centredLeft);
    }

    void resized() override {
        auto area = getLocalBounds().withTrimmedLeft(146);
        layOutRow(area.removeFromRight(176).withTrimmedLeft(12).withSizeKeepingCentre(164, 32), {&open, &bypass}, 8);
        picker.setBounds(area);
    }

private:
    void chooseProgram(int index) {
        rig.dismiss();
        rig.requestProgram(index);
    }

    plugin::Rig& rig;
    FilePicker picker{"model", modelExtensions, 20};
    juce::TextButton open{"Open..."};
    Switch bypass;
};

} // namespace tactus::editor
