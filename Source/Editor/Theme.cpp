#include "Editor/Theme.h"

#if JUCE_LINUX
#include "Editor/FallbackTypeface.h"
#endif

namespace tactus::editor {
namespace {

constexpr float controlRadius = 5;

juce::PathStrokeType roundStroke(float width) {
    return {width, juce::PathStrokeType::curved, juce::PathStrokeType::rounded};
}

void paintFocus(juce::Graphics& graphics, const juce::Component& component) {
    if (!component.hasKeyboardFocus(true))
        return;
    graphics.setColour(colours::text.withAlpha(0.55f));
    graphics.drawRoundedRectangle(component.getLocalBounds().toFloat().reduced(0.5f), controlRadius, 1);
}

} // namespace

juce::Font font(float height, bool bold) {
    return {height, bold ? juce::Font::bold : juce::Font::plain};
}

void paintPanel(juce::Graphics& graphics, juce::Rectangle<int> area, const juce::String& heading) {
    graphics.setColour(colours::panel);
    graphics.fillRoundedRectangle(area.toFloat(), cornerRadius);
    graphics.setColour(colours::dimText);
    graphics.setFont(font(11, true).withExtraKerningFactor(0.1f));
    graphics.drawText(heading.toUpperCase(), area.reduced(14, 10), juce::Justification::topLeft);
}

void paintChevron(juce::Graphics& graphics, juce::Point<float> centre, int quarterTurns) {
    juce::Path path;
    path.startNewSubPath(-2, -4);
    path.lineTo(2, 0);
    path.lineTo(-2, 4);
    const float angle = juce::MathConstants<float>::halfPi * static_cast<float>(quarterTurns);
    graphics.strokePath(path, roundStroke(1.6f), juce::AffineTransform::rotation(angle).translated(centre));
}

Theme::Theme()
    : LookAndFeel_V4({colours::background, colours::control, colours::panel, colours::outline, colours::text,
                      colours::accent, colours::background, colours::accent, colours::text}) {
    setColour(juce::Slider::textBoxOutlineColourId, {});
    setColour(juce::Slider::textBoxTextColourId, colours::dimText);
    setColour(juce::TextEditor::backgroundColourId, colours::well);
    setColour(juce::TooltipWindow::backgroundColourId, colours::control);
    setColour(juce::TooltipWindow::textColourId, colours::text);
    setColour(juce::AlertWindow::backgroundColourId, colours::panel);
    setDefaultLookAndFeel(this);
}

Theme::~Theme() {
    setDefaultLookAndFeel(nullptr);
}

juce::Typeface::Ptr Theme::getTypefaceForFont(const juce::Font& wanted) {
#if JUCE_LINUX
    return new FallbackTypeface(wanted);
#else
    return LookAndFeel_V4::getTypefaceForFont(wanted);
#endif
}

void Theme::drawRotarySlider(juce::Graphics& graphics, int x, int y, int width, int height, float position,
                             float startAngle, float endAngle, juce::Slider& slider) {
    const auto centre = juce::Rectangle(x, y, width, height).toFloat().getCentre();
    const float radius = static_cast<float>(std::min(width, height)) / 2 - 4;
    const float angle = juce::jmap(position, startAngle, endAngle);
    const auto strokeArc = [&](float from, float to, juce::Colour colour) {
        juce::Path arc;
        arc.addCentredArc(centre.x, centre.y, radius, radius, 0, from, to, true);
        graphics.setColour(colour);
        graphics.strokePath(arc, roundStroke(3));
    };
    strokeArc(startAngle, endAngle, colours::well);
    const float origin = slider.getProperties().contains(centred) ? (startAngle + endAngle) / 2 : startAngle;
    strokeArc(origin - 0.005f, angle + 0.005f, colours::accent);

    const float capRadius = radius - 6;
    const auto cap = juce::Rectangle(2 * capRadius, 2 * capRadius).withCentre(centre);
    const juce::Colour top = colours::control.brighter(slider.isMouseOverOrDragging() ? 0.3f : 0.18f);
    graphics.setGradientFill(juce::ColourGradient::vertical(top, colours::control.darker(0.1f), cap));
    graphics.fillEllipse(cap);
    if (slider.hasKeyboardFocus(false)) {
        graphics.setColour(colours::text.withAlpha(0.55f));
        graphics.drawEllipse(cap, 1);
    }
    juce::Path pointer;
    pointer.startNewSubPath(centre.getPointOnCircumference(capRadius * 0.35f, angle));
    pointer.lineTo(centre.getPointOnCircumference(capRadius * 0.8f, angle));
    graphics.setColour(colours::text);
    graphics.strokePath(pointer, roundStroke(2.2f));
}

juce::Label* Theme::createSliderTextBox(juce::Slider& slider) {
    juce::Label* label = LookAndFeel_V4::createSliderTextBox(slider);
    label->setFont(font(13));
    label->setBorderSize({});
    return label;
}

void Theme::drawButtonBackground(juce::Graphics& graphics, juce::Button& button, const juce::Colour& colour,
                                 bool hovered, bool pressed) {
    graphics.setColour(colour.brighter(pressed   ? 0.2f
                                       : hovered ? 0.1f
                                                 : 0)
                           .withMultipliedAlpha(button.isEnabled() ? 1 : 0.45f));
    graphics.fillRoundedRectangle(button.getLocalBounds().toFloat(), controlRadius);
    paintFocus(graphics, button);
}

void Theme::drawComboBox(juce::Graphics& graphics, int width, int height, bool /*pressed*/, int /*x*/, int /*y*/,
                         int /*buttonWidth*/, int /*buttonHeight*/, juce::ComboBox& box) {
    const auto area = juce::Rectangle(width, height).toFloat();
    graphics.setColour(colours::control);
    graphics.fillRoundedRectangle(area, controlRadius);
    graphics.setColour(colours::dimText);
    paintChevron(graphics, {area.getRight() - 13, area.getCentreY()}, 1);
    paintFocus(graphics, box);
}

void Theme::drawCornerResizer(juce::Graphics& graphics, int width, int height, bool hovered, bool dragged) {
    const auto corner = juce::Point(width, height).toFloat().translated(-3, -3);
    graphics.setColour(hovered || dragged ? colours::text : colours::dimText.withAlpha(0.5f));
    for (const float length : {4.f, 9.f})
        graphics.drawLine({corner.translated(-length, 0), corner.translated(0, -length)}, 1.2f);
}

void Theme::positionComboBoxText(juce::ComboBox& box, juce::Label& label) {
    label.setBounds(box.getLocalBounds().withTrimmedLeft(3).withTrimmedRight(18));
    label.setFont(getComboBoxFont(box));
}

void Theme::fillTextEditorBackground(juce::Graphics& graphics, int width, int height, juce::TextEditor& /*field*/) {
    graphics.setColour(colours::well);
    graphics.fillRoundedRectangle(juce::Rectangle(width, height).toFloat(), controlRadius);
}

void Theme::drawTextEditorOutline(juce::Graphics& graphics, int /*width*/, int /*height*/, juce::TextEditor& field) {
    paintFocus(graphics, field);
}

} // namespace tactus::editor
