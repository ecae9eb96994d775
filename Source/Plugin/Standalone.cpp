#include "Editor/Theme.h"
#include "Plugin/Processor.h"

#include <juce_audio_utils/juce_audio_utils.h>

#include <juce_audio_plugin_client/Standalone/juce_StandaloneFilterWindow.h>

namespace tactus::plugin {
namespace {

/// The strip above the editor. It says why there is no sound, or else what the sound goes through.
class DeviceBar final : public juce::Component, private juce::Timer {
public:
    static constexpr int height = 40;

    explicit DeviceBar(juce::StandalonePluginHolder& pluginHolder) : holder(pluginHolder) {
        mute.onClick = [this] { holder.getMuteInputValue() = !isMuted(); };
        settings.onClick = [this] { showSettings(); };
        message.setFont(editor::font(14));
        for (Component* child : std::initializer_list<Component*>{&message, &mute, &settings})
            addAndMakeVisible(child);
        timerCallback();
        startTimerHz(10);
    }

    ~DeviceBar() override { dialog.deleteAndZero(); }

    void paint(juce::Graphics& graphics) override { graphics.fillAll(editor::colours::well); }

    void resized() override {
        auto area = getLocalBounds().reduced(12, 6);
        settings.setBounds(area.removeFromRight(124));
        mute.setBounds(area.removeFromRight(124).withTrimmedRight(8));
        message.setBounds(area);
    }

private:
    bool isMuted() const { return holder.getMuteInputValue().getValue(); }

    /// JUCE's own dialog offers channels only in pairs, and a guitar is on one.
    void showSettings() {
        juce::DialogWindow::LaunchOptions options;
        options.content.setOwned(
            new juce::AudioDeviceSelectorComponent(holder.deviceManager, 0, 2, 1, 2, false, false, false, false));
        options.content->setSize(520, 400);
        options.dialogTitle = "Audio settings";
        options.dialogBackgroundColour = editor::colours::panel;
        options.resizable = false;
        dialog = options.launchAsync();
    }

    void timerCallback() override {
        juce::AudioIODevice* device = holder.deviceManager.getCurrentAudioDevice();
        const bool isOpen = device != nullptr && device->isOpen();
        const juce::String problem =
            !isOpen                                     ? "No audio device is open. Choose one in Audio settings."
            : device->getActiveInputChannels().isZero() ? "No input is selected. Choose one in Audio settings."
            : isMuted() ? "The input is muted, so that a microphone cannot feed back. Unmute it to play."
                        : "";
        message.setText(problem.isNotEmpty() ? problem : describe(*device), juce::dontSendNotification);
        message.setColour(juce::Label::textColourId,
                          problem.isNotEmpty() ? editor::colours::accent : editor::colours::dimText);
        mute.setButtonText(isMuted() ? "Unmute input" : "Mute input");
        mute.setToggleState(isMuted(), juce::dontSendNotification);
    }

    static juce::String describe(juce::AudioIODevice& device) {
        juce::StringArray inputs;
        const juce::BigInteger active = device.getActiveInputChannels();
        for (int channel = active.findNextSetBit(0); channel >= 0; channel = active.findNextSetBit(channel + 1))
            inputs.add(juce::String(channel + 1));
        return device.getTypeName() + ": " + device.getName() + ", input " + inputs.joinIntoString(" and ") + ", " +
               juce::String(juce::roundToInt(device.getCurrentSampleRate())) + " Hz, blocks of " +
               juce::String(device.getCurrentBufferSizeSamples());
    }

    juce::StandalonePluginHolder& holder;
    juce::Label message;
    juce::TextButton mute, settings{"Audio settings"};
    SafePointer<juce::DialogWindow> dialog;
};

/// The editor under the device bar, as large as the window lets it be.
class Content final : public juce::Component {
public:
    explicit Content(juce::StandalonePluginHolder& holder)
        : bar(holder), editor(holder.processor->createEditorIfNeeded()) {
        editor->setResizable(true, false); // the window has the handles
        addAndMakeVisible(bar);
        addAndMakeVisible(*editor);
        setSize(editor->getWidth(), editor->getHeight() + DeviceBar::height);
    }
    ~Content() override { editor->processor.editorBeingDeleted(editor.get()); }

