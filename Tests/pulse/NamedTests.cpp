#include "formats/Model.h"
#include "graph/Composites.h"
#include "pulse/Streaming.h"
#include "runtime/Plan.h"

#include <catch2/catch.hpp>

#include <functional>

using namespace tactus;
using namespace tactus::graph;
using namespace tactus::test;
using Catch::Contains;

namespace {

const Dim T = Dim::streamLength();

/// Builds a network on `x`, a mono stream [1, 1, T].
struct Net : RandomBuilder {
    Wire convolved(Wire in, int64_t channels, int64_t taps, int64_t before, int64_t after, int64_t stride = 1) {
        const int64_t fanIn = size(in, 1).value();
        return biased(conv(pad(in, 2, before, after), weights({channels, fanIn, taps}, fanIn * taps), {{stride}, {}}));
    }
    Wire ahead(int64_t samples) { return pad(x, 2, -samples, samples); }

    Network network(Wire output) {
        output = removeAxis(output, 0);
        return {std::move(*this).finish({output})};
    }

    /// The latency, once the network is shown to stream exactly and to need all of it.
    int64_t latencyOf(Wire output) {
        const Checked checked = checkStreaming(network(output));
        CHECK(checked.latencyIsLeast);
        CHECK(checked.exactEndings > 0);
        return checked.facts.latencySamples;
    }

    Wire x = insertAxis(audio(), 0);
};

Channels played(runtime::Player& player, const Channels& input) {
    Random random(0);
    Channels output;
    play(player, input, 0, std::ssize(input[0]), 5, random, output);
    return output;
}

} // namespace

TEST_CASE_METHOD(Net, "A convolution is late by its right padding alone") {
    const int after = GENERATE(0, 1, 3, 6);
    CHECK(latencyOf(convolved(x, 1, 7, 6 - after, after)) == after);
}

TEST_CASE_METHOD(Net, "Edge padding waits for the first frame, and reflection for all that it mirrors") {
    const PadMode mode = GENERATE(PadMode::Edge, PadMode::Reflect);
    CHECK(latencyOf(convolved(pad(x, 2, 5, 2, mode), 1, 8, 0, 0)) == (mode == PadMode::Edge ? 2 : 5));
}

TEST_CASE_METHOD(Net, "An unpadded network is causal, and starts as if silence came first") {
    const runtime::PlanFacts facts = checkStreaming(network(convolved(convolved(x, 3, 5, 0, 0), 1, 3, 0, 0))).facts;
    CHECK(facts.latencySamples == 0);
    CHECK(facts.alignmentSamples == 6);
    CHECK(facts.receptiveFieldSamples == 7);
}

TEST_CASE("An unpadded network keeps the histories of its causal twin, and one for its crop") {
    const auto tapesOf = [](bool padded) {
        Net net;
        Wire y = net.convolved(net.x, 3, 1, 0, 0), skips = y;
        for (const int taps : {3, 5, 2, 7, 3}) {
            const int lost = padded ? 0 : taps - 1;
            const Wire z = net.elementwise(Function::Tanh, {net.convolved(y, 3, taps, taps - 1 - lost, 0)});
            skips = net.add(net.pad(skips, 2, -lost, 0), z);
            y = net.add(net.pad(y, 2, -lost, 0), net.convolved(z, 3, 1, 0, 0));
        }
        return pulse::pulse(net.network(net.convolved(skips, 1, 1, 0, 0))).plan->tapes.size();
    };
    CHECK(tapesOf(false) <= tapesOf(true) + 1);
}

TEST_CASE_METHOD(Net, "Streams that are stacked and then summed or averaged are joined at the greatest delay") {
    const Reduction reduction = GENERATE(Reduction::Sum, Reduction::Mean, Reduction::Max);
    const int axis = GENERATE(0, 2);
    std::vector<Wire> parts;
    for (const int after : {1, 3, 0})
        parts.push_back(insertAxis(convolved(x, 2, 4, 3 - after, after), axis));
    CHECK(latencyOf(removeAxis(reduce(concat(parts, axis), reduction, {axis}), axis)) == 3);
}

