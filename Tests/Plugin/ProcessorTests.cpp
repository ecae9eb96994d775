#include "Plugin/Fixtures.h"
#include "Plugin/Messages.h"
#include "Plugin/Processor.h"
#include "Plugin/Text.h"

#include <catch2/catch.hpp>

namespace tactus::plugin::test {
namespace {

using stream::Parameter;

/// Notes what a host is told, and on which thread.
struct Host : juce::AudioProcessorListener {
    Host() { processor.addListener(this); }
    ~Host() override { processor.removeListener(this); }

    void audioProcessorParameterChanged(juce::AudioProcessor*, int index, float) override { moved.push_back(index); }
    void audioProcessorChanged(juce::AudioProcessor*, const ChangeDetails& details) override {
        offMessageThread = offMessageThread || !juce::MessageManager::existsAndIsCurrentThread();
        if (details.latencyChanged)
            latencies.push_back(processor.getLatencySamples());
        unsavedChanges += details.nonParameterStateChanged ? 1 : 0;
        renamings += details.parameterInfoChanged ? 1 : 0;
    }

    void load(const std::string& path) {
        const int before = renamings;
        loadPlain(processor.rig(), path);
        REQUIRE(dispatchUntil([&] { return renamings > before; }));
    }

    void prepare(double rate, int blockSamples, int inputs = 2, int outputs = 2) {
        processor.setPlayConfigDetails(inputs, outputs, rate, blockSamples);
        processor.prepareToPlay(rate, blockSamples);
    }

    std::vector<Signal> play(std::vector<Signal> channels, int blockSamples) {
        std::vector<float*> pointers(channels.size());
        std::ranges::transform(channels, pointers.begin(), [](Signal& channel) { return channel.data(); });
        const int length = static_cast<int>(channels[0].size());
        juce::MidiBuffer midi;
        for (int start = 0; start < length; start += blockSamples) {
            juce::AudioBuffer<float> block(pointers.data(), static_cast<int>(pointers.size()), start,
                                           std::min(blockSamples, length - start));
            processor.processBlock(block, midi);
        }
        return channels;
    }

