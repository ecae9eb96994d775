#pragma once

#include <juce_gui_basics/juce_gui_basics.h>

namespace tactus::editor {

namespace colours {
inline const juce::Colour background{0xff15171c}, panel{0xff1f2229}, well{0xff0f1115}, control{0xff2c303a};
inline const juce::Colour outline{0xff363b47}, text{0xffeceef2}, dimText{0xff9aa1b0};
inline const juce::Colour accent{0xffffb04a}, input{0xff5cb8d6}, worker{0xffb195f0}, danger{0xffff7066};
} // namespace colours

inline constexpr float cornerRadius = 8;

juce::Font font(float height, bool bold = false);

/// A panel's background, with its heading if it has one.
void paintPanel(juce::Graphics& graphics, juce::Rectangle<int> area, const juce::String& heading = {});

/// The look of every window of Tactus's, for as long as it lives. Share it with juce::SharedResourcePointer.
class Theme final : public juce::LookAndFeel_V4 {
public:
    Theme();
    ~Theme() override;

    /// A slider with this property draws its arc from the top, not from its minimum.
    static constexpr const char* centred = "centred";

    juce::Typeface::Ptr getTypefaceForFont(const juce::Font& wanted) override;
    juce::Font getTextButtonFont(juce::TextButton&, int /*height*/) override { return font(14); }
    juce::Font getComboBoxFont(juce::ComboBox&) override { return font(14); }
    juce::Font getPopupMenuFont() override { return font(15); }

    void drawRotarySlider(juce::Graphics& graphics, int x, int y, int width, int height, float position,
                          float startAngle, float endAngle, juce::Slider& slider) override;
    juce::Label* createSliderTextBox(juce::Slider& slider) override;
    void drawButtonBackground(juce::Graphics& graphics, juce::Button& button, const juce::Colour& colour, bool hovered,
                              bool pressed) override;
    void drawComboBox(juce::Graphics& graphics, int width, int height, bool pressed, int x, int y, int buttonWidth,
                      int buttonHeight, juce::ComboBox& box) override;
    void drawCornerResizer(juce::Graphics& graphics, int width, int height, bool hovered, bool dragged) override;
    void positionComboBoxText(juce::ComboBox& box, juce::Label& label) override;
    void fillTextEditorBackground(juce::Graphics& graphics, int width, int height, juce::TextEditor& field) override;
    void drawTextEditorOutline(juce::Graphics& graphics, int width, int height, juce::TextEditor& field) override;
};

/// An angle bracket that points right before it is turned clockwise by `quarterTurns`.
void paintChevron(juce::Graphics& graphics, juce::Point<float> centre, int quarterTurns);

} // namespace tactus::editor