TEST_CASE_METHOD(Net, "A long kernel answers each click with its taps, and is late by its right padding alone") {
    const int taps = GENERATE(600, 4499, 4500, 17'001, 70'000), after = GENERATE(0, 100);
    const auto [groups, severalRates] = GENERATE(table<int, bool>({{1, false}, {2, false}, {2, true}}));
    CAPTURE(taps, after, groups, severalRates);
    Wire in = groups == 1 ? x : concat({x, mul(x, scalar(2))}, 1);
    if (severalRates) // in frames of two samples, and back
        in = mergeAxes(*this, elementwise(Function::Abs, {window(in, {2, 2, 2, 1})}), 2);
    const Tensor kernel = randomTensor({2, 1, taps});
    const Wire y = conv(pad(in, 2, taps - 1 - after, after), constant(kernel), {{}, {}, groups});
    runtime::Player player(pulse::pulse(network(y), {.poisonScratch = true}).plan, 1, {});
    CHECK(player.facts().latencySamples == after + severalRates);

    const std::vector<int> clicks{0, 63, 1000, 2049};
    Channels input(1, std::vector<float>(taps + 2200)), output;
    for (const int click : clicks)
        input[0][click] = 1;
    play(player, input, 0, std::ssize(input[0]), 200, *this, output);
    double worst = 0;
    for (int channel = 0; channel < 2; ++channel)
        for (int i = after; i + 1 < std::ssize(input[0]); ++i) {
            double wanted = 0;
            for (const int click : clicks)
                if (i >= click && i - click < taps)
                    wanted += (channel == 0 ? 1 : groups) * kernel.data[(channel + 1) * taps - 1 - (i - click)];
            const double error = std::abs(output[channel][i + severalRates] - wanted);
            worst = error <= worst || std::isnan(worst) ? worst : error;
        }
    CHECK(worst < 1e-5);
}

TEST_CASE_METHOD(Net, "A kernel in nested partitions resumes and ends exactly") {
    CHECK(latencyOf(convolved(x, 1, 4500, GENERATE(0, 4499), 0)) == 0);
}

TEST_CASE_METHOD(Net, "Three paths of different delays join at the greatest") {
    const Wire joined =
        GENERATE(true, false) ? concat({ahead(1), ahead(3), ahead(2)}, 1) : add(add(ahead(2), ahead(1)), ahead(3));
    CHECK(latencyOf(convolved(joined, 1, 1, 0, 0)) == 3);
}

TEST_CASE_METHOD(Net, "A transposed convolution streams at any kernel, stride, crop and grouping") {
    const int stride = GENERATE(1, 2, 3), taps = GENERATE(3, 4, 8), crop = GENERATE(0, 2), groups = GENERATE(1, 2);
    const Wire frames = convolved(x, 4, stride, 0, 0, stride);
    const Wire spread = convTranspose(frames, weights({4, 2, taps}), {{stride}, {}, groups});
    const Checked checked = checkStreaming(network(biased(pad(spread, 2, -crop, 0))));
    CHECK(checked.facts.latencySamples + checked.facts.alignmentSamples == stride - 1 + crop);
    CHECK(checked.exactEndings > 0);
}

TEST_CASE_METHOD(Net, "Long blocks give a large layer many frames at once, and the same output as short ones") {
    const int hop = GENERATE(16, 64, 100);
    const Wire frames = convolved(convolved(x, 600, hop, 0, 0, hop), 40, 1, 0, 0);
    // Single values beside the large layer, which lie a whole hop apart or are the same at every moment.
    const Wire picked = elementwise(Function::Sin, {slice(x, 2, hop - 1, size(frames, 2), hop)});
    const Wire squashed = elementwise(Function::Tanh, {convolved(picked, 2, 2, 1, 0)});
    const Wire joined = concat({frames, mul(squashed, weights({1, 2, 1}))}, 1);
    const Network whole = network(convTranspose(joined, weights({42, 1, hop}, 42), {{hop}, {}}));
    const auto plan = pulse::pulse(whole, {.poisonScratch = true}).plan;
    CHECK(plan->facts.longestPulseSamples == std::min(16 * hop, 1024));

    Random blocks(1);
    const Channels input = noise(1, 5000, blocks);
    runtime::Player player(plan, 1, {});
    Channels inLongBlocks;
    play(player, input, 0, 5000, 3000, blocks, inLongBlocks);
    player.reset();
    CHECK(inLongBlocks == played(player, input));
}

