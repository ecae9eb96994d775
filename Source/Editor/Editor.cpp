#include "Editor/Editor.h"

#include "Editor/ChainPanel.h"
#include "Editor/ModelPanel.h"
#include "Editor/Notice.h"
#include "Editor/OptionsPanel.h"
#include "Editor/SignalView.h"
#include "Editor/StatusBar.h"
#include "Editor/TitleBar.h"
#include "Editor/TransformForm.h"

namespace tactus::editor {
namespace {

/// All the panels, laid out at one size and following the rig.
class Face final : public juce::Component, private juce::Timer {
public:
    static constexpr int width = 920, height = 600;

    explicit Face(plugin::Processor& processor)
        : rig(processor.rig()), title(processor), model(processor), signal(rig), form(rig), notice(rig),
          chain(processor), options(processor) {
        addChildren(*this, {&title, &model, &signal, &form, &chain, &options, &statusBar, &notice});
        model.editTransform.onClick = [this] {
            form.edit();
            show(rig.status());
        };
        setSize(width, height);
        show(rig.status());
        statusBar.show(rig.takeMeters());
        startTimerHz(framesPerSecond);
    }

    void resized() override {
        constexpr int gap = 10;
        auto area = getLocalBounds().reduced(14, 0).withTrimmedTop(14);
        title.setBounds(area.removeFromTop(54));
        statusBar.setBounds(area.removeFromBottom(40));
        options.setBounds(area.removeFromBottom(66));
        chain.setBounds(area.removeFromBottom(136 + gap).withTrimmedBottom(gap));
        area.reduce(0, gap);
        model.setBounds(area.removeFromLeft(412));
        signal.setBounds(area.withTrimmedLeft(gap));
        form.setBounds(signal.getBounds());
    }

private:
    static constexpr int framesPerSecond = 30;

    void timerCallback() override {
        if (const plugin::Status status = rig.status(); status.revision != shownRevision)
            show(status);
        const stream::Meters meters = rig.takeMeters();
        signal.update(meters, hostRate, 1.f / framesPerSecond);
        if (++frames % 10 == 0) // slowly enough to read
            statusBar.show(meters);
    }

    void show(const plugin::Status& status) {
        shownRevision = status.revision;
        hostRate = status.hostRate;
        title.show(status);
        model.show(status);
        form.show(status);
        chain.show(status);
        options.show(status);
        statusBar.show(status);
        notice.show(status);
        const auto area = (form.isVisible() ? model.getBounds() : signal.getBounds());
        notice.setBounds(area.withHeight(notice.heightFor(area.getWidth(), area.getHeight())));
    }

    plugin::Rig& rig;
    TitleBar title;
    ModelPanel model;
    SignalView signal;
    TransformForm form;
    Notice notice;
    ChainPanel chain;
    OptionsPanel options;
    StatusBar statusBar;
    juce::TooltipWindow tooltips{this};
    uint64_t shownRevision = 0, frames = 0;
    double hostRate = 0;
};

/// Scales the face, which is all vector graphics, to the window, and takes the files that are dropped on it.
class Editor final : public juce::AudioProcessorEditor, public juce::FileDragAndDropTarget {
public:
    explicit Editor(plugin::Processor& owner) : AudioProcessorEditor(owner), rig(owner.rig()), face(owner) {
        setTitle("Tactus");
        setOpaque(true);
        addAndMakeVisible(face);
        const int saved = rig.editorWidth;
        const int width = saved > 0 ? juce::jlimit(Face::width * 3 / 4, Face::width * 3, saved) : Face::width;
        setSize(width, juce::roundToInt(width * double{Face::height} / Face::width));
        setResizable(true, true);
        setResizeLimits(Face::width * 3 / 4, Face::height * 3 / 4, Face::width * 3, Face::height * 3);
        getConstrainer()->setFixedAspectRatio(double{Face::width} / Face::height);
    }

    void paint(juce::Graphics& graphics) override { graphics.fillAll(colours::background); }

    void paintOverChildren(juce::Graphics& graphics) override {
        if (!dragging)
            return;
        graphics.fillAll(colours::background.withAlpha(0.85f));
        graphics.setColour(colours::accent);
        graphics.drawRoundedRectangle(getLocalBounds().toFloat().reduced(10), cornerRadius, 2);
        graphics.setFont(font(static_cast<float>(getHeight()) / 24, true));
        graphics.drawText("Drop a model or an impulse response", getLocalBounds(), juce::Justification::centred);
    }

    void resized() override {
        const auto fit = juce::RectanglePlacement(juce::RectanglePlacement::centred);
        face.setTransform(fit.getTransformToFit(face.getLocalBounds().toFloat(), getLocalBounds().toFloat()));
        rig.editorWidth = getWidth();
    }

    // Any file is taken, so that a wrong one gets a reason.
    bool isInterestedInFileDrag(const juce::StringArray& /*paths*/) override { return true; }
    void fileDragEnter(const juce::StringArray& /*paths*/, int /*x*/, int /*y*/) override { setDragging(true); }
    void fileDragExit(const juce::StringArray& /*paths*/) override { setDragging(false); }

    void filesDropped(const juce::StringArray& paths, int /*x*/, int /*y*/) override {
        setDragging(false);
        const auto isModel = [](const juce::File& file) {
            return file.hasFileExtension(modelExtensions) && !isSidecar(file);
        };
        const bool hasModel = std::any_of(paths.begin(), paths.end(), isModel);
        for (const juce::String& path : paths) {
            // A sidecar or a file of weights may come along with its model.
            if (juce::File(path).hasFileExtension(cabinetExtensions))
                rig.requestCabinet(path.toStdString());
            else if (isModel(path) || !hasModel)
                rig.requestModel(path.toStdString());
        }
    }

private:
    void setDragging(bool next) {
        dragging = next;
        repaint();
    }

    const juce::SharedResourcePointer<Theme> theme;
    plugin::Rig& rig;
    Face face;
    bool dragging = false;
};

} // namespace

std::unique_ptr<juce::AudioProcessorEditor> createEditor(plugin::Processor& processor) {
    return std::make_unique<Editor>(processor);
}

} // namespace tactus::editor
