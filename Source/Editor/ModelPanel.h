#pragma once

#include "Editor/Controls.h"
#include "Plugin/Processor.h"

namespace tactus::editor {

/// What kind of network plays, its own knobs, and some figures.
class ModelPanel final : public juce::Component {
public:
    explicit ModelPanel(plugin::Processor& processor) {
        for (int index = 0; index < stream::knobParameterCount; ++index)
            addChildComponent(knobs.add(new Knob(processor.parameter(stream::knobParameter(index)))));
        addChildComponent(knobs.add(
            new Knob(processor.parameter(stream::Parameter::Size), "A smaller size of this capture takes less CPU")));
        addChildren(*this, {&kind, &figures[0], &figures[1], &figures[2]});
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
        figures[0].show(facts.recurrent ? "Recurrent" : compact(facts.receptiveFieldSamples),
                        facts.recurrent ? "no fixed receptive field" : "samples of receptive field");
        figures[1].show(compact(std::llround(facts.multiplyAddsPerSample)), "multiply-adds a sample");
        if (const auto loudness = model.metadata.loudnessDb)
            figures[2].show(juce::String(*loudness, 1) + " dB", "loudness as captured");
        else
            figures[2].show(compact(facts.latencySamples), "samples of look-ahead");

        for (int index = 0; index < knobs.size(); ++index) {
            knobs[index]->setVisible(index < stream::knobParameterCount ? index < std::ssize(model.playable.knobs)
                                                                        : model.metadata.slimmable);
            knobs[index]->refresh();
        }
        editTransform.setVisible(model.settings.transform.has_value());
        resized();
    }

    void paint(juce::Graphics& graphics) override { paintPanel(graphics, getLocalBounds(), "Model"); }

    void resized() override {
        auto area = getLocalBounds().reduced(14, 10);
        kind.setBounds(area.removeFromTop(14).withTrimmedLeft(56));
        area.removeFromTop(6);
        if (editTransform.isVisible())
            editTransform.setBounds(area.removeFromBottom(30).withSizeKeepingCentre(110, 26));

        juce::Array<Knob*> shown;
        for (Knob* knob : knobs)
            if (knob->isVisible())
                shown.add(knob);

        // The figures take the room that the knobs leave.
        for (Figure& figure : figures)
            figure.setVisible(shown.size() <= 2);
        if (shown.isEmpty()) {
            layOutRow(area.withSizeKeepingCentre(area.getWidth(), 76), {&figures[0], &figures[1], &figures[2]}, 16);
        } else if (shown.size() <= 2) {
            auto column = area.removeFromRight(shown.size() == 1 ? 180 : 160).reduced(0, 18);
            for (Figure& figure : figures)
                figure.setBounds(column.removeFromTop((area.getHeight() - 36) / 3).reduced(0, 6));
        }
        layOutKnobs(shown, area);
    }

private:
    /// A large number above what it counts.
    struct Figure final : juce::Component {
        Figure() { addChildren(*this, {&value, &caption}); }

        void show(const juce::String& valueText, const juce::String& captionText) {
            value.set(valueText);
            caption.set(captionText);
        }

        void resized() override {
            auto area = getLocalBounds();
            value.setBounds(area.removeFromTop(getHeight() * 11 / 20));
            value.setFont(font(std::min(static_cast<float>(value.getHeight()) * 0.8f, 26.f), true));
            caption.setBounds(area);
        }

        Text value{font(20, true), colours::text, juce::Justification::centred};
        Text caption{font(12.5f), colours::dimText, juce::Justification::centredTop};
    };

    /// The fewer they are, the larger.
    static void layOutKnobs(const juce::Array<Knob*>& shown, juce::Rectangle<int> area) {
        const int rows = shown.size() > 4 ? 2 : 1, columns = std::max((shown.size() + rows - 1) / rows, 1);
        const int width = std::min(area.getWidth() / columns, 132);
        const int height = std::min(area.getHeight() / rows, width + 40);
        for (int index = 0; index < shown.size(); ++index) {
            const int row = index / columns, inRow = std::min(columns, shown.size() - row * columns);
            shown[index]->setBounds(area.getCentreX() - inRow * width / 2 + index % columns * width,
                                    area.getCentreY() - rows * height / 2 + row * height + 4, width, height - 8);
        }
    }

    static juce::String compact(int64_t count) {
        if (count < 10'000)
            return juce::String(static_cast<int>(count));
        const bool millions = count >= 1'000'000;
        return juce::String(static_cast<double>(count) / (millions ? 1e6 : 1e3), 1) + (millions ? "M" : "k");
    }

    juce::OwnedArray<Knob> knobs; ///< the model's, then its size
    Text kind{font(13), colours::text, juce::Justification::centredRight};
    std::array<Figure, 3> figures;
};

} // namespace tactus::editor
