#include "onnx/Support.h"

using namespace tactus;
using namespace tactus::test;
using Catch::Contains;

namespace {

Writer passThrough(const Extents& shape) {
    Writer net;
    net.output(net.op("Identity", {net.input("in", shape)}));
    return net;
}

std::string stft(int size, int hop, const std::string& window) {
    return R"({"stft": {"size": )" + std::to_string(size) + R"(, "hop": )" + std::to_string(hop) + R"(, "window": ")" +
           window + "\"}}";
}

std::string window(int64_t size, int64_t shift, int64_t stride) {
    return R"({"window": {"size": )" + std::to_string(size) + R"(, "shift": )" + std::to_string(shift) +
           R"(, "stride": )" + std::to_string(stride) + "}}";
}

/// Masks 9 bins with a convolution over three frames, a GRU across the bins and a GRU along time.
Writer denoiser(int64_t frames, bool cached) {
    constexpr int64_t bins = 9, width = 3;
    Writer net;
    unsigned seed = 0;
    auto weights = [&](const Extents& shape) { return net.constant(shape, noise(graph::elementCount(shape), ++seed)); };
    auto gru = [&](const std::string& x, const std::string& start, const char* direction, int64_t passes) {
        const Names inputs{x,
                           weights({passes, 3 * width, width}),
                           weights({passes, 3 * width, width}),
                           weights({passes, 6 * width}),
                           "",
                           start};
        Names results = net.ops("GRU", inputs, 2, {{"linear_before_reset", 1}, {"direction", direction}});
        results[0] = net.op("ReduceSum", {results[0], net.integers({1})}, {{"keepdims", 0}});
        return results;
    };
    const std::string spectrum = net.input("mix", {1, bins, frames, 2});
    const std::string planes = net.op("Transpose", {spectrum}, {{"perm", {0, 3, 2, 1}}});
    const std::string past = cached ? net.op("Concat", {net.input("cache", {1, 2, 2, bins}), planes}, {{"axis", 2}})
                                    : net.op("Pad", {planes, net.integers({0, 0, 2, 0, 0, 0, 0, 0})});
    const std::string features =
        net.op("Conv", {past, weights({width, 2, 3, 3}), weights({width})}, {{"pads", {0, 1, 0, 1}}});
    const std::string byBin =
        net.op("Transpose", {net.op("Squeeze", {features, net.integers({0})})}, {{"perm", {2, 1, 0}}});
    const std::string byFrame = net.op("Transpose", {gru(byBin, "", "bidirectional", 2)[0]}, {{"perm", {1, 0, 2}}});
    const Names remembered = gru(byFrame, cached ? net.input("h0", {1, bins, width}) : "", "forward", 1);
    const std::string mask = net.op("Sigmoid", {net.op("MatMul", {remembered[0], weights({width, 1})})});
    net.output(net.op("Mul", {spectrum, net.op("Transpose", {mask}, {{"perm", {1, 0, 2}}})}));
    if (cached) {
        net.output(remembered[1], "hn");
        net.output(net.op("Slice", {past, net.integers({-2}), net.integers({1e10}), net.integers({2})}), "cache_out");
    }
    return net;
}

} // namespace

TEST_CASE("analysis and synthesis reconstruct the audio, one sample less than a frame late") {
    const auto [size, hop, taper] = GENERATE(table<int, int, std::string>({{16, 8, "sqrt-hann"},
                                                                           {16, 8, "hann"},
                                                                           {16, 4, "hann"},
                                                                           {20, 10, "vorbis"},
                                                                           {16, 16, "rectangular"},
                                                                           {15, 4, "sqrt-hann"}}));
    const int64_t frames = GENERATE(as<int64_t>(), anyTime, 1, 12), bins = size / 2 + 1;
    const Extents shape = GENERATE(false, true) ? Extents{1, bins, frames, 2} : Extents{anyBatch, 2, frames, bins};
    const Signal audio = noise(101);
    CHECK(requireSound(passThrough(shape).files(stft(size, hop, taper)), audio, audio) == size - 1);
}

