// What a graph's inputs and outputs are taken to mean.
#include "onnx/Support.h"

using namespace tactus;
using namespace tactus::test;
using Catch::Contains;

namespace {

/// The sum of the last two samples along `axis`, with zero first.
std::string sumOfTwo(Writer& net, const std::string& x, double axis) {
    const std::string padded = net.op("Pad", {x, net.integers({1, -1}), "", net.integers({axis})});
    return net.op("Add", {x, padded});
}

/// Delays by two samples through two states of one shape.
Writer twoDelays(const Names& inputs, const Names& outputs, bool outputsSwapped) {
    Writer net;
    const std::string audio = net.input("audio", {1, 1, 1});
    const Names states{net.input(inputs[0], {1, 1, 1}), net.input(inputs[1], {1, 1, 1})}, next{audio, states[0]};
    net.output(states[1], "sound");
    for (const int i : outputsSwapped ? std::array{1, 0} : std::array{0, 1})
        net.output(next[i], outputs[i]);
    return net;
}

Writer gainWithMeter(int64_t length, const std::string& meterName) {
    Writer net;
    const std::string audio = net.input("audio", {1, length});
    const std::string scaled = net.op("Mul", {audio, net.input("gain", {1, 1})});
    net.output(scaled);
    net.output(net.op("ReduceMax", {scaled}), meterName);
    return net;
}

} // namespace

TEST_CASE("time is the symbolic axis, or else the longest") {
    const int64_t length = GENERATE(as<int64_t>(), anyTime, 100);
    const auto [shape, axis] = GENERATE_COPY(table<Extents, double>({{{length}, 0},
                                                                     {{1, length}, 1},
                                                                     {{1, 1, length}, 2},
                                                                     {{1, length, 1}, 1},
                                                                     {{length, 1, 1}, 0},
                                                                     {{anyBatch, 1, length}, 2},
                                                                     {{length, anyBatch, 1}, 0}}));
    Writer net;
    net.output(sumOfTwo(net, net.input("audio", shape), axis));
    CHECK(requireSound(net.files({}, 18), {1, 2, 4}, {1, 3, 6}) == 0);
}

TEST_CASE("channels may come before or after time, and may differ between input and output") {
    const int64_t length = GENERATE(as<int64_t>(), anyTime, 100);
    Writer net;
    const std::string mixed =
        net.op("MatMul", {net.input("audio", {1, length, 2}), net.constant({2, 3}, {1, 0, 1, 0, 1, -1})});
    net.output(GENERATE(false, true) ? net.op("Transpose", {mixed}, {{"perm", {0, 2, 1}}}) : mixed);
    requireSound(net.files(), {1, 2, 10, 20}, {1, 2, 10, 20, -9, -18});
}

TEST_CASE("state pairs by name, else by order") {
    const Signal audio{1, 2, 3, 4}, delayed{0, 0, 1, 2};
    CHECK(requireSound(twoDelays({"a", "b"}, {"a_out", "b_out"}, true).files(), audio, delayed) == 0);
    requireSound(twoDelays({"cache_in_0", "cache_in_1"}, {"cache_out_0", "cache_out_1"}, true).files(), audio, delayed);
    requireSound(twoDelays({"past.key", "past.value"}, {"presentKey", "presentValue"}, true).files(), audio, delayed);
    requireSound(twoDelays({"h0", "c0"}, {"hn", "cn"}, false).files(), audio, delayed);
    requireSound(twoDelays({"input_2", "input_3"}, {"output_1", "output_2"}, false).files(), audio, delayed);
    requireSound(twoDelays({"p", "q"}, {"r", "s"}, true).files(R"({"state": {"p": "r"}})"), audio, delayed);
}

TEST_CASE("where state is in doubt, the refusal names the sidecar's key") {
    Writer net;
    const std::string audio = net.input("audio", {1, 4}), tone = net.input("tone", {1, 4}), h = net.input("h0", {1, 4});
    net.output(net.op("Mul", {h, tone}));
    net.output(audio, "hn");
    CHECK_THAT(refusal(net.files()), Contains("'state'") && Contains("sidecar"));
    const std::string sidecar = GENERATE(R"({"state": {"h0": "hn"}})", R"({"knobs": [{"input": "tone"}]})");
    CHECK(requireSound(net.files(sidecar), {1, 2, 3, 4, 5, 6, 7, 8}, {0, 0, 0, 0, 1, 0, 3, 8}, {1, 0, 1, 2}) == 3);
    CHECK_THAT(refusal(net.files(R"({"state": {"h1": "hn"}})")), Contains("'h1'") && Contains("not an input"));
}

