#include "Plugin/Fixtures.h"

#include <catch2/catch.hpp>

#include <cmath>
#include <random>
#include <thread>
#include <utility>

namespace tactus::plugin::test {

using Catch::Contains;
using stream::Parameter;

TEST_CASE("A failed load keeps the old sound and says why") {
    const TemporaryFolder folder;
    const Signal input = noise(2000);
    Rig rig([] {});
    loadPlain(rig, folder.write("good.nam", linearCapture(0.5)));
    const std::string before = rig.save();

    const std::string name = GENERATE("missing.nam", "empty.nam", "cut.nam", "package.json", "photo.jpg", "slow.nam");
    folder.write("empty.nam", "");
    folder.write("cut.nam", linearCapture(1).substr(0, 60));
    folder.write("package.json", R"({"name": "no model"})");
    folder.write("photo.jpg", "\xff\xd8\xff\xe0 JFIF");
    folder.write("slow.nam", linearCapture(1, 0, 2));
    rig.prepare({});
    rig.requestModel(folder.pathOf(name));
    rig.finishLoading();
    CHECK_THAT(rig.status().error, Contains("Cannot load " + name + ": "));
    CHECK(rig.status().modelCursor == folder.pathOf(name));

    rig.requestCabinet(folder.pathOf(name));
    CHECK(largestDifference(bounce(rig, input), scaled(input, 0.5f)) < 1e-6f);
    CHECK(rig.save() == before);

    rig.requestModel(folder.pathOf("good.nam"));
    rig.finishLoading();
    CHECK(rig.status().error.empty());
}

TEST_CASE("The last of several requests wins") {
    const TemporaryFolder folder;
    Rig rig([] {});
    loadPlain(rig, folder.write("a.nam", linearCapture(0.5)));
    const std::string other = folder.write("b.nam", linearCapture(0.25));
    for (int round = 0; round < 20; ++round) {
        rig.requestProgram(1);
        rig.requestModel(other);
        rig.finishLoading();
        REQUIRE(rig.status().model->source->path == other);
        rig.requestModel(folder.pathOf("a.nam"));
        rig.requestProgram(1);
        rig.finishLoading();
        REQUIRE(rig.status().model->source->factoryId == "declipper");
    }
}

TEST_CASE("A program outlasts an earlier file, though the loader was busy with another program") {
    const TemporaryFolder folder;
    const std::string path = folder.write("a.nam", linearCapture(0.5));
    Rig rig([] {});
    for (int round = 0; round < 20; ++round) {
        loadPlain(rig, path);
        rig.requestProgram(1);
        rig.requestWorkerMode(stream::WorkerMode::Off); // wakes the loader
        std::this_thread::sleep_for(std::chrono::microseconds(50 * round));
        rig.requestModel(path);
        rig.requestProgram(0);
        rig.finishLoading();
        REQUIRE(rig.status().model->source->factoryId == "overdrive");
    }
}

TEST_CASE("Programs are the factory models, and the last one brings the user's file back") {
    const TemporaryFolder folder;
    const Signal input = noise(500);
    Rig rig([] {});
    CHECK(rig.status().model->source->factoryId == "overdrive");
    rig.requestProgram(Rig::programCount() - 1);
    rig.finishLoading();
    CHECK(rig.program() == 0);

    loadPlain(rig, folder.write("own.nam", linearCapture(0.5)));
    CHECK(rig.program() == Rig::programCount() - 1);
    rig.requestProgram(0);
    CHECK(rig.program() == 0);
    CHECK(largestDifference(bounce(rig, input), scaled(input, 0.5f)) > 0.01f);
    folder.write("own.nam", "overwritten");
    rig.requestProgram(Rig::programCount() - 1);
    CHECK(largestDifference(bounce(rig, input), scaled(input, 0.5f)) < 1e-6f);
}

TEST_CASE("A new model's knobs start at its defaults, unless they are the old one's or have just been set") {
    const TemporaryFolder folder;
    Rig rig([] {});
    rig.set(Parameter::Knob1, 0.9f);
    loadPlain(rig, folder.write("a.json", knobCapture(2)));
    CHECK(rig.get(Parameter::Knob1) == 0.5f);
    CHECK(rig.takeMovedParameters().to_ullong() == 1ULL << static_cast<int>(Parameter::Knob1));

    rig.set(Parameter::Knob1, 0.125f);
    rig.set(Parameter::Knob2, 0.25f);
    loadPlain(rig, folder.write("b.json", knobCapture(2)));
    CHECK(bounce(rig, Signal(10)).front() == Approx(0.375));

    rig.requestProgram(0);
    rig.set(Parameter::Knob1, 0.75f);
    rig.finishLoading();
    CHECK(rig.get(Parameter::Knob1) == 0.75f);
}

TEST_CASE("The size parameter opens a slimmable capture again") {
    const TemporaryFolder folder;
    const Signal input = noise(500);
    Rig rig([] {});
    loadPlain(rig, folder.write("slim.nam", slimmableCapture()));
    CHECK(largestDifference(bounce(rig, input), scaled(input, 0.75f)) < 1e-6f);
    rig.set(Parameter::Size, 0.3f);
    CHECK(largestDifference(bounce(rig, input), scaled(input, 0.25f)) < 1e-6f);

    Rig restored([] {});
    restored.restore(rig.save());
    CHECK(largestDifference(bounce(restored, input), scaled(input, 0.25f)) < 1e-6f);
}

TEST_CASE("A lag that is baked into a capture lines up with the dry signal once the user states it") {
    const TemporaryFolder folder;
    const Signal input = noise(2000);
    Rig rig([] {});
    loadPlain(rig, folder.write("late.nam", linearCapture(-1, 11)));
    rig.set(Parameter::Mix, 50);
    CHECK(largestDifference(bounce(rig, input), Signal(2000)) > 0.1f);
    CHECK(rig.status().latency.totalSamples() == 0);

    rig.requestSettings({.delaySamples = 11});
    CHECK(largestDifference(bounce(rig, input), Signal(2000)) < 1e-6f);
    CHECK(rig.status().latency.modelSamples == 11);
}

TEST_CASE("A stated model rate brings in the resampler, and an impossible one changes nothing") {
    const TemporaryFolder folder;
    Rig rig([] {});
    loadPlain(rig, folder.write("amp.nam", linearCapture(1)));
    rig.prepare({});
    rig.requestSettings({.sampleRate = 96'000});
    rig.finishLoading();
    const stream::Latency latency = rig.status().latency;
    CHECK(latency.resamplerSamples > 0);

    rig.requestSettings({.sampleRate = 3});
    rig.finishLoading();
    CHECK_FALSE(rig.status().error.empty());
    CHECK(rig.status().latency == latency);
    CHECK(rig.status().model->settings.sampleRate == 96'000);
}

TEST_CASE("A spectral model waits for its description, which the project then keeps") {
    const Signal input = noise(4000);
    std::string saved;
    {
        const TemporaryFolder folder;
        Rig rig([] {});
        loadPlain(rig, folder.copyData("spectral.onnx"));
        REQUIRE(rig.status().undescribed);
        CHECK(rig.status().undescribed->transformSize == 256);
        CHECK(rig.status().model->source->factoryId == "overdrive");

        const auto source = rig.status().undescribed->source;
        rig.requestSettings(source, {.sampleRate = 16'000, .transform = Transform{256, 256, "hann"}});
        rig.finishLoading();
        CHECK_FALSE(rig.status().error.empty());
        REQUIRE(rig.status().undescribed);

        rig.requestSettings(source, {.sampleRate = 16'000, .transform = Transform{256, 128, "sqrt-hann"}});
        saved = rig.save();
        CHECK_FALSE(rig.status().undescribed);
        CHECK(rig.status().error.empty());
    }
    Rig rig([] {});
    rig.restore(saved);
    const Signal output = bounce(rig, input, 16'000);
    CHECK(largestDifference(output, scaled(input, 0.5f, rig.status().latency.totalSamples())) < 1e-5f);
}

TEST_CASE("A host rate that cannot be played passes audio through, and says so") {
    const Signal input = noise(100);
    Rig rig([] {});
    rig.prepare({});
    CHECK(bounce(rig, input, 10) == input);
    CHECK_THAT(rig.status().error, Contains("passes through"));
    CHECK(bounce(rig, input) != input);
    CHECK(rig.status().error.empty());
}

TEST_CASE("A thousand swaps with automation, saves, restores and rate changes during playback", "[stress]") {
    const TemporaryFolder folder;
    const std::vector models{folder.write("a.nam", linearCapture(0.5, 3)),
                             folder.write("b.nam", linearCapture(-0.5, 0, 44'100)),
                             folder.write("c.nam", slimmableCapture()), folder.write("d.json", knobCapture(1))};
    const std::vector<std::string> cabinets{folder.write("cab.wav", wavFile(scaled(noise(300), 0.05f))), ""};
    Rig rig([] {});
    std::mt19937 random(7);
    std::string saved = rig.save();

    for (const double rate : {48'000, 44'100, 96'000, 48'000, 88'200}) {
        rig.prepare({.format = {rate, 2, 2}, .blockSamples = 64});
        std::atomic<bool> playing{true}, finite{true};
        std::atomic<int> blocks{0};
        std::thread audio([&, seed = random()] {
            std::mt19937 automation(seed);
            const Signal input = noise(128);
            for (; playing; ++blocks) {
                const stream::ParameterInfo& info = stream::parameters[automation() % stream::parameters.size()];
                rig.set(info.parameter, std::uniform_real_distribution(info.min, info.max)(automation));
                Signal left = input, right = input;
                const std::array channels{left.data(), right.data()};
                rig.process(channels.data(), 2, static_cast<int>(automation() % 129));
                finite = finite && std::isfinite(largestDifference(left, right));
                std::this_thread::sleep_for(std::chrono::microseconds(50));
            }
        });
        std::thread saver([&] {
            while (playing) {
                decodeState(rig.save());
                rig.takeMeters();
                std::this_thread::sleep_for(std::chrono::milliseconds(1));
            }
        });
        for (int swap = 0; swap < 200; ++swap) {
            const std::string& path = models[random() % models.size()];
            switch (random() % 16) {
            case 0:
                rig.requestCabinet(cabinets[random() % cabinets.size()]);
                break;
            case 1:
                rig.requestWorkerMode(static_cast<stream::WorkerMode>(random() % 3));
                break;
            case 2:
                rig.restore(std::exchange(saved, rig.save()));
                break;
            case 3:
                rig.requestProgram(static_cast<int>(random() % 3));
                rig.finishLoading();
                break;
            case 4:
                rig.reset();
                break;
            default:
                break;
            }
            rig.requestModel(path);
            rig.finishLoading();
            CHECK(rig.status().model->source->path == path);
            CHECK(rig.status().error.empty());
            // Most swaps interrupt the last one's crossfade, and some let it end.
            const int waitBlocks = swap % 20 == 0 ? 120 : static_cast<int>(random() % 12);
            for (const int until = blocks + waitBlocks; blocks < until;)
                std::this_thread::sleep_for(std::chrono::microseconds(50));
        }
        playing = false;
        audio.join();
        saver.join();
        CHECK(finite);
    }
}

} // namespace tactus::plugin::test
