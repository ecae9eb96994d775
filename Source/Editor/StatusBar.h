#pragma once

#include "Editor/Controls.h"
#include "Plugin/Rig.h"

namespace tactus::editor {

/// The latency and where it comes from; the load on the CPU and the deadlines missed.
class StatusBar final : public juce::Component {
public:
    StatusBar() { addChildren(*this, {&total, &parts[0], &parts[1], &parts[2], &load, &missed}); }

    void show(const plugin::Status& status) {
        const stream::Latency& latency = status.latency;
        shares = {latency.modelSamples, latency.resamplerSamples, latency.workerSamples};
        const int samples = latency.totalSamples();
        total.set(status.hostRate > 0
                      ? "Latency " + juce::String(samples) + (samples == 1 ? " sample, " : " samples, ") +
                            juce::String(1000 * samples / status.hostRate, 2) + " ms"
                      : "Not playing");
        parts[0].set("Model " + juce::String(shares[0]));
        parts[1].set("Resampler " + juce::String(shares[1]));
        parts[2].set("Worker " + (shares[2] > 0 ? juce::String(shares[2]) : "off"));
        repaint();
    }

    void show(const stream::Meters& meters) {
        load.set("CPU " + juce::String(100 * meters.load, 1) + "%");
        missed.set("Missed " + juce::String(static_cast<juce::uint64>(meters.missedDeadlines)));
        load.setColour(juce::Label::textColourId, meters.load > 0.8f ? colours::danger : colours::dimText);
        missed.setColour(juce::Label::textColourId, meters.missedDeadlines > 0 ? colours::danger : colours::dimText);
    }

    void paint(juce::Graphics& graphics) override {
        const std::array partColours{colours::accent, colours::input, colours::worker};
        graphics.setColour(colours::control);
        graphics.fillRoundedRectangle(bar, 2);
        const auto sum = static_cast<float>(shares[0] + shares[1] + shares[2]);
        auto remaining = bar;
        for (size_t index = 0; index < parts.size(); ++index) {
            graphics.setColour(shares[index] > 0 ? partColours[index] : colours::outline);
            const auto label = parts[index].getBounds().toFloat();
            graphics.fillEllipse(label.getX() - 12, label.getCentreY() - 3.5f, 7, 7);
            if (shares[index] > 0)
                graphics.fillRoundedRectangle(
                    remaining.removeFromLeft(bar.getWidth() * static_cast<float>(shares[index]) / sum), 2);
        }
    }

    void resized() override {
        auto area = getLocalBounds().reduced(6, 0);
        missed.setBounds(area.removeFromRight(84));
        load.setBounds(area.removeFromRight(84));
        total.setBounds(area.removeFromLeft(236));
        bar = area.removeFromLeft(116).withSizeKeepingCentre(108, 6).toFloat();
        parts[0].setBounds(area.removeFromLeft(112).withTrimmedLeft(24));
        parts[1].setBounds(area.removeFromLeft(126).withTrimmedLeft(24));
        parts[2].setBounds(area.withTrimmedLeft(24));
    }

private:
    static Text small(juce::Justification alignment = juce::Justification::centredLeft) {
        return Text(font(13), colours::dimText, alignment);
    }

    Text total{font(13.5f)};
    std::array<Text, 3> parts{small(), small(), small()};
    Text load = small(juce::Justification::centredRight), missed = small(juce::Justification::centredRight);
    std::array<int, 3> shares{};
    juce::Rectangle<float> bar;
};

} // namespace tactus::editor
