#include "Plugin/Fixtures.h"
#include "Plugin/Messages.h"

#include <juce_audio_formats/juce_audio_formats.h>
#include <juce_audio_processors/juce_audio_processors.h>

#include <catch2/catch.hpp>

#include <numeric>
#include <random>

namespace tactus::plugin::test {
namespace {

constexpr int lookAheadProgram = 1, preparedBlockSamples = 1024;

/// Loads the built bundle, as a DAW does.
struct Vst3Host {
    std::unique_ptr<juce::AudioPluginInstance> instantiate() {
        juce::OwnedArray<juce::PluginDescription> found;
        format.findAllTypesForFile(found, juce::String::fromUTF8(TACTUS_VST3_BUNDLE));
        REQUIRE(found.size() == 1);
        auto instance = format.createInstanceFromDescription(*found[0], 48'000, preparedBlockSamples);
        REQUIRE(instance);
        return instance;
    }

    static juce::AudioProcessorParameter& parameter(juce::AudioPluginInstance& instance, const juce::String& name) {
        for (juce::AudioProcessorParameter* each : instance.getParameters())
            if (each->getName(100) == name)
                return *each;
        throw std::runtime_error("no parameter is called " + name.toStdString());
    }

    /// In blocks of random sizes, empty ones among them.
    static Signal bounce(juce::AudioPluginInstance& instance, Signal audio, double rate) {
        instance.releaseResources();
        instance.setNonRealtime(true);
        instance.setPlayConfigDetails(1, 1, rate, preparedBlockSamples);
        instance.prepareToPlay(rate, preparedBlockSamples);
        std::mt19937 random(5);
        juce::MidiBuffer midi;
        float* channel = audio.data();
        const int length = static_cast<int>(audio.size());
        for (int start = 0; start < length;) {
            const int largest = preparedBlockSamples >> (random() % 11);
            const int count = std::min(static_cast<int>(random() % (largest + 1)), length - start);
            juce::AudioBuffer<float> block(&channel, 1, start, count);
            instance.processBlock(block, midi);
            start += count;
        }
        return audio;
    }

    /// `tactus render --no-align`.
    Signal render(const std::string& model, const Signal& input, int rate,
                  const juce::StringArray& options = {}) const {
        const juce::String output = folder.pathOf("out.wav");
        juce::StringArray command{juce::String::fromUTF8(TACTUS_CLI),
                                  "render",
                                  juce::String(model),
                                  juce::String(folder.write("in.wav", wavFile(input, rate))),
                                  output,
                                  "--no-align"};
        command.addArray(options);
        juce::ChildProcess process;
        REQUIRE(process.start(command));
        INFO(process.readAllProcessOutput());
        const std::unique_ptr<juce::AudioFormatReader> reader(
            juce::WavAudioFormat().createReaderFor(new juce::FileInputStream(output), true));
        REQUIRE(reader);
        Signal audio(reader->lengthInSamples);
        float* channel = audio.data();
        reader->read(&channel, 1, 0, static_cast<int>(audio.size()));
        juce::File(output).deleteFile();
        return audio;
    }

    const juce::ScopedJuceInitialiser_GUI library;
    const TemporaryFolder folder;
    juce::VST3PluginFormat format;
    const std::unique_ptr<juce::AudioPluginInstance> plugin = instantiate();
};

/// The lag, below `limit`, at which the two are most alike.
int measuredLag(const Signal& input, const Signal& output, int limit) {
    std::vector<double> correlation(limit);
    for (int lag = 0; lag < limit; ++lag)
        correlation[lag] = std::inner_product(input.begin(), input.begin() + 4000, output.begin() + lag, 0.0);
    return static_cast<int>(std::ranges::max_element(correlation) - correlation.begin());
}

} // namespace

TEST_CASE_METHOD(Vst3Host, "The look-ahead model's latency is as measured, and its audio is the command line's") {
    const int rate = GENERATE(48'000, 44'100);
    const Signal input = noise(20'000);
    REQUIRE(plugin->getProgramName(lookAheadProgram) == "Declipper");
    plugin->setCurrentProgram(lookAheadProgram);
    const Signal output = bounce(*plugin, input, rate);
    CHECK(plugin->getLatencySamples() > 0);
    CHECK(plugin->getLatencySamples() == measuredLag(input, output, 3000));
    CHECK(largestDifference(output, render("factory:declipper", input, rate)) < 1e-6f);

    plugin->getBypassParameter()->setValue(1);
    CHECK(bounce(*plugin, input, rate) == scaled(input, 1, plugin->getLatencySamples()));
}

TEST_CASE_METHOD(Vst3Host, "The default model and the chain sound as on the command line") {
    const Signal input = noise(10'000);
    CHECK(largestDifference(bounce(*plugin, input, 48'000), render("factory:overdrive", input, 48'000)) < 1e-6f);
    CHECK(plugin->getLatencySamples() == 0);

    parameter(*plugin, "Drive").setValue(0.75f);
    parameter(*plugin, "Bass").setValue(0.25f);
    parameter(*plugin, "Mix").setValue(0.5f);
    const Signal expected =
        render("factory:overdrive", input, 48'000, {"--set", "drive.0=0.75", "--set", "bass=2.5", "--set", "mix=50"});
    CHECK(largestDifference(bounce(*plugin, input, 48'000), expected) < 1e-6f);
}

TEST_CASE_METHOD(Vst3Host, "A change of program while the plugin is active reaches the host as a new latency") {
    plugin->prepareToPlay(48'000, preparedBlockSamples);
    plugin->setCurrentProgram(lookAheadProgram);
    CHECK(dispatchUntil([&] { return plugin->getLatencySamples() > 0; }));
    plugin->setCurrentProgram(0);
    CHECK(dispatchUntil([&] { return plugin->getLatencySamples() == 0; }));
}

TEST_CASE_METHOD(Vst3Host, "Another instance restores the state and bounces the same") {
    const Signal input = noise(5000);
    plugin->setCurrentProgram(lookAheadProgram);
    parameter(*plugin, "Output").setValue(0.4f);
    const Signal expected = bounce(*plugin, input, 44'100);
    juce::MemoryBlock state;
    plugin->getStateInformation(state);

    const auto other = instantiate();
    other->setStateInformation(state.getData(), static_cast<int>(state.getSize()));
    CHECK(bounce(*other, input, 44'100) == expected);
    CHECK(other->getCurrentProgram() == lookAheadProgram);
    CHECK(other->getLatencySamples() == plugin->getLatencySamples());
}

TEST_CASE_METHOD(Vst3Host, "A saved capture and cabinet play as the command line plays their files") {
    const std::string model = folder.write("amp.nam", linearCapture(0.5, 2, 48'000, R"({"loudness": -24})"));
    const std::string cabinet = folder.write("cab.wav", wavFile(scaled(noise(2000, 9), 0.05f), 96'000));
    Rig rig([] {});
    rig.requestModel(model);
    rig.requestCabinet(cabinet);
    const std::string saved = rig.save();

    juce::XmlElement wrapped("VST3PluginState");
    wrapped.createNewChildElement("IComponent")
        ->addTextElement(juce::MemoryBlock(saved.data(), saved.size()).toBase64Encoding());
    juce::MemoryBlock state;
    juce::AudioProcessor::copyXmlToBinary(wrapped, state);
    plugin->setStateInformation(state.getData(), static_cast<int>(state.getSize()));

    const Signal input = noise(10'000);
    const Signal expected = render(model, input, 44'100, {"--ir", juce::String(cabinet)});
    CHECK(largestDifference(bounce(*plugin, input, 44'100), expected) < 1e-6f);
}

TEST_CASE_METHOD(Vst3Host, "The plugin's identity never changes") {
    CHECK(plugin->getPluginDescription().uniqueId == -627666679);
}

} // namespace tactus::plugin::test
