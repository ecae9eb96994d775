#include "Editor/Folder.h"
#include "Editor/Spectrum.h"
#include "Plugin/Fixtures.h"
#include "Plugin/Messages.h"
#include "Plugin/Processor.h"

#include <catch2/catch.hpp>

namespace tactus::plugin::test {
namespace {

using editor::fileAt;

/// Finds controls as a screen reader's user does: by what they are called.
struct OpenEditor {
    ~OpenEditor() { processor.editorBeingDeleted(window.get()); }

    static void collect(juce::Component& parent, std::vector<juce::Component*>& found) {
        for (juce::Component* child : parent.getChildren()) {
            if (!child->isVisible())
                continue;
            found.push_back(child);
            collect(*child, found);
        }
    }

    std::vector<juce::Component*> visible() const {
        std::vector<juce::Component*> found;
        collect(*window, found);
        return found;
    }

    static juce::String nameOf(const juce::Component& component) {
        if (component.getTitle().isNotEmpty())
            return component.getTitle();
        if (const auto* button = dynamic_cast<const juce::Button*>(&component))
            return button->getButtonText();
        const auto* label = dynamic_cast<const juce::Label*>(&component);
        return label != nullptr ? label->getText() : "";
    }

    /// Waits for it to appear.
    template <class Control>
    Control& find(const char* nameStart) const {
        Control* found = nullptr;
        dispatchUntil([&] {
            for (juce::Component* each : visible())
                if (found == nullptr && nameOf(*each).startsWith(juce::String::fromUTF8(nameStart)))
                    found = dynamic_cast<Control*>(each);
            return found != nullptr;
        });
        if (found == nullptr)
            throw std::runtime_error(std::string("nothing is called ") + nameStart);
        return *found;
    }

    void type(const char* field, const char* text) const {
        auto& control = find<juce::TextEditor>(field);
        control.setText(text);
        control.keyPressed(juce::KeyPress(juce::KeyPress::returnKey));
    }

    void drop(std::initializer_list<std::string> paths) const {
        juce::StringArray files;
        for (const std::string& path : paths)
            files.add(fileAt(path).getFullPathName());
        dynamic_cast<juce::FileDragAndDropTarget&>(*window).filesDropped(files, 0, 0);
    }