TEST_CASE("the graph sees unscaled spectra, the first of which ends after one hop") {
    // Clearing every bin but the first leaves each frame's mean, under the window twice.
    Writer net;
    net.output(net.op("Mul", {net.op("Min", {net.input("in", {1, 3, anyTime, 2}), net.real(1.25)}),
                              net.constant({3, 1, 1}, {1, 0, 0})}));
    // The Hann window is 0, 0.5, 1, 0.5, so the frames sum to 1 + 0.5 * 2, clipped to 1.25, and 0.5 * 2.
    requireSound(net.files(stft(4, 2, "hann")), {1, 2}, {1.25 / 4, (1.25 / 4 * 0.5 + 1.0 / 4 * 0.5) / 0.5});
}

TEST_CASE("an offline spectral network sounds as its hand-cached twin does") {
    const std::string sidecar = stft(16, 8, "sqrt-hann");
    const Signal audio = noise(203);
    const Signal byHand = evaluate(formats::importModel(denoiser(1, true).files(sidecar)).network, audio);
    REQUIRE(byHand != audio);
    for (const Writer& net :
         {denoiser(1, true), denoiser(anyTime, true), denoiser(anyTime, false), denoiser(20, false)})
        CHECK(requireSound(net.files(sidecar), audio, byHand) == 15);
    const Played threeAtOnce = play(formats::importModel(denoiser(3, true).files(sidecar)).network, audio);
    CHECK(threeAtOnce.latencySamples == 15 + 2 * 8);
    CHECK(
        difference({threeAtOnce.audio.begin(), threeAtOnce.audio.begin() + 150}, {byHand.begin(), byHand.begin() + 150})
            .empty());
}

TEST_CASE("a window and hop that cannot reconstruct are refused") {
    const auto [hop, taper] = GENERATE(table<int, std::string>({{64, "hann"}, {64, "vorbis"}, {65, "rectangular"}}));
    CHECK_THAT(refusal(passThrough({1, 33, 1, 2}).files(stft(64, hop, taper))), Contains("cannot reconstruct"));
}

TEST_CASE("a spectral model without a description is offered one, and never guessed at") {
    const Writer net = passThrough({1, 257, GENERATE(as<int64_t>(), anyTime, 1, 101), 2});
    try {
        formats::importModel(net.files(R"({"sample_rate": 16000})"));
        FAIL("it was imported");
    } catch (const formats::NeedsSidecar& needs) {
        CHECK(needs.transformSize == 512);
        CHECK(formats::importModel(net.files(needs.suggestedSidecar)).metadata.spectral);
    }
    CHECK_THAT(refusal(net.files(stft(256, 128, "hann"))), Contains("[1, 129, frames, 2]") && Contains("257"));
}

TEST_CASE("a window model sees the samples that end at the newest") {
    const auto [size, shift, stride] =
        GENERATE(table<int64_t, int64_t, int64_t>({{5, 1, 1}, {4, 2, 3}, {3, 7, 1}, {4, 4, 1}}));
    const Signal audio = noise(45), matrix = noise(size * shift, 2);
    Writer net;
    net.output(net.op("MatMul", {net.input("in", {GENERATE(as<int64_t>(), 1, 4, 100, anyBatch), 1, size}),
                                 net.constant({size, shift}, matrix)}));

    Signal wanted;
    for (int64_t newest = shift - 1; newest < std::ssize(audio); newest += shift)
        for (int64_t k = 0; k < shift; ++k) {
            wanted.push_back(0);
            for (int64_t i = 0; i < size; ++i)
                if (const int64_t at = newest - (size - 1 - i) * stride; at >= 0)
                    wanted.back() += audio[at] * matrix[i * shift + k];
        }
    CHECK(requireSound(net.files(window(size, shift, stride)), audio, wanted) == shift - 1);
}

TEST_CASE("windows are not mixed by a graph that works across its batch") {
    Writer net;
    net.output(
        net.op("CumSum", {net.op("ReduceMax", {net.input("in", {anyBatch, 3})}, {{"axes", 1}}), net.integer(0)}));
    requireSound(net.files(window(3, 1, 1)), {1, 3, 2, 0, 0}, {1, 3, 3, 3, 2});
}