    const juce::ComponentBoundsConstrainer& editorLimits() const { return *editor->getConstrainer(); }

    void resized() override {
        auto area = getLocalBounds();
        bar.setBounds(area.removeFromTop(DeviceBar::height));
        editor->setBounds(area);
    }

private:
    DeviceBar bar;
    const std::unique_ptr<juce::AudioProcessorEditor> editor;
};

class Window final : public juce::DocumentWindow {
public:
    explicit Window(juce::StandalonePluginHolder& holder)
        : DocumentWindow("Tactus", editor::colours::background, allButtons) {
        auto content = std::make_unique<Content>(holder);
        const juce::ComponentBoundsConstrainer& limits = content->editorLimits();
        setUsingNativeTitleBar(true);
        setResizable(true, false);
        setContentOwned(content.release(), true);
        setResizeLimits(limits.getMinimumWidth(), limits.getMinimumHeight() + DeviceBar::height,
                        limits.getMaximumWidth(), limits.getMaximumHeight() + DeviceBar::height);
        centreWithSize(getWidth(), getHeight());
        setVisible(true);
    }

    void closeButtonPressed() override { juce::JUCEApplicationBase::getInstance()->systemRequestedQuit(); }
};

class Application final : public juce::JUCEApplication, private juce::Timer {
public:
    const juce::String getApplicationName() override { return JucePlugin_Name; }
    const juce::String getApplicationVersion() override { return JucePlugin_VersionString; }

    void initialise(const juce::String& /*commandLine*/) override {
        const auto folder = juce::File::getSpecialLocation(juce::File::userApplicationDataDirectory)
#if JUCE_MAC
                                .getChildFile("Application Support")
#endif
                                .getChildFile("Tactus");
        theme.emplace();
        settings.emplace(folder.getChildFile("Tactus.settings"), juce::PropertiesFile::Options());
        // At first only input 1, so that an instrument is heard on both sides.
        juce::AudioDeviceManager::AudioDeviceSetup firstSetup;
        firstSetup.useDefaultInputChannels = false;
        firstSetup.inputChannels.setBit(0);
        holder.emplace(&*settings, false, juce::String(), &firstSetup);
        window.emplace(*holder);
        remembered = fingerprint();
        startTimer(2000);
    }

    void shutdown() override {
        stopTimer();
        save();
        window.reset();
        holder.reset();
        settings.reset();
        theme.reset();
    }

private:
    /// Differs whenever the rig has something new to save.
    using Fingerprint = std::tuple<uint64_t, int, std::vector<float>>;

    Fingerprint fingerprint() const {
        const Rig& rig = static_cast<Processor&>(*holder->processor).rig();
        std::vector<float> values(stream::parameters.size());
        std::ranges::transform(stream::parameters, values.begin(),
                               [&](const auto& info) { return rig.get(info.parameter); });
        return {rig.status().edits, rig.editorWidth, values};
    }

    /// Runs as things change, since logging out or losing power skips `shutdown`. A saved rig that could not be
    /// restored stays on disk until the user changes something.
    void save() {
        if (const Fingerprint now = fingerprint(); std::exchange(remembered, now) != now)
            holder->savePluginState();
        holder->saveAudioDeviceState();
        settings->saveIfNeeded();
    }

    void timerCallback() override { save(); }

    Fingerprint remembered;
    std::optional<juce::SharedResourcePointer<editor::Theme>> theme;
    std::optional<juce::PropertiesFile> settings;
    std::optional<juce::StandalonePluginHolder> holder;
    std::optional<Window> window;
};

} // namespace
} // namespace tactus::plugin

juce::JUCEApplicationBase* juce_CreateApplication() {
    return new tactus::plugin::Application;
}
