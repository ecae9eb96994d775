#pragma once

#include "Editor/Controls.h"
#include "Editor/Folder.h"

namespace tactus::editor {

/// A file's name between buttons for the previous and the next. The name opens a menu.
class FilePicker final : public juce::Component {
public:
    /// `noun` is for screen readers and the file dialog.
    FilePicker(const juce::String& noun, const char* fileExtensions, float nameHeight)
        : kind(noun), extensions(fileExtensions), nameButton(nameHeight) {
        previous.setTitle("Previous " + noun);
        next.setTitle("Next " + noun);
        previous.setTooltip(previous.getTitle());
        next.setTooltip(next.getTitle());
        previous.onClick = [this] { step(false); };
        next.onClick = [this] { step(true); };
        nameButton.onClick = [this] {
            juce::PopupMenu menu;
            menu.addItem("Open a file...", [self = SafePointer(this)] {
                if (self != nullptr)
                    self->browse();
            });
            addMenuItems(menu);
            menu.showMenuAsync(juce::PopupMenu::Options().withTargetComponent(nameButton).withDeletionCheck(*this));
        };
        addChildren(*this, {&previous, &nameButton, &next});
    }

    std::function<void(const std::string& path)> onFile;
    std::function<void(juce::PopupMenu&)> addMenuItems;
    /// Called in place of `onFile` when there is no folder to step through; else the file dialog opens.
    std::function<void(bool forwards)> onStepWithoutFolder;

    void show(const juce::String& name, const juce::String& detail, const std::string& cursorPath) {
        nameButton.setButtonText(name);
        nameButton.setTitle("Choose " + kind + ", now " + name);
        nameButton.setDescription(detail);
        nameButton.setTooltip(displayText(cursorPath, 1000));
        nameButton.repaint();
        cursor = fileAt(cursorPath);
        if (cursor != juce::File())
            folder = cursor.getParentDirectory();
    }

    void browse() {
        const juce::String patterns = "*." + juce::String(extensions).replace(";", ";*.");
        chooser.emplace("Open " + kind, folder, patterns + ";" + patterns.toUpperCase());
        chooser->launchAsync(juce::FileBrowserComponent::openMode | juce::FileBrowserComponent::canSelectFiles,
                             [this](const juce::FileChooser& done) { choose(done.getResult()); });
    }

    void resized() override {
        auto area = getLocalBounds();
        const int arrowWidth = std::min(getHeight(), 34);
        previous.setBounds(area.removeFromLeft(arrowWidth));
        next.setBounds(area.removeFromRight(arrowWidth));
        nameButton.setBounds(area.reduced(4, 0));
    }

private:
    class ArrowButton final : public juce::TextButton {
    public:
        explicit ArrowButton(int quarterTurns) : turns(quarterTurns) {}

        void paintButton(juce::Graphics& graphics, bool hovered, bool pressed) override {
            TextButton::paintButton(graphics, hovered, pressed);
            graphics.setColour(colours::text);
            paintChevron(graphics, getLocalBounds().toFloat().getCentre(), turns);
        }

    private:
        const int turns;
    };

    /// Its text is the name, and its description the line below.
    class NameButton final : public juce::TextButton {
    public:
        explicit NameButton(float nameHeight) : height(nameHeight) {}

        void paintButton(juce::Graphics& graphics, bool hovered, bool pressed) override {
            getLookAndFeel().drawButtonBackground(graphics, *this, colours::well, hovered, pressed);
            auto area = getLocalBounds().reduced(12, 6);
            graphics.setColour(colours::dimText);
            paintChevron(graphics, area.removeFromRight(12).toFloat().getCentre(), 1);
            if (getDescription().isNotEmpty()) {
                graphics.setFont(font(13));
                graphics.drawText(getDescription(), area.removeFromBottom(area.getHeight() * 3 / 7),
                                  juce::Justification::centredLeft);
            }
            graphics.setColour(colours::text);
            graphics.setFont(font(height, true));
            graphics.drawText(getButtonText(), area, juce::Justification::centredLeft);
        }

    private:
        const float height;
    };

    void step(bool forwards) {
        if (const juce::File file = neighbourOf(cursor, extensions, forwards); file != juce::File())
            choose(file);
        else if (onStepWithoutFolder && cursor == juce::File())
            onStepWithoutFolder(forwards);
        else
            browse();
    }

    void choose(const juce::File& file) {
        if (file == juce::File())
            return;
        cursor = file;
        onFile(file.getFullPathName().toStdString());
    }

    const juce::String kind;
    const char* const extensions;
    juce::File cursor, folder;
    ArrowButton previous{2}, next{0};
    NameButton nameButton;
    std::optional<juce::FileChooser> chooser;
};

} // namespace tactus::editor