TEST_CASE("with a symbolic length, a cache is zeros before the stream") {
    Writer net;
    const std::string audio = net.input("audio", {1, 1, anyTime});
    const std::string joined = net.op("Concat", {net.input("cache", {1, 1, 2}), audio}, {{"axis", 2}});
    net.output(net.op("Conv", {joined, net.constant({1, 1, 3}, {100, 10, 1})}));
    net.output(net.op("Slice", {joined, net.integers({-2}), net.integers({0x1p62}), net.integers({2})}), "kept");
    CHECK(requireSound(net.files(), {1, 2, 3, 4}, {1, 12, 123, 234}) == 0);
}

TEST_CASE("a meter is not state") {
    const auto files = gainWithMeter(GENERATE(as<int64_t>(), anyTime, 64), "peak").files();
    CHECK(requireSound(files, {1, 2}, {3, 6}, {3}) == 0);
    CHECK(formats::importModel(files).network.knobs.at(0).id == "gain.0");
    CHECK_THAT(refusal(gainWithMeter(anyTime, "gain_out").files()),
               Contains("reduced over time") && Contains("'state'"));
    requireSound(gainWithMeter(anyTime, "gain_out").files(R"({"state": {}})"), {1, 2}, {3, 6}, {3});
}

TEST_CASE("one number in and one out are only state if they look it") {
    auto model = [](const std::string& second, std::optional<std::string> sidecar = {}) {
        Writer net;
        const std::string audio = net.input("audio", {1, 2}), number = net.input("p", {1, 1});
        net.output(net.op("Add", {audio, number}));
        net.output(second == "counter"    ? net.op("Add", {number, net.real(1)})
                   : second == "constant" ? net.constant({1, 1}, {7})
                   : second == "reading" ? net.op("Tanh", {net.op("Gather", {audio, net.integers({1})}, {{"axis", 1}})})
                                         : net.op("Add", {number, net.op("ReduceMax", {audio})}),
                   "q");
        return net.files(std::move(sidecar));
    };
    requireSound(model("counter"), {0, 0, 0, 0}, {0, 0, 1, 1});
    requireSound(model("constant"), {0, 1}, {3, 4}, {3});
    CHECK_THAT(refusal(model("reading")), Contains("'knobs'") && Contains("'state'"));
    CHECK_THAT(refusal(model("envelope")), Contains("'knobs'") && Contains("'state'"));
    requireSound(model("envelope", R"({"state": {"p": "q"}})"), {1, 2, 0, 0}, {1, 2, 2, 2});
}

TEST_CASE("a skip that is cropped to the length of a strided branch lines up as if no frame were dropped") {
    Writer net;
    const std::string audio = net.input("audio", {1, 1, anyTime}), axis = net.integers({2});
    const std::string slow = net.op("Conv", {audio, net.constant({1, 1, 3}, {100, 0, 0})}, {{"strides", 2}});
    const std::string branch = net.op("ConvTranspose", {slow, net.constant({1, 1, 2}, {1, 1})}, {{"strides", 2}});
    const std::string start = net.op("Neg", {net.op("Gather", {net.op("Shape", {branch}), axis})});
    net.output(net.op("Add", {branch, net.op("Slice", {audio, start, net.integers({1e10}), axis})}));
    const graph::Network network = formats::importModel(net.files()).network;
    CHECK(evaluate(network, {1, 2, 3, 4, 5}) == Signal{102, 103, 304, 305});
    CHECK(play(network, {1, 2, 3, 4}).audio == Signal{2, 203, 204});
}

TEST_CASE("an input with the audio's time axis is a knob that holds for every sample") {
    Writer net;
    const Names inputs{net.input("audio", {1, anyTime, 1}), net.input("level", {1, anyTime, 1})};
    net.output(net.op("MatMul", {net.op("Concat", inputs, {{"axis", 2}}), net.constant({2, 1}, {1, 10})}));
    requireSound(net.files(), {1, 2}, {6, 7}, {0.5});
}

TEST_CASE("a large input that is not state is not taken for knobs") {
    Writer net;
    net.output(net.input("audio", {1, anyTime}));
    net.input("speaker", {1, 512});
    CHECK_THAT(refusal(net.files()), Contains("'speaker'") && Contains("256 knobs"));
}

TEST_CASE("other outputs are ignored, even if they cannot be computed") {
    Writer net;
    const std::string audio = net.input("audio", {1, anyTime});
    net.output(net.op("ReduceMean", {audio}));
    net.output(net.op("Neg", {audio}));
    net.output(net.op("Det", {audio}));
    requireSound(net.files(), {1, 2}, {-1, -2});
}

