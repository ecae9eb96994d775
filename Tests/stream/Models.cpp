#include "stream/Models.h"

#include "dsp/Signals.h"
#include "graph/Composites.h"
#include "pulse/Pulse.h"

namespace tactus::models {
namespace {

using namespace graph;

const Dim length = Dim::streamLength();

/// `define(builder, audio)` returns the output.
template <class Define>
PlayableModel build(Define define, Start start = Start::Padded, std::vector<stream::Knob> knobs = {},
                    int64_t channels = 1) {
    Builder builder;
    const Wire output = define(builder, builder.input(Type::Float, {channels, length}));
    Network network{.graph = std::move(builder).finish({output}), .start = start};
    for (const stream::Knob& knob : knobs)
        network.knobs.push_back({knob.id, knob.name, knob.min, knob.max, knob.defaultValue});
    return {.plan = pulse::pulse(network).plan, .knobs = std::move(knobs), .ampCapture = start == Start::Settled};
}

Wire randomWeights(Builder& builder, const Extents& shape, unsigned seed, float amplitude = 0.5f) {
    const signals::Signal values = signals::noise(static_cast<int>(elementCount(shape)), seed, amplitude);
    return builder.constant({Type::Float, shape, {values.begin(), values.end()}});
}

/// `taps` are oldest first.
Wire filter(Builder& builder, Wire audio, const std::vector<double>& taps, int64_t lookAhead = 0) {
    const int64_t count = std::ssize(taps);
    const Wire padded = builder.pad(builder.insertAxis(audio, 0), 2, count - 1 - lookAhead, lookAhead);
    return builder.removeAxis(builder.conv(padded, builder.constant({Type::Float, {1, 1, count}, taps})), 0);
}

/// `step(body, state, sample)` returns the next state and the output.
template <class Step>
Wire scanned(Builder& builder, Wire audio, Step step) {
    Builder body = builder.nested();
    const Wire state = body.input(Type::Float, {1}), sample = body.input(Type::Float, {1});
    const std::vector<Wire> outputs = step(body, state, sample);
    const Scan scan{std::make_shared<Graph>(std::move(body).finish(outputs)), 1, 1};
    const Wire zero = builder.constant({Type::Float, {1}, {0}});
    return builder.transpose(builder.scan(scan, {zero, builder.transpose(audio, {1, 0})})[1], {1, 0});
}

template <class Step>
PlayableModel scanning(Step step) {
    return build([&](Builder& builder, Wire audio) { return scanned(builder, audio, step); });
}

/// 0, or NaN below -1.
Wire poison(Builder& builder, Wire x) {
    const Wire root = builder.elementwise(Function::Sqrt, {builder.add(x, builder.scalar(1))});
    return builder.mul(root, builder.scalar(1e-30));
}

std::vector<Wire> keepPoison(Builder& body, Wire state, Wire sample) {
    const Wire next = body.add(state, poison(body, sample));
    return {next, body.add(next, sample)};
}

Wire largeLayers(Builder& builder, Wire audio) {
    constexpr int64_t hop = 1024;
    Wire frames = builder.window(builder.pad(audio, 1, 0, hop - 1), {1, hop, hop, 1});
    const Wire weights = randomWeights(builder, {hop, hop}, 1, 0.05f);
    for (int layer = 0; layer < 4; ++layer)
        frames = builder.elementwise(Function::Tanh, {builder.matMul(frames, weights)});
    return builder.slice(overlapAdd(builder, frames, 1, hop), 1, 0, length);
}

} // namespace

PlayableModel atRate(PlayableModel model, double sampleRate) {
    model.sampleRate = sampleRate;
    return model;
}

PlayableModel wire(int lookAhead, double gain) {
    std::vector<double> taps(lookAhead + 1);
    taps.front() = gain;
    return build([&](Builder& builder, Wire audio) { return filter(builder, audio, taps, lookAhead); });
}

PlayableModel lagging(int samples) {
    std::vector<double> taps(samples + 1);
    taps.front() = 1;
    return build([&](Builder& builder, Wire audio) { return filter(builder, audio, taps); });
}

PlayableModel spectralWire(int hop) {
    return build([size = 2 * hop, hop](Builder& builder, Wire audio) {
        const Wire frames = builder.window(builder.pad(audio, 1, hop, size - 1), {1, size, hop, 1});
        const Wire spectra = builder.dft(builder.insertAxis(frames, 3), {size, false, true});
        const Wire halves = builder.dft(builder.mul(spectra, builder.scalar(0.5)), {size, true, true});
        return builder.slice(overlapAdd(builder, builder.removeAxis(halves, 3), 1, hop), 1, hop, length);
    });
}

PlayableModel fader() {
    return build([](Builder& builder, Wire audio) { return builder.mul(audio, builder.input(Type::Float, {1, 1})); },
                 Start::Padded, {{"knobs.0", "Level", 0, 2, 1}});
}

PlayableModel matrix(const std::vector<std::vector<double>>& gains) {
    Tensor weights{Type::Float, {std::ssize(gains), std::ssize(gains.front())}, {}};
    for (const std::vector<double>& row : gains)
        weights.data.insert(weights.data.end(), row.begin(), row.end());
    return build([&](Builder& builder, Wire audio) { return builder.matMul(builder.constant(weights), audio); },
                 Start::Padded, {}, weights.shape[1]);
}

PlayableModel amp() {
    return build(
        [](Builder& builder, Wire audio) {
            const Wire biased = builder.add(filter(builder, audio, {0.2, 0.3, 0.5}), builder.scalar(0.4));
            return builder.elementwise(Function::Tanh, {biased});
        },
        Start::Settled);
}

PlayableModel recurrentAmp() {
    return build(
        [](Builder& builder, Wire audio) {
            constexpr int64_t units = 4, gateCount = 4 * units;
            const Wire knob = builder.input(Type::Float, {1, 1, 1});
            const Wire samples = builder.insertAxis(builder.transpose(audio, {1, 0}), 2);
            const Wire gates = builder.add(builder.mul(samples, randomWeights(builder, {gateCount}, 1, 2)),
                                           builder.mul(knob, randomWeights(builder, {gateCount}, 2, 2)));
            const Wire zero = builder.constant({Type::Float, {1, units}, std::vector<double>(units)});
            const Wire hidden = builder.recurrent(
                {Cell::Lstm, false}, {gates, randomWeights(builder, {gateCount, units}, 3), zero, zero})[0];
            const Wire mixed = builder.matMul(builder.removeAxis(hidden, 1), randomWeights(builder, {units, 1}, 4, 1));
            return builder.transpose(mixed, {1, 0});
        },
        Start::Settled, {{"knobs.0", "Drive"}});
}

PlayableModel counter() {
    return scanning([](Builder& body, Wire count, Wire sample) {
        const Wire next = body.add(count, body.scalar(1));
        return std::vector{next, body.add(next, sample)};
    });
}

PlayableModel fragile() {
    return scanning(keepPoison);
}

PlayableModel brittle() {
    return build([](Builder& builder, Wire audio) { return builder.add(audio, poison(builder, audio)); });
}

PlayableModel looping() {
    return scanning([](Builder& body, Wire, Wire sample) {
        Builder round = body.nested();
        const Wire goOn = round.input(Type::Bool, {}), value = round.input(Type::Float, {1});
        const Wire doubled = round.add(value, value);
        const Loop loop{std::make_shared<Graph>(std::move(round).finish({goOn, doubled})), 3};
        const Wire result = body.loop(loop, {body.scalar(1, Type::Bool), sample})[1];
        return std::vector{result, result};
    });
}

PlayableModel bursty() {
    return build(largeLayers);
}

PlayableModel fragileBursty() {
    return build(
        [](Builder& builder, Wire audio) { return largeLayers(builder, scanned(builder, audio, keepPoison)); });
}

} // namespace tactus::models
