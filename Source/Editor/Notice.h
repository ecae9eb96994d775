#pragma once

#include "Editor/Controls.h"
#include "Plugin/Rig.h"

namespace tactus::editor {

/// An error, or the news that a file has gone, in words that can be scrolled and copied.
class Notice final : public juce::Component {
public:
    explicit Notice(plugin::Rig& rig) {
        words.setMultiLine(true);
        words.setReadOnly(true);
        words.setCaretVisible(false);
        words.setFont(font(14));
        words.setIndents(8, 6);
        words.setTitle("Message");
        close.onClick = [this, &rig] {
            if (isError)
                rig.dismiss();
            else
                dismissedNews = words.getText();
            setVisible(false);
        };
        addChildren(*this, {&words, &close});
    }

    void show(const plugin::Status& status) {
        isError = !status.error.empty();
        const juce::String message = isError ? displayText(status.error, 2000) : newsOfFiles(status);
        setVisible(message.isNotEmpty() && message != dismissedNews);
        if (message == words.getText())
            return;
        words.setText(message, false);
        repaint();
        if (isVisible())
            juce::AccessibilityHandler::postAnnouncement(message,
                                                         juce::AccessibilityHandler::AnnouncementPriority::high);
    }

    /// Enough for all of the text at this width, but no more than `limit`.
    int heightFor(int width, int limit) const {
        juce::AttributedString text(words.getText());
        text.setFont(words.getFont());
        juce::TextLayout layout;
        layout.createLayout(text, static_cast<float>(width - 100));
        return juce::jlimit(48, limit, juce::roundToInt(layout.getHeight()) + 28);
    }

    void paint(juce::Graphics& graphics) override {
        const auto area = getLocalBounds().toFloat().reduced(0.75f);
        graphics.setColour(colours::well);
        graphics.fillRoundedRectangle(area, cornerRadius);
        graphics.setColour(isError ? colours::danger : colours::accent);
        graphics.drawRoundedRectangle(area, cornerRadius, 1.5f);
    }

    void resized() override {
        auto area = getLocalBounds().reduced(6);
        close.setBounds(area.removeFromRight(56).removeFromTop(36).reduced(4));
        words.setBounds(area);
    }

private:
    static juce::String newsOfFiles(const plugin::Status& status) {
        juce::StringArray paths;
        if (status.modelFileGone)
            paths.add(displayText(status.model->source->path, 1000));
        if (status.cabinetFileGone)
            paths.add(displayText(status.cabinet->path, 1000));
        return paths.isEmpty()
                   ? ""
                   : "Playing the project's own copy of " + paths.joinIntoString(" and ") + ", no longer on disk.";
    }

    juce::TextEditor words;
    juce::TextButton close{"OK"};
    juce::String dismissedNews;
    bool isError = false;
};

} // namespace tactus::editor