    const juce::ScopedJuceInitialiser_GUI library;
    const TemporaryFolder folder;
    Processor processor;
    std::vector<int> latencies, moved;
    int unsavedChanges = 0, renamings = 0;
    std::atomic<bool> offMessageThread{false};
};

} // namespace

TEST_CASE_METHOD(Host, "The host hears of a new latency once, and never on the audio thread") {
    processor.rig().requestWorkerMode(stream::WorkerMode::Off);
    prepare(48'000, 64);
    prepare(48'000, 256);
    std::atomic<bool> playing{true};
    std::thread audio([&] {
        processor.setCurrentProgram(1); // as an automated program change may come
        while (playing) {
            play({noise(256), noise(256)}, 256);
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
        }
    });
    CHECK(dispatchUntil([&] { return !latencies.empty(); }));
    const int lookAhead = processor.getLatencySamples();
    juce::MemoryBlock state;
    processor.getStateInformation(state);
    processor.setStateInformation(state.getData(), static_cast<int>(state.getSize()));
    load(folder.write("a.nam", linearCapture(0.5)));
    load(folder.write("b.nam", linearCapture(0.25)));
    processor.setStateInformation(state.getData(), static_cast<int>(state.getSize()));
    playing = false;
    audio.join();

    CHECK(lookAhead > 0);
    CHECK(latencies == std::vector{lookAhead, 0, lookAhead});
    CHECK_FALSE(offMessageThread);
}

TEST_CASE_METHOD(Host, "Reported latency is measured latency at every rate and block size, wet and bypassed") {
    const double rate = GENERATE(44'100, 48'000, 88'200, 96'000, 192'000);
    const auto worker = GENERATE(stream::WorkerMode::Off, stream::WorkerMode::On);
    loadPlain(processor.rig(), folder.write("amp.nam", linearCapture(1)));
    processor.rig().requestWorkerMode(worker);
    processor.setNonRealtime(true);
    for (const int blockSamples : {1, 61, 512, 8192}) {
        CAPTURE(rate, worker, blockSamples);
        for (const bool bypassed : {false, true}) {
            processor.getBypassParameter()->setValue(bypassed ? 1 : 0);
            prepare(rate, blockSamples, 1, 1);
            const int latency = processor.getLatencySamples();
            Signal impulse(latency + 400);
            impulse[100] = 1;
            const Signal output = play({impulse}, blockSamples)[0];
            CHECK(std::ranges::max_element(output) - output.begin() == 100 + latency);
            CHECK((!bypassed || output == scaled(impulse, 1, latency)));
            CHECK((latency > 0) == (rate != 48'000 || worker == stream::WorkerMode::On));
        }
    }
}

TEST_CASE_METHOD(Host, "The layouts are 1-1, 1-2 and 2-2, and stereo is two independent channels") {
    const auto accepts = [&](int inputs, int outputs) {
        return processor.checkBusesLayoutSupported({{juce::AudioChannelSet::canonicalChannelSet(inputs)},
                                                    {juce::AudioChannelSet::canonicalChannelSet(outputs)}});
    };
    for (int inputs = 0; inputs <= 3; ++inputs)
        for (int outputs = 0; outputs <= 3; ++outputs)
            CHECK(accepts(inputs, outputs) == (inputs >= 1 && inputs <= outputs && outputs <= 2));

    processor.rig().requestWorkerMode(stream::WorkerMode::Off);
    const Signal left = noise(1000, 1), right = noise(1000, 2), silence(1000);
    const auto mono = [&](const Signal& input) {
        prepare(48'000, 128, 1, 1);
        return play({input}, 128)[0];
    };
    const Signal wetLeft = mono(left), wetRight = mono(right), wetSilence = mono(silence);
    REQUIRE(largestDifference(wetLeft, left) > 0.01f);
    const auto check = [&](int inputs, const std::vector<Signal>& input, const Signal& first, const Signal& second) {
        prepare(48'000, 128, inputs, 2);
        const auto output = play(input, 128);
        CHECK(largestDifference(output[0], first) < 1e-5f);
        CHECK(largestDifference(output[1], second) < 1e-5f);
    };
    check(2, {left, right}, wetLeft, wetRight);
    check(2, {silence, right}, wetSilence, wetRight);
    check(1, {left, Signal(1000, NAN)}, wetLeft, wetLeft);
}

TEST_CASE_METHOD(Host, "The tail covers the impulse response") {
    loadPlain(processor.rig(), folder.write("amp.nam", linearCapture(1)));
    prepare(96'000, 512);
    CHECK(processor.getTailLengthSeconds() < 0.5);
    processor.rig().requestCabinet(folder.write("room.wav", wavFile(noise(48'000))));
    CHECK(dispatchUntil([&] { return processor.getTailLengthSeconds() >= 0.999; }));
    CHECK(processor.getTailLengthSeconds() < 1.5);
}

TEST_CASE_METHOD(Host, "Parameter IDs and their order never change") {
    juce::StringArray ids;
    for (const stream::ParameterInfo& info : stream::parameters)
        ids.add(processor.parameter(info.parameter).paramID);
    CHECK(ids.joinIntoString(" ") ==
          "input gate knob1 knob2 knob3 knob4 knob5 knob6 knob7 knob8 size bass middle treble "
          "cabinet dc_filter mix output output_mode calibrate_input interface_level bypass");
}

TEST_CASE_METHOD(Host, "Each parameter reads back the text that it shows") {
    for (juce::AudioProcessorParameter* parameter : processor.getParameters()) {
        for (const float position : {0.f, parameter->getDefaultValue(), 1.f}) {
            const juce::String text = parameter->getText(position, 100);
            CAPTURE(parameter->getName(100), text);
            CHECK(parameter->getValueForText(text) == Approx(position).margin(1e-6));
        }
    }
}

TEST_CASE_METHOD(Host, "Knobs take the model's names, ranges and defaults, and the host is told") {
    juce::RangedAudioParameter& knob = processor.parameter(Parameter::Knob1);
    CHECK(knob.getName(100) == "Drive");
    folder.write("amp.tactus.json",
                 R"({"knobs": [{"input": "drive", "index": 0, "name": "Heat", "min": -10, "max": 30, "default": 0}]})");
    load(folder.write("amp.onnx", processor.rig().status().model->source->files.bytes));
    CHECK(knob.getName(100) == "Heat");
    CHECK(knob.getValue() == 0.25f);
    CHECK(knob.getText(1, 100) == "30.0");
    CHECK(moved == std::vector{knob.getParameterIndex()});
    CHECK(unsavedChanges > 0);
    CHECK(processor.parameter(Parameter::Knob2).getName(100) == "Knob 2");
}

TEST_CASE("Text from a file reaches the host as one bounded line") {
    CHECK(displayText("a\nb\x1b[2J\xc2\x9b") == "a b [2J");
    CHECK(displayText(std::string(1000, 'x'), 8) == "xxxxxxxx");
    CHECK(displayText("cut \xf0\x9f").startsWith("cut"));
}

TEST_CASE_METHOD(Host, "Opening a project does not mark it as changed") {
    juce::MemoryBlock state;
    {
        Processor other;
        other.setCurrentProgram(1);
        other.getStateInformation(state);
    }
    processor.setStateInformation(state.getData(), static_cast<int>(state.getSize()));
    prepare(48'000, 512);
    CHECK(processor.getCurrentProgram() == 1);
    CHECK(renamings == 1);
    CHECK(unsavedChanges == 0);
}

} // namespace tactus::plugin::test
