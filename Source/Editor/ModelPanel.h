#pragma once

#include "Editor/Controls.h"
#include "Plugin/Processor.h"

namespace tactus::editor {

/// What kind of network plays, and its own knobs.
class ModelPanel final : public juce::Component {
public:
    explicit ModelPanel(plugin::Processor& processor) {
        for (int index = 0; index < stream::knobParameterCount; ++index)
            addChildComponent(knobs.add(new Knob(processor.parameter(stream::knobParameter(index)))));
        addChildComponent(knobs.add(
            new Knob(processor.parameter(stream::Parameter::Size), "A smaller size of this capture takes less CPU")));
        addChildren(*this, {&kind, &cost, &note});
        addChildComponent(editTransform);
    }

    /// Shown for a spectral model that the user has described.
    juce::TextButton editTransform{"Transform..."};

    void show(const plugin::Status& status) {
        if (!status.model)
            return;
        const plugin::OpenModel& model = *status.model;
        const runtime::PlanFacts& facts = runtime::factsOf(*model.playable.plan);
        const auto rate = model.playable.sampleRate;
        const bool assumed = !model.metadata.sampleRateStated && !model.settings.sampleRate;
        kind.set(joinWithDots({displayText(model.metadata.format), displayText(model.metadata.architecture),
                               rate ? kilohertz(*rate) + (assumed ? " assumed" : "") : "runs at the host's rate"}));
        cost.set(
            joinWithDots({facts.recurrent ? "Recurrent" : "Hears " + compact(facts.receptiveFieldSamples) + " samples",
                          compact(std::llround(facts.multiplyAddsPerSample)) + " multiply-adds a sample"}));

        for (int index = 0; index < knobs.size(); ++index) {
            knobs[index]->setVisible(index < stream::knobParameterCount ? index < std::ssize(model.playable.knobs)
                                                                        : model.metadata.slimmable);
            knobs[index]->refresh();
        }
        editTransform.setVisible(model.settings.transform.has_value());
        note.set("This model has no knobs of its own.");
        note.setVisible(model.playable.knobs.empty() && !model.metadata.slimmable);
        resized();
    }

    void paint(juce::Graphics& graphics) override { paintPanel(graphics, getLocalBounds(), "Model"); }

    void resized() override {
        auto area = getLocalBounds().reduced(14, 10);
        kind.setBounds(area.removeFromTop(14).withTrimmedLeft(56));
        cost.setBounds(area.removeFromBottom(16));
        area.reduce(0, 8);
        if (editTransform.isVisible())
            editTransform.setBounds(area.removeFromBottom(26).withSizeKeepingCentre(110, 26));
        note.setBounds(area);

        // The fewer the knobs, the larger.
        juce::Array<Knob*> shown;
        for (Knob* knob : knobs)
            if (knob->isVisible())
                shown.add(knob);
        const int rows = shown.size() > 4 ? 2 : 1, columns = std::max((shown.size() + rows - 1) / rows, 1);
        const int width = std::min(area.getWidth() / columns, 132);
        const int height = std::min(area.getHeight() / rows, width + 26);
        for (int index = 0; index < shown.size(); ++index) {
            const int row = index / columns, inRow = std::min(columns, shown.size() - row * columns);
            shown[index]->setBounds(area.getCentreX() - inRow * width / 2 + index % columns * width,
                                    area.getCentreY() - rows * height / 2 + row * height + 2, width, height - 4);
        }
    }

private:
    static juce::String compact(int64_t count) {
        if (count < 10'000)
            return juce::String(static_cast<int>(count));
        const bool millions = count >= 1'000'000;
        return juce::String(static_cast<double>(count) / (millions ? 1e6 : 1e3), 1) + (millions ? "M" : "k");
    }

    juce::OwnedArray<Knob> knobs; ///< the model's, then its size
    Text kind{font(13), colours::text, juce::Justification::centredRight};
    Text cost{font(12.5f), colours::dimText, juce::Justification::centred};
    Text note{font(14), colours::dimText, juce::Justification::centred};
};

} // namespace tactus::editor