TEST_CASE("a fixed batch of windows that cannot be taken apart is waited for") {
    Writer net;
    net.output(net.op("CumSum", {net.op("ReduceMax", {net.input("in", {2, 3})}, {{"axes", 1}}), net.integer(0)}));
    CHECK(requireSound(net.files(window(3, 1, 1)), {1, 3, 2, 0}, {1, 4, 3, 6}) == 1);
}

TEST_CASE("a step of magnitudes is not taken for samples") {
    Writer net;
    const std::string magnitudes = net.input("in", {1, 1, 257});
    net.output(net.op("Add", {magnitudes, net.input("last", {1, 1, 257})}));
    net.output(magnitudes, "last_out");
    CHECK_THAT(refusal(net.files()), Contains("magnitudes") && Contains("'window'"));
    CHECK(refusal(net.files(window(257, 257, 1))).empty());
}

TEST_CASE("a sidecar saved by version 1 opens") {
    Writer net;
    const std::string audio = net.input("audio", {1, 1, 4}), tone = net.input("tone", {2}),
                      last = net.input("last", {1, 1, 2});
    net.output(net.op("Mul", {last, tone}));
    net.output(net.op("Slice", {audio, net.integers({2}), net.integers({4}), net.integers({2})}), "kept");
    std::string text = readFile("Tests/onnx/saved/version-1.tactus.json");
    if (GENERATE(false, true))
        text = "\xEF\xBB\xBF" + text + "\r\n";
    const bool embedded = GENERATE(false, true);
    net.metadata("tactus", embedded ? text : "the file beside the model comes first");
    const formats::ModelFiles files = net.files(embedded ? std::nullopt : std::optional(text));

    CHECK(requireSound(files, {1, 2, 3, 4}, {0, 0, 1, -12}, {1, -6}) == 1 + 2);
    const formats::Model model = formats::importModel(files);
    CHECK(model.metadata.sampleRate == 44100);
    CHECK(model.network.alignment == 0);
    const graph::Knob &plain = model.network.knobs.at(0), &named = model.network.knobs.at(1);
    CHECK(std::tie(plain.id, plain.min, plain.max, plain.defaultValue) == std::tuple("tone.0", 0, 1, 0.5));
    CHECK(std::tie(named.id, named.name, named.min, named.max, named.defaultValue) ==
          std::tuple("tone.1", "Höhen", -12, 12, 3));

    const auto spectral = passThrough({1, 161, 1, 2}).files(readFile("Tests/onnx/saved/version-1-stft.tactus.json"));
    CHECK(requireSound(spectral, noise(500), noise(500)) == 319);
}

TEST_CASE("with no sidecar, a model has no rate of its own") {
    const std::optional<std::string> sidecar =
        GENERATE(as<std::optional<std::string>>(), std::nullopt, "{}", R"({"sample_rate": null})");
    CHECK(!formats::importModel(passThrough({1, anyTime}).files(sidecar)).metadata.sampleRate);
}

TEST_CASE("a faulty sidecar is refused by its key") {
    const auto [text, cause] = GENERATE(table<std::string, std::string>({
        {R"({"samplerate": 16000})", "unknown key \"samplerate\""},
        {R"({"stft": {"size": 8, "hop": 4, "window": "hann", "center": true}})", "unknown key \"center\""},
        {R"({"stft": {"size": 8, "hop": 4}})", "'window' is missing"},
        {stft(8, 4, "hamming"), "sqrt-hann"},
        {R"({"version": 2, "new_key": 1})", "version 2"},
        {R"({"sample_rate": 16})", "'sample_rate'"},
        {R"({"delay": -1})", "'delay'"},
        {window(0, 1, 1), "'size'"},
        {window(8, 0, 1), "'shift'"},
        {window(8, 1, -1), "'stride'"},
        {window(9, 1, 1), "does not fit"},
        {R"({"knobs": [{"input": "drive"}]})", "'drive.0'"},
        {R"({"knobs": [{"min": 1, "max": 0}]})", "'min'"},
        {"[]", "an object"},
        {R"({"delay": )", "truncated"},
    }));
    CHECK_THAT(refusal(passThrough({1, 8}).files(text)), Contains("sidecar") && Contains(cause));
}
