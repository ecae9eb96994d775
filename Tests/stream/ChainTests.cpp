#include "stream/Rig.h"

#include <catch2/catch.hpp>

using namespace tactus;
using namespace tactus::rig;

namespace {

void useEverything(Rig& rig) {
    for (const auto& [parameter, value] : {std::pair{Parameter::InputGain, 3.0f},
                                           {Parameter::Gate, -20},
                                           {Parameter::Knob1, 0.8f},
                                           {Parameter::Bass, 7},
                                           {Parameter::Treble, 2},
                                           {Parameter::Mix, 80},
                                           {Parameter::OutputGain, -2}})
        rig.engine.set(parameter, value);
    rig.engine.setImpulseResponse(cabinet(44'100));
}

double gainDbOf(Rig& rig, double hertz = 1000, double rate = 48'000) {
    const Signal output = rig.playSine(hertz, 0.2);
    return decibels(std::abs(toneIn(output, hertz / rate, static_cast<int>(rate / 20))) / 0.5);
}

} // namespace

TEST_CASE("By default nothing is added to a model that is no amp capture") {
    auto model = GENERATE(stream::PlayableModel{}, models::wire());
    model.loudnessDb = -30;
    Rig rig(model);
    const Signal input = noise(1000) + Signal(1000, 0.5f);
    CHECK(distance(rig.play(input), input) == 0);
}

TEST_CASE("Raw mode is the network alone") {
    auto model = models::fader();
    model.ampCapture = true;
    model.loudnessDb = -30;
    Rig rig(model, {.worker = GENERATE(WorkerMode::Off, WorkerMode::On), .raw = true});
    useEverything(rig);
    const Signal input = noise(2000);
    CHECK(distance(rig.play(input), delayed(scaled(input, 1.6f), rig.latency())) < 1e-7);
}

TEST_CASE("Values set before the first sample hold from it") {
    Rig rig(models::fader(), {.worker = GENERATE(WorkerMode::Off, WorkerMode::On)});
    const Signal input = noise(2000);
    for (const float knob : {0.25f, 1.0f}) {
        rig.engine.set(Parameter::Knob1, knob);
        rig.engine.set(Parameter::InputGain, 20 * knob);
        rig.engine.set(Parameter::OutputGain, -20 * knob);
        CHECK(distance(rig.play(input), delayed(scaled(input, 2 * knob), rig.latency())) < 1e-6);
        rig.engine.reset();
    }
}

TEST_CASE("Parameters are clamped, and NaN is ignored") {
    Rig rig(models::fader());
    rig.engine.set(Parameter::OutputGain, -1000);
    rig.engine.set(Parameter::OutputGain, std::nanf(""));
    rig.engine.setKnobPosition(0, std::numeric_limits<double>::infinity());
    rig.engine.setKnobPosition(-1, 0);
    rig.engine.setKnobPosition(100'000, 0);
    CHECK(gainDbOf(rig) == Approx(-40).margin(1e-3));
}

TEST_CASE("The output does not depend on the block size, even under automation") {
    const double rate = GENERATE(44'100, 48'000);
    const auto model = GENERATE(models::recurrentAmp(), models::fader());
    const auto render = [&](int block) {
        Rig rig(models::atRate(model, 48'000), {.rate = rate});
        useEverything(rig);
        rig.block = block;
        Signal output = rig.play(noise(1500) + Signal(1500, 0.001f));
        for (const stream::ParameterInfo& info : stream::parameters) {
            for (const float value : {info.max, info.min, info.defaultValue}) {
                rig.engine.set(info.parameter, value);
                output = output + rig.play(noise(value == info.min ? 1601 : 333, 2, 0.01f));
            }
        }
        rig.engine.setModel(models::amp());
        rig.engine.setImpulseResponse(cabinet(48'000, 2));
        return output + rig.play(noise(9000));
    };
    const Signal reference = render(64);
    for (const int block : {1, 997, 9000, randomBlocks})
        CHECK(distance(render(block), reference) < 1e-6 * peakOf(reference));
}

TEST_CASE("No parameter clicks") {
    const stream::ParameterInfo info = GENERATE(from_range(stream::parameters));
    CAPTURE(info.id);
    auto model = models::fader();
    model.ampCapture = true;
    model.loudnessDb = model.outputLevelDbu = 0;
    model.inputLevelDbu = 20;
    Rig rig(model);
    rig.engine.setImpulseResponse({{{-1}}, 48'000});
    rig.engine.set(Parameter::CalibrateInput, info.parameter == Parameter::InterfaceLevel ? 1 : 0);
    Signal output = rig.playSine(100, 0.0525); // each change comes at a crest
    for (const float value : {info.max, info.min, info.max}) {
        rig.engine.set(info.parameter, value);
        output = output + rig.playSine(100, 0.1);
    }
    // The sine's own steps are 1.3% of its peak.
    CHECK(steepestStep(View(output).subspan(100)) < 0.025 * peakOf(output));
}

TEST_CASE("Levels are matched or calibrated from the metadata") {
    auto model = models::wire();
    model.ampCapture = true;
    const auto gainDb = [&](stream::OutputMode mode, float calibrateInput = 0) {
        Rig rig(model);
        rig.engine.set(Parameter::OutputMode, static_cast<float>(mode));
        rig.engine.set(Parameter::CalibrateInput, calibrateInput);
        return Approx(gainDbOf(rig)).margin(0.001);
    };
    using enum stream::OutputMode;
    CHECK(gainDb(Matched) == 0);
    CHECK(gainDb(Calibrated) == 0);
    model.loudnessDb = -24;
    model.inputLevelDbu = 19;
    model.outputLevelDbu = 10;
    CHECK(gainDb(Raw) == 0);
    CHECK(gainDb(Matched) == 6);
    CHECK(gainDb(Raw, 1) == -7);
    CHECK(gainDb(Calibrated) == -7 - 2);
    model.loudnessDb = -300;
    CHECK(gainDb(Matched) == 0);
}

TEST_CASE("An amp capture's offset is removed, unless the filter is off") {
    Rig rig(models::amp());
    const auto mean = [&] { return responseOf(ending(rig.playSine(100, 0.5), 4800), 0).real() / 4800; };
    CHECK(mean() == Approx(0).margin(1e-5));
    rig.engine.set(Parameter::DcFilter, 0);
    CHECK(mean() > 0.3);
}

TEST_CASE("The gate silences what the model makes of noise, and opens in time with the model") {
    Rig rig(models::wire(900, 100));
    rig.engine.set(Parameter::Gate, -40);
    rig.engine.set(Parameter::InputGain, 20);
    const Signal input = noise(5000, 1, 1e-4f) + noise(2000, 2, 0.02f), output = rig.play(input);
    CHECK(peakOf(View(output).first(5900)) < 1.1e-5);
    CHECK(distance(ending(output, 700), ending(delayed(scaled(input, 1000), 900), 700)) < 1e-4);
}

TEST_CASE("The impulse response is convolved with no latency") {
    const Signal left = scaled(cabinet(48'000, 1, 5000).channels[0], 0.02), right{0, 0.5f};
    Rig rig(models::wire(), {.outputs = 2, .block = GENERATE(1, 100)});
    rig.engine.setImpulseResponse({{left, right}, 48'000});
    const Channels output = rig.play(Channels{impulseAt(0, 5000)});
    CHECK(rig.latency() == 0);
    CHECK(distance(output[0], left) < 1e-7);
    CHECK(distance(output[1], scaled(impulseAt(1, 5000), 0.5)) < 1e-7);
    rig.engine.set(Parameter::Cabinet, 0);
    CHECK(gainDbOf(rig) == Approx(0).margin(0.001));
}

TEST_CASE("The longest impulse response plays to its end") {
    constexpr int rate = 32'000, samples = static_cast<int>(stream::Engine::maxImpulseSeconds * rate);
    const Signal taps = noise(samples, 1, 0.001f);
    Rig rig({}, {.rate = rate, .block = 4096});
    rig.engine.setImpulseResponse({{taps}, rate});
    CHECK(distance(rig.play(impulseAt(0, samples + 100)), taps + Signal(100)) < 1e-8);
}

TEST_CASE("A loud impulse response is turned down to unity") {
    Rig rig(models::wire());
    rig.engine.setImpulseResponse({{{0, 30}}, 48'000});
    CHECK(gainDbOf(rig) == Approx(0).margin(0.001));
}

TEST_CASE("An impulse response keeps its tone and gain when the rate changes") {
    const double fileRate = GENERATE(44'100, 48'000, 96'000);
    const auto response = GENERATE_COPY(cabinet(fileRate), stream::ImpulseResponse{{{1}}, fileRate});
    Rig rig(models::wire(), {.rate = fileRate});
    rig.engine.setImpulseResponse(response);
    const Signal original = rig.play(impulseAt(0, 800));
    for (const double rate : {44'100, 48'000, 88'200, 192'000}) {
        rig.prepare({.rate = rate});
        const Signal taps = rig.play(impulseAt(0, 4000));
        for (const double hertz : {50, 300, 1000, 3000, 8000, 15'000}) {
            CAPTURE(fileRate, rate, hertz, response.channels[0].size());
            CHECK(std::abs(responseOf(taps, hertz / rate) - responseOf(original, hertz / fileRate)) <
                  (hertz <= 8000 ? 0.005 : 0.02));
        }
        CAPTURE(fileRate, rate);
        for (int percent = static_cast<int>(41 * std::min(1.0, fileRate / rate)); percent < 50; ++percent)
            CHECK(std::abs(responseOf(taps, percent / 100.0)) < 1.5);
    }
}

TEST_CASE("Channels are independent") {
    const int count = GENERATE(2, 5);
    const auto render = [](const Channels& input, int outputs) {
        Rig rig(models::atRate(models::recurrentAmp(), 48'000),
                {.rate = 44'100, .inputs = static_cast<int>(input.size()), .outputs = outputs});
        useEverything(rig);
        return rig.play(input);
    };
    Channels input{Signal(3000)};
    while (std::ssize(input) < count)
        input.push_back(noise(3000, input.size()));
    const Channels output = render(input, count);
    CHECK(peakOf(output[1]) > 0.05);
    for (int channel = 0; channel < count; ++channel)
        CHECK(distance(output[channel], render({input[channel]}, 1)[0]) < 1e-6);
    for (const Signal& copy : render({input[1]}, 2))
        CHECK(distance(copy, output[1]) < 1e-6);
}

TEST_CASE("Models of several channels fit every layout") {
    const WorkerMode worker = GENERATE(WorkerMode::Off, WorkerMode::On);
    const double rate = GENERATE(44'100, 48'000);
    const auto levels = [&](const std::vector<std::vector<double>>& gains, const Signal& inputLevels, int outputs) {
        Rig rig(models::atRate(models::matrix(gains), 48'000),
                {.rate = rate, .inputs = static_cast<int>(inputLevels.size()), .outputs = outputs, .worker = worker});
        Channels input;
        for (const float level : inputLevels)
            input.emplace_back(rig.latency() + 100, level);
        std::vector<long> result;
        for (const Signal& channel : rig.play(input))
            result.push_back(std::lround(channel.back()));
        return result;
    };
    using Levels = std::vector<long>;
    CHECK(levels({{2, 4}, {6, 8}}, {1, 10}, 2) == Levels{42, 86});
    CHECK(levels({{2, 4}, {6, 8}}, {1}, 2) == Levels{6, 14});
    CHECK(levels({{2, 4}, {6, 8}}, {1}, 1) == Levels{10});
    CHECK(levels({{2, 4}, {6, 8}}, {1, 10, 100}, 3) == Levels{42, 86, 1000});
    CHECK(levels({{2}, {4}}, {1}, 2) == Levels{2, 4});
    CHECK(levels({{2}, {4}}, {1, 10}, 2) == Levels{3, 30});
    CHECK(levels({{2, 4}}, {1, 10}, 2) == Levels{42, 42});
}

TEST_CASE("NaN and infinity in the input count as silence") {
    const Options options{.rate = 44'100, .raw = GENERATE(false, true)};
    Signal clean = noise(3000), dirty = clean;
    for (int at = 100; const float wild : {std::nanf(""), HUGE_VALF, -HUGE_VALF, 3e38f}) {
        clean[at] = 0;
        dirty[at] = wild;
        at += 501;
    }
    const auto render = [&](const Signal& input) {
        Rig rig(models::atRate(models::recurrentAmp(), 48'000), options);
        useEverything(rig);
        return rig.play(input);
    };
    CHECK(distance(render(dirty), render(clean)) == 0);
}

TEST_CASE("A NaN from the model never comes out, and the sound recovers") {
    const auto model = GENERATE(models::fragile(), models::brittle());
    const Options options{.rate = GENERATE(44'100.0, 48'000.0), .worker = GENERATE(WorkerMode::Off, WorkerMode::On)};
    const auto render = [&](float spike, int block) {
        Rig rig(models::atRate(model, 48'000), options);
        rig.engine.set(Parameter::Treble, 7);
        rig.pace = Pace::Offline;
        rig.block = block;
        Signal input = sine(0.01, 6000);
        input[700] = spike;
        const Signal output = delayed(rig.play(input), -rig.latency());
        return Signal(output.begin(), output.begin() + 3000);
    };
    const Signal output = render(-3, 64);
    CHECK(peakOf(output) < 2);
    CHECK(distance(ending(output, 1000), ending(render(0, 64), 1000)) < 1e-5);
    CHECK(distance(render(-3, 3000), output) < 1e-6);
}

TEST_CASE("A large model gets long chunks, and sounds the same in them, also as it recovers from a NaN") {
    static const auto model = models::atRate(models::fragileBursty(), 16'000);
    const int oversampling = GENERATE(1, 3);
    const Options options{.rate = 16'000.0 * oversampling,
                          .worker = oversampling == 1 ? WorkerMode::On : WorkerMode::Off,
                          .chunk = stream::chunkSamplesFor(model, 16'000.0 * oversampling)};
    CHECK(options.chunk == 16'384 * oversampling);
    CHECK(stream::chunkSamplesFor(models::amp(), options.rate) == stream::usualChunkSamples);

    Signal input = noise(30'000 * oversampling, 1, 0.2f);
    std::fill_n(input.begin() + 3000 * oversampling, 10, -3.0f);
    const auto render = [&](int block) {
        Rig rig(model, options);
        rig.engine.setImpulseResponse(cabinet(options.rate));
        rig.pace = Pace::Offline;
        rig.block = block;
        return delayed(rig.play(input), -rig.latency());
    };
    const Signal output = render(100'000);
    const auto peakFrom = [&](int modelSample) {
        return peakOf(View(output).subspan(modelSample * oversampling, 1000));
    };
    CHECK(peakFrom(10'000) < 1e-6);
    CHECK(peakFrom(22'000) > 1e-3);
    CHECK(distance(render(100), output) < 1e-6);
}

TEST_CASE("A decay ends in zeros, not in denormals, on both threads") {
    Rig rig(models::atRate(models::wire(), 48'000), {.rate = 44'100,
                                                     .block = 512,
                                                     .worker = GENERATE(WorkerMode::Off, WorkerMode::On),
                                                     .raw = GENERATE(false, true)});
    rig.engine.set(Parameter::Bass, 10);
    const Signal output = rig.play(noise(100) + Signal(44'100, 1e-40f));
    CHECK(std::ranges::none_of(output, [](float sample) { return std::fpclassify(sample) == FP_SUBNORMAL; }));
    CHECK(peakOf(ending(output, 100)) == 0);
    const volatile float tiny = 1e-40f;
    CHECK(tiny * 2 > 0); // the host's thread is left as it was
}

TEST_CASE("The meters and the tap show what went in and came out") {
    Rig rig(models::wire(20, 0.5), {.inputs = 2, .outputs = 2});
    rig.engine.set(Parameter::InputGain, 20);
    const Channels input{scaled(impulseAt(3, 200), 0.1), scaled(impulseAt(3, 200), -0.02)};
    Signal tappedInput(500), tappedOutput(500);
    rig.play(input);
    CHECK(rig.engine.readTap(tappedInput, tappedOutput) == 0);
    const stream::Meters meters = rig.engine.takeMeters();
    CHECK(distance(meters.inputPeaks, Signal{1, 0.2f}) < 1e-6);
    CHECK(distance(meters.outputPeaks, Signal{0.5f, 0.1f}) < 1e-6);
    CHECK(meters.load > 0);
    CHECK(peakOf(rig.engine.takeMeters().outputPeaks) == 0);

    rig.engine.openTap(true);
    rig.play(input);
    CHECK(rig.engine.readTap(tappedInput, tappedOutput) == 200);
    CHECK(distance(tappedInput, scaled(impulseAt(23, 500), 0.04)) < 1e-6);
    CHECK(distance(tappedOutput, scaled(impulseAt(23, 500), 0.2)) < 1e-6);
}

TEST_CASE("The tap takes a long chunk whole") {
    Rig rig(models::wire(), {.block = 3000, .chunk = 3000});
    rig.engine.openTap(true);
    const Signal output = rig.play(noise(3000));
    Signal tappedInput(3000), tappedOutput(3000);
    CHECK(rig.engine.readTap(tappedInput, tappedOutput) == 3000);
    CHECK(distance(tappedOutput, output) == 0);
}