TEST_CASE_METHOD(Net, "A pulse is very long only for many weights, and where it writes less than they take") {
    const auto [channelsAtFullRate, channels, longest] =
        GENERATE(table<int, int, int>({{1, 300, 64}, {1, 1200, 16'384}, {400, 1200, 4096}}));
    const Wire narrowed =
        convolved(elementwise(Function::Tanh, {convolved(x, channelsAtFullRate, 1, 0, 0)}), 1, 1, 0, 0);
    const Wire frames = elementwise(Function::Tanh, {convolved(narrowed, channels, 1024, 0, 0, 1024)});
    const Network whole = network(convTranspose(frames, weights({channels, 1, 1024}, channels), {{1024}, {}}));
    CHECK(pulse::pulse(whole).plan->facts.longestPulseSamples == longest);
}

TEST_CASE_METHOD(Net, "A strided residual autoencoder is late by one frame less a sample") {
    auto residual = [&](Wire in) { return add(in, convolved(elementwise(Function::Tanh, {in}), 4, 3, 2, 0)); };
    Wire y = convolved(x, 4, 7, 6, 0);
    for (const int stride : {2, 4, 4})
        y = residual(convolved(y, 4, 2 * stride, stride, 0, stride));
    for (const int stride : {4, 4, 2})
        y = residual(biased(pad(convTranspose(y, weights({4, 4, 2 * stride}, 8), {{stride}, {}}), 2, 0, -stride)));
    CHECK(latencyOf(convolved(y, 1, 7, 6, 0)) == 31);
}

TEST_CASE("Captures stream with no latency, from their settled response to silence") {
    const std::string name = GENERATE("classic.nam", "extended.nam", "slimmable.nam", "lstm.nam", "convnet.nam",
                                      "recurrent.aidax", "feedforward.json", "guitarml-lstm.json", "guitarml-gru.json");
    const int seed = GENERATE(0, 1, 2);
    INFO(name);
    const formats::Model model = formats::importModel(formats::readModelFiles("Tests/formats/Fixtures/" + name));
    const Checked checked = checkStreaming(model.network, seed);
    CHECK(checked.facts.latencySamples == 0);
    CHECK(checked.exactEndings == 3);
}

TEST_CASE_METHOD(Net, "A knob holds from the next sample") {
    const Wire knob = input(Type::Float, {1});
    Network gain = network(mul(x, mul(knob, knob)));
    gain.knobs.resize(1);
    runtime::Player player(pulse::pulse(gain).plan, 1, std::vector{2.0f});
    CHECK(played(player, {{1, 2}}) == Channels{{4, 8}});
    player.setKnobs(std::vector{3.0f});
    CHECK(played(player, {{1, 2}}) == Channels{{9, 18}});
}

TEST_CASE("A checkpoint that is damaged or from another stream is refused, and changes nothing") {
    auto delayed = [](double gain, int copies) {
        Net net;
        return runtime::Player(pulse::pulse(net.network(net.mul(net.ahead(-2), net.scalar(gain)))).plan, copies, {});
    };
    runtime::Player player = delayed(2, 1);
    const std::string saved = player.checkpoint();
    played(player, {{1, 2}});
    CHECK_THROWS_WITH(player.restore(delayed(3, 1).checkpoint()), Contains("another model"));
    CHECK_THROWS(player.restore(delayed(2, 2).checkpoint()));
    for (size_t i = 0; i < saved.size(); ++i) {
        std::string damaged = saved;
        damaged[i] ^= 1;
        CHECK_THROWS(player.restore(damaged));
        CHECK_THROWS(player.restore(saved.substr(0, i)));
    }
    CHECK(played(player, {{0, 0}}) == Channels{{2, 4}});
}

TEST_CASE("What cannot stream is refused, naming the node and the reason") {
    using Layer = std::function<Wire(Net&)>;
    const auto [reason, layer] = GENERATE(table<std::string, Layer>({
        {"over all of time", [](Net& n) { return n.sub(n.x, n.reduce(n.x, Reduction::Mean, {2})); }},
        {"backwards", [](Net& n) { return reversed(n, n.x, 2); }},
        {"backwards",
         [](Net& n) {
             const Wire gates = n.matMul(n.moveAxis(n.x, 2, 0), n.weights({1, 4}));
             const Wire zero = n.scalar(0);
             return n.moveAxis(n.recurrent({Cell::Lstm, true}, {gates, n.weights({4, 1}), zero, zero})[0], 0, 2);
         }},
        {"every moment", [](Net& n) { return n.matMul(n.x, n.matMul(n.moveAxis(n.x, 2, 1), n.x)); }},
        {"with the end of the audio", [](Net& n) { return n.pad(n.x, 2, 2, 0, PadMode::Wrap); }},
        {"depends on the length",
         [](Net& n) {
             const Dim half = floorDivide(T, 2);
             return n.convTranspose(n.slice(n.x, 2, half, T - half), n.weights({1, 1, 2}), {{2}, {}});
         }},
        {"end to end", [](Net& n) { return n.slice(n.concat({n.x, n.x}, 2), 2, 0, T, 2); }},
    }));
    Net net;
    net.setOrigin({"culprit", "Op"});
    const Network network = net.network(layer(net));
    CHECK_THROWS_WITH(pulse::pulse(network), Contains("node 'culprit' (Op)") && Contains(reason));
}

TEST_CASE_METHOD(Net, "A network must give audio at the rate that it takes") {
    SECTION("at a join") {
        CHECK_THROWS_WITH(add(x, convolved(x, 1, 2, 0, 0, 2)), Contains("unequal rates"));
    }
    SECTION("at its output") {
        CHECK_THROWS_WITH(pulse::pulse(network(convolved(x, 1, 2, 0, 0, 2))), Contains("another sample rate"));
    }
    SECTION("with a streaming axis") {
        CHECK_THROWS_WITH(pulse::pulse(network(weights({1, 1, 64}))), Contains("no audio output"));
    }
}