    const juce::ScopedJuceInitialiser_GUI library;
    const TemporaryFolder folder;
    Processor processor;
    Rig& rig = processor.rig();
    std::unique_ptr<juce::AudioProcessorEditor> window{processor.createEditorIfNeeded()};
};

} // namespace

TEST_CASE_METHOD(OpenEditor, "Dropped files load, and the editor shows the capture") {
    drop({folder.write("amp.NAM", linearCapture(1, 0, 48'000, R"({"name": "深夜 🎸", "modeled_by": "Jörg"})")),
          folder.write("cab.wav", wavFile({0.5f})), folder.write("readme.txt", "")});
    CHECK(find<juce::Button>("Choose model, now 深夜 🎸").getDescription().contains(juce::String::fromUTF8("by Jörg")));
    find<juce::Button>("Choose impulse response, now cab.wav");
    CHECK(rig.status().error.empty());
}

TEST_CASE_METHOD(OpenEditor, "Stepping through a folder gets past files that are no models") {
    folder.write("Gain 3.json", "");
    folder.write("Gain 4.txt", "");
    folder.write("Gain 5.tactus.json", "{}");
    folder.write("gain 10.nam", linearCapture(1));
    drop({folder.write("Gain 2.nam", linearCapture(1))});
    find<juce::Button>("Choose model, now Gain 2");

    find<juce::Button>("Next model").triggerClick();
    CHECK(find<juce::TextEditor>("Message").getText().startsWith("Cannot load Gain 3.json"));
    find<juce::Button>("Choose model, now Gain 2");
    find<juce::Button>("Next model").triggerClick();
    find<juce::Button>("Choose model, now Gain 10");
    find<juce::Button>("Next model").triggerClick();
    find<juce::Button>("Choose model, now Gain 2");
    find<juce::Button>("Previous model").triggerClick();
    find<juce::Button>("Choose model, now Gain 10");
}

TEST_CASE_METHOD(OpenEditor, "The form describes a spectral model") {
    drop({folder.copyData("spectral.onnx")});
    CHECK_FALSE(find<juce::Button>("Play").isEnabled());
    type("Sample rate", "16000");
    type("Hop", "64");
    find<juce::ComboBox>("Window").setText("hann", juce::sendNotificationSync);
    find<juce::Button>("Play").triggerClick();
    find<juce::Button>("Choose model, now Spectral");
    CHECK(rig.status().model->settings == ModelSettings{16'000, 0, Transform{256, 64, "hann"}});

    find<juce::Button>("Transform").triggerClick();
    CHECK(find<juce::TextEditor>("Hop").getText() == "64");
}

TEST_CASE_METHOD(OpenEditor, "The fields reach the rig, and the latency is shown in its parts") {
    find<juce::ComboBox>("Worker thread").setText("Off", juce::sendNotificationSync);
    processor.prepareToPlay(48'000, 512);
    type("Delay", "96");
    CHECK(find<juce::Label>("Latency 96").getText() == "Latency 96 samples, 2.00 ms");
    find<juce::Label>("Model 96");
    type("Interface", "-3.5");
    CHECK(dispatchUntil([&] { return rig.get(stream::Parameter::InterfaceLevel) == Approx(-3.5); }));
    type("Model rate", "44100");
    CHECK(dispatchUntil([&] { return rig.status().model->settings == ModelSettings{44'100, 96}; }));
}

TEST_CASE_METHOD(OpenEditor, "A project whose files have gone says so") {
    rig.restore(readData("state-1.bin"));
    const juce::String message = find<juce::TextEditor>("Message").getText();
    CHECK((message.contains("external.onnx") && message.contains("cab.wav") && message.contains("no longer on disk")));
}

TEST_CASE_METHOD(OpenEditor, "Every control has a name and takes the keyboard") {
    drop({folder.write("amp.json", knobCapture(8)), folder.write("cab.wav", wavFile({0.5f}))});
    find<juce::Button>("Cabinet");
    int knobs = 0;
    for (juce::Component* each : visible()) {
        auto* slider = dynamic_cast<juce::Slider*>(each);
        if (slider != nullptr || dynamic_cast<juce::Button*>(each) != nullptr ||
            dynamic_cast<juce::ComboBox*>(each) != nullptr || dynamic_cast<juce::TextEditor*>(each) != nullptr) {
            CHECK(nameOf(*each).isNotEmpty());
            CHECK(each->getWantsKeyboardFocus());
        }
        knobs += slider != nullptr ? 1 : 0;
    }
    CHECK(knobs == 8 + 7);
    find<juce::Slider>("Bass").keyPressed(juce::KeyPress(juce::KeyPress::upKey));
    CHECK(rig.get(stream::Parameter::Bass) > 5);
}

TEST_CASE_METHOD(OpenEditor, "The editor opens at the size that the project saved") {
    window->setSize(1380, 900);
    const std::string saved = rig.save();
    Processor other;
    other.rig().restore(saved);
    const std::unique_ptr<juce::AudioProcessorEditor> reopened(other.createEditor());
    CHECK(reopened->getBounds() == window->getBounds());
}

TEST_CASE("The spectrum shows a sine at its frequency and level, and then falls") {
    using editor::Spectrum;
    const double rate = GENERATE(16'000, 96'000), hertz = GENERATE(440, 5000);
    Signal sine(5000);
    for (size_t index = 0; index < sine.size(); ++index)
        sine[index] = static_cast<float>(0.1 * std::sin(juce::MathConstants<double>::twoPi * hertz * index / rate));
    Spectrum spectrum;
    spectrum.update(std::span(sine).first(3000), rate, 0);
    spectrum.update(std::span(sine).last(2000), rate, 100);
    const auto peak = std::ranges::max_element(spectrum.levelsDb());
    const float peakDb = *peak;
    CHECK(peakDb == Approx(-20).margin(1.5));
    CHECK(peak - spectrum.levelsDb().begin() ==
          Approx(Spectrum::positionOf(hertz) * (Spectrum::bandCount - 1)).margin(1.5));
    CHECK(spectrum.levelsDb().front() < -90);
    spectrum.update({}, rate, 6);
    CHECK(*peak == peakDb - 6);
}

} // namespace tactus::plugin::test
