#include "stream/Rig.h"

#include <catch2/catch.hpp>

using namespace tactus;
using namespace tactus::rig;

namespace {

/// What a 100 Hz sine of amplitude 0.5 moves by in a sample at 48 kHz, with some room for a fade.
constexpr double smoothStep = 0.009;

} // namespace

TEST_CASE("Swapping models during a sine makes no step, whatever their latencies") {
    const float mix = GENERATE(100, 50, 0);
    Rig rig(models::wire(), {.block = 256, .worker = GENERATE(WorkerMode::Off, WorkerMode::On)});
    rig.engine.set(Parameter::Mix, mix);
    Signal output = rig.playSine(100, 0.0525);
    for (const auto& model : {models::wire(240, -1), models::atRate(models::spectralWire(256), 16'000),
                              models::lagging(9000), stream::PlayableModel{}, models::amp(), models::wire(2000)}) {
        rig.engine.setModel(model);
        output = output + rig.playSine(100, 0.3);
    }
    CHECK(steepestStep(output) < smoothStep);
    const Signal input = sine(100.0 / 48'000, static_cast<int>(output.size()));
    CHECK(rig.engine.latency().modelSamples == 2000);
    CHECK(distance(ending(output, 1000), ending(delayed(input, rig.latency()), 1000)) < 1e-5);
}

TEST_CASE("Swapping a model for itself cannot be heard") {
    const auto model = GENERATE(models::lagging(3000), models::atRate(models::wire(100), 44'100));
    Rig swapped(model), kept(model);
    CHECK(distance(swapped.playSine(100, 0.1025), kept.playSine(100, 0.1025)) == 0);
    swapped.engine.setModel(model);
    CHECK(distance(swapped.playSine(100, 0.2), kept.playSine(100, 0.2)) < 1e-4);
}

TEST_CASE("Swapping impulse responses, and the worker, makes no step") {
    Rig rig(models::wire(), {.block = 256});
    Signal output = rig.playSine(100, 0.0525);
    for (const auto& response : {stream::ImpulseResponse{{{-1}}, 44'100}, {{impulseAt(9000, 9001)}, 48'000}, {}}) {
        rig.engine.setImpulseResponse(response);
        output = output + rig.playSine(100, 0.3);
    }
    for (const WorkerMode mode : {WorkerMode::On, WorkerMode::Off}) {
        rig.engine.setWorkerMode(mode);
        CHECK((rig.latency() > 0) == (mode == WorkerMode::On));
        output = output + rig.playSine(100, 0.3);
    }
    CHECK(steepestStep(output) < smoothStep);
    CHECK(distance(ending(output, 1000), ending(sine(100.0 / 48'000, static_cast<int>(output.size())), 1000)) < 1e-6);
}

TEST_CASE("Loading an amp capture in silence makes no sound") {
    const double rate = GENERATE(44'100, 48'000);
    Rig rig({}, {.rate = rate, .block = 256, .worker = GENERATE(WorkerMode::Off, WorkerMode::On)});
    rig.engine.set(Parameter::Knob1, 0.9f);
    rig.engine.set(Parameter::Bass, 8);
    rig.engine.set(Parameter::Gate, GENERATE(-100, -60));
    rig.engine.setImpulseResponse(cabinet(48'000));
    const Signal silence(10'000);
    for (const auto& model : {models::amp(), models::recurrentAmp(), models::amp()}) {
        rig.engine.setModel(models::atRate(model, 48'000));
        CHECK(peakOf(rig.play(silence)) < 1e-6);
        rig.playSine(100, 0.01);
        rig.engine.reset();
        CHECK(peakOf(rig.play(silence)) < 1e-6);
    }
}

TEST_CASE("A reset in silence makes no sound after an amp capture's knob has moved") {
    Rig rig(models::recurrentAmp(), {.block = 512, .worker = GENERATE(WorkerMode::Off, WorkerMode::On)});
    rig.engine.set(Parameter::Knob1, 1);
    const Signal move = rig.play(Signal(30'000));
    CHECK(peakOf(move) > 0.01);
    CHECK(steepestStep(move) < 0.05 * peakOf(move));
    rig.engine.reset();
    CHECK(peakOf(rig.play(Signal(2000))) < 1e-6);

    // A bounce still starts from rest, even with the knob back where the model was settled.
    rig.engine.reset();
    rig.engine.set(Parameter::Knob1, 0.5f);
    rig.pace = Pace::Offline;
    CHECK(peakOf(rig.play(Signal(2000))) < 1e-6);
}

TEST_CASE("Of several swaps in a row, the last one wins") {
    Rig rig(models::wire());
    Signal output = rig.playSine(100, 0.01);
    for (const double gain : {-1.0, 0.3, 1.0, 0.25}) {
        rig.engine.setModel(models::wire(0, gain));
        output = output + rig.playSine(100, 0.015);
    }
    output = output + rig.playSine(100, 0.1);
    CHECK(steepestStep(output) < smoothStep);
    CHECK(peakOf(ending(output, 480)) == Approx(0.125));
}

TEST_CASE("An old model is freed by collecting, not by playing") {
    auto model = models::wire();
    const std::weak_ptr<const runtime::Plan> plan = model.plan;
    Rig rig(std::move(model));
    rig.playSine(100, 0.01);
    rig.engine.setModel(models::amp());
    rig.playSine(100, 0.2);
    CHECK_FALSE(plan.expired());
    rig.engine.collectGarbage();
    CHECK(plan.expired());
}

TEST_CASE("A bounce equals a render, whatever the engine did before") {
    const auto model = models::atRate(models::recurrentAmp(), 48'000);
    const Signal input = noise(4000);
    const auto configure = [&](Rig& rig, bool knobFirst) {
        if (knobFirst)
            rig.engine.set(Parameter::Knob1, 0.9f);
        rig.engine.setModel(model);
        rig.engine.setImpulseResponse(cabinet(48'000));
        rig.engine.set(Parameter::Knob1, 0.9f);
        rig.engine.set(Parameter::Middle, 2);
        rig.pace = Pace::Offline;
    };
    Rig render({}, {.rate = 44'100, .block = 4096});
    configure(render, true);
    const Signal rendered = delayed(render.play(input), -render.latency());

    Rig bounce(models::wire(500), {.rate = 44'100, .worker = GENERATE(WorkerMode::Off, WorkerMode::On)});
    bounce.play(noise(1000, 2));
    configure(bounce, false);
    bounce.play(noise(100, 3));
    bounce.engine.reset();
    const Signal bounced = delayed(bounce.play(input), -bounce.latency());
    CHECK(peakOf(rendered) > 0.05);
    CHECK(distance(View(bounced).first(2000), View(rendered).first(2000)) < 1e-6);
}

TEST_CASE("A bounce that follows playing, with no reset, has the new model from its first sample") {
    Rig rig(models::wire());
    rig.play(Signal(100));
    rig.engine.setModel(models::wire(0, 0.5));
    rig.pace = Pace::Offline;
    const Signal input = noise(500);
    CHECK(distance(rig.play(input), scaled(input, 0.5)) == 0);
}
