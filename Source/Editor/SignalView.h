#pragma once

#include "Editor/Controls.h"
#include "Editor/Spectrum.h"
#include "Plugin/Rig.h"

namespace tactus::editor {

/// Two bars, from -60 dB to full scale. The lamp above them lights for a while after a peak beyond that.
class LevelMeter final : public juce::Component {
public:
    LevelMeter(juce::String captionText, juce::Colour barColour) : caption(std::move(captionText)), colour(barColour) {
        setAccessible(false);
    }

    void update(std::array<float, 2> peaks, float seconds) {
        const auto before = std::pair(levelsDb, clipSeconds);
        clipSeconds = std::max(peaks[0], peaks[1]) > 1 ? 2 : std::max(clipSeconds - seconds, 0.f);
        for (size_t side = 0; side < 2; ++side)
            levelsDb[side] =
                std::max(levelsDb[side] - 30 * seconds, juce::Decibels::gainToDecibels(peaks[side], floorDb));
        if (before != std::pair(levelsDb, clipSeconds))
            repaint();
    }

    void paint(juce::Graphics& graphics) override {
        auto area = getLocalBounds().toFloat();
        graphics.setColour(colour);
        graphics.setFont(font(10.5f, true));
        graphics.drawText(caption, area.removeFromBottom(16), juce::Justification::centredBottom, false);
        area = area.withSizeKeepingCentre(12, area.getHeight());
        graphics.setColour(clipSeconds > 0 ? colours::danger : colours::panel);
        graphics.fillRoundedRectangle(area.removeFromTop(8).withHeight(5), 1.5f);
        for (const float level : levelsDb) {
            auto bar = area.removeFromLeft(7).withWidth(5);
            graphics.setColour(colours::panel);
            graphics.fillRoundedRectangle(bar, 1.5f);
            graphics.setColour(colour);
            graphics.fillRoundedRectangle(bar.removeFromBottom(bar.getHeight() * (1 - level / floorDb)), 1.5f);
        }
    }

private:
    static constexpr float floorDb = -60;

    const juce::String caption;
    const juce::Colour colour;
    std::array<float, 2> levelsDb{floorDb, floorDb};
    float clipSeconds = 0;
};

/// The spectra of the input and the output, between their meters.
class SignalView final : public juce::Component {
public:
    explicit SignalView(plugin::Rig& source) : rig(source) {
        setTitle("Input and output spectra");
        addChildren(*this, {&inputMeter, &outputMeter});
        rig.openTap(true);
    }
    ~SignalView() override { rig.openTap(false); }

    /// `seconds` have passed since the last call.
    void update(const stream::Meters& meters, double sampleRate, float seconds) {
        inputMeter.update(meters.inputPeaks, seconds);
        outputMeter.update(meters.outputPeaks, seconds);
        const auto before = std::pair(input.levelsDb(), output.levelsDb());
        const size_t count = rig.readTap(inputSamples, outputSamples);
        input.update({inputSamples.data(), count}, sampleRate, 50 * seconds);
        output.update({outputSamples.data(), count}, sampleRate, 50 * seconds);
        if (before != std::pair(input.levelsDb(), output.levelsDb()))
            repaint(plot.toNearestInt());
    }

    void paint(juce::Graphics& graphics) override {
        graphics.setColour(colours::well);
        graphics.fillRoundedRectangle(getLocalBounds().toFloat(), cornerRadius);
        paintGrid(graphics);
        graphics.reduceClipRegion(plot.toNearestInt());
        paintCurve(graphics, input, colours::input, 0.08f);
        paintCurve(graphics, output, colours::accent, 0.5f);
    }

    void resized() override {
        auto area = getLocalBounds().reduced(4, 10);
        inputMeter.setBounds(area.removeFromLeft(32));
        outputMeter.setBounds(area.removeFromRight(32));
        plot = area.withTrimmedBottom(16).reduced(2, 0).toFloat();
    }

private:
    float yOf(float levelDb) const { return plot.getY() + plot.getHeight() * levelDb / Spectrum::floorDb; }

    void paintGrid(juce::Graphics& graphics) const {
        const juce::Colour line = colours::panel, label = colours::dimText.withAlpha(0.75f);
        graphics.setFont(font(11));
        for (const int hertz : {50, 100, 200, 500, 1000, 2000, 5000, 10'000}) {
            const float x = plot.getX() + plot.getWidth() * static_cast<float>(Spectrum::positionOf(hertz));
            graphics.setColour(line);
            graphics.fillRect(x, plot.getY(), 1.f, plot.getHeight());
            graphics.setColour(label);
            graphics.drawText(hertz < 1000 ? juce::String(hertz) : juce::String(hertz / 1000) + "k",
                              juce::Rectangle(x - 20, plot.getBottom(), 40.f, 16.f),
                              juce::Justification::centredBottom);
        }
        for (const int level : {-20, -40, -60, -80}) {
            const float y = yOf(static_cast<float>(level));
            graphics.setColour(line);
            graphics.fillRect(plot.getX(), y, plot.getWidth(), 1.f);
            graphics.setColour(label);
            graphics.drawText(juce::String(level), plot.withY(y - 14).withHeight(14), juce::Justification::right);
        }
    }

    void paintCurve(juce::Graphics& graphics, const Spectrum& spectrum, juce::Colour colour, float fillAlpha) const {
        const float below = plot.getBottom() + 2, step = plot.getWidth() / (Spectrum::bandCount - 1);
        juce::Path curve;
        curve.startNewSubPath(plot.getX() - 2, below);
        curve.lineTo(plot.getX() - 2, yOf(spectrum.levelsDb().front()) + 2);
        for (int band = 0; band < Spectrum::bandCount; ++band)
            curve.lineTo(plot.getX() + step * static_cast<float>(band), yOf(spectrum.levelsDb()[band]) + 2);
        curve.lineTo(plot.getRight() + 2, below);
        graphics.setGradientFill(
            juce::ColourGradient::vertical(colour.withAlpha(fillAlpha), colour.withAlpha(0.f), plot));
        graphics.fillPath(curve);
        graphics.setColour(colour);
        graphics.strokePath(curve, {1.3f, juce::PathStrokeType::beveled});
    }

    plugin::Rig& rig;
    std::array<float, stream::Engine::tapCapacitySamples> inputSamples{}, outputSamples{};
    Spectrum input, output;
    LevelMeter inputMeter{"IN", colours::input}, outputMeter{"OUT", colours::accent};
    juce::Rectangle<float> plot;
};

} // namespace tactus::editor