TEST_CASE("all unknown operators are named at once") {
    Writer net;
    net.output(net.op("com.example.Warp", {net.op("Det", {net.op("Unique", {net.input("audio", {1, anyTime})})})}));
    CHECK_THAT(refusal(net.files()), Contains("'the Unique'") && Contains("Det, Unique, com.example.Warp"));
}

TEST_CASE("a model without audio at the input's rate is refused") {
    Writer net;
    const std::string audio = net.input("audio", {1, 1, GENERATE(as<int64_t>(), anyTime, 64)});
    net.output(GENERATE(false, true) ? net.op("GlobalAveragePool", {audio})
                                     : net.op("MaxPool", {audio}, {{"kernel_shape", 4}, {"strides", 4}}));
    CHECK_THAT(refusal(net.files()), Contains("no audio output"));
}

TEST_CASE("what needs all of time is refused under its ONNX name") {
    Writer net;
    const std::string audio = net.input("audio", {1, 1, GENERATE(as<int64_t>(), anyTime, 64)});
    const std::string type =
        GENERATE("Softmax", "ReduceMean", "InstanceNormalization", "LpNormalization", "CumSum", "MatMul");
    const std::string one = net.constant({1}, {1});
    const std::string result = type == "InstanceNormalization" ? net.op(type, {audio, one, one})
                               : type == "CumSum"              ? net.op(type, {audio, net.integer(2)}, {{"reverse", 1}})
                               : type == "MatMul"              ? net.op(type, {audio, net.constant({64, 1}, noise(64))})
                                                               : net.op(type, {audio});
    net.output(net.op("Add", {audio, result}));
    CHECK_THAT(refusal(net.files()), Contains("'the " + type + "' (" + type + ")"));
}

TEST_CASE("automatic padding of a strided convolution is that of a length that the stride divides") {
    const auto [mode, wanted] = GENERATE(
        table<const char*, Signal>({{"SAME_UPPER", {123, 123, 340, 340}}, {"SAME_LOWER", {12, 12, 234, 234}}}));
    Writer net;
    const std::string slow =
        net.op("Conv", {net.input("audio", {1, 1, anyTime}), net.constant({1, 1, 3}, {100, 10, 1})},
               {{"strides", 2}, {"auto_pad", mode}});
    net.output(net.op("ConvTranspose", {slow, net.constant({1, 1, 2}, {1, 1})}, {{"strides", 2}, {"auto_pad", mode}}));
    requireSound(net.files(), {1, 2, 3, 4}, wanted);
}

TEST_CASE("linear upsampling waits only for the frames that it weighs") {
    Writer net;
    const std::string slow = net.op("Slice", {net.input("audio", {1, 1, anyTime}), net.integers({0}),
                                              net.integers({1e10}), net.integers({2}), net.integers({4})});
    net.output(net.op("Resize", {slow, "", net.constant({3}, {1, 1, 4})}, {{"mode", "linear"}}));
    // Output 2 is the first to weigh the second frame, which is input 4.
    CHECK(requireSound(net.files(), {0, 0, 0, 0, 8, 0, 0, 0}, {0, 0, 1, 3, 5, 7, 8, 8}) == 2);
}

TEST_CASE("a fixed-length export's periodic constant goes on repeating, with its start and its faintest ripple") {
    auto gains = [](int count) {
        Signal all(count);
        for (int i = 0; i < count; ++i)
            all[i] = i < 3 ? 0.25 * i : 1 + 0x1p-12 * (i % 4);
        return all;
    };
    Writer net;
    net.output(net.op("Mul", {net.input("audio", {1, 8000}), net.constant({8000}, gains(8000))}));
    CHECK(requireSound(net.files(), Signal(9001, 1), gains(9001)) == 0);

    Writer other;
    other.output(other.op("Mul", {other.input("audio", {1, 64}), other.constant({64}, noise(64))}));
    CHECK_THAT(refusal(other.files()), Contains("'the Mul'") && Contains("dynamic time axis"));
}

TEST_CASE("float16 and bfloat16 weights are decoded") {
    Writer net;
    const std::string half = net.constant({3}, {0xC100, 0x0001, 0x7BFF}, ElementType::Float16);
    const std::string brain = net.constant({1}, {0x3FC0}, ElementType::BFloat16);
    const std::string gains =
        net.op("Mul", {net.op("Concat", {half, brain}, {{"axis", 0}}), net.constant({4}, {1, 0x1p24, 1, 1})});
    net.output(net.op("Mul", {net.input("audio", {anyTime, 1}), gains}));
    requireSound(net.files(), {1}, {-2.5, 1, 65504, 1.5});
}
