#include "onnx/Support.h"

#include "offline/Evaluator.h"
#include "pulse/Pulse.h"
#include "runtime/Player.h"

#include <protozero/pbf_writer.hpp>

#include <fstream>
#include <random>

namespace tactus::test {
namespace {

std::string field(uint32_t number, const std::string& bytes) {
    std::string encoded;
    protozero::pbf_writer(encoded).add_bytes(number, bytes);
    return encoded;
}

std::string integerField(uint32_t number, int64_t value) {
    std::string encoded;
    protozero::pbf_writer(encoded).add_int64(number, value);
    return encoded;
}

std::string realField(uint32_t number, double value) {
    std::string encoded;
    protozero::pbf_writer(encoded).add_float(number, static_cast<float>(value));
    return encoded;
}

std::string fields(uint32_t number, const Names& all) {
    std::string encoded;
    for (const std::string& each : all)
        encoded += field(number, each);
    return encoded;
}

std::string entry(uint32_t number, const std::string& key, const std::string& value) {
    return field(number, field(1, key) + field(2, value));
}

std::string freshName() {
    static int count = 0;
    return std::to_string(++count);
}

std::string tensorHeader(const std::string& name, const Extents& shape, ElementType type) {
    std::string encoded = field(8, name) + integerField(2, static_cast<int64_t>(type));
    for (const int64_t size : shape)
        encoded += integerField(1, size);
    return encoded;
}

} // namespace

Writer::Attribute::Attribute(const char* name, std::initializer_list<int64_t> integers) : bytes(field(1, name)) {
    for (const int64_t integer : integers)
        bytes += integerField(8, integer);
}
Writer::Attribute::Attribute(const char* name, double real) : bytes(field(1, name) + realField(2, real)) {}
Writer::Attribute::Attribute(const char* name, const char* text) : bytes(field(1, name) + field(4, text)) {}
Writer::Attribute::Attribute(const char* name, const Writer& subgraph)
    : bytes(field(1, name) + field(6, subgraph.graphBytes)) {}

Writer::Attribute Writer::Attribute::reference(const char* name, const char* source) {
    Attribute made(name, "");
    made.bytes += field(21, source);
    return made;
}

std::string Writer::input(const std::string& name, const Extents& shape, ElementType type) {
    std::string axes;
    for (const int64_t size : shape)
        axes += field(1, size == anyTime    ? field(2, "time")
                         : size == anyBatch ? field(2, "batch")
                                            : integerField(1, size));
    graphBytes +=
        field(11, field(1, name) + field(2, field(1, integerField(1, static_cast<int64_t>(type)) + field(2, axes))));
    inputNames.push_back(name);
    return name;
}

std::string Writer::constant(const Extents& shape, const Signal& values, ElementType type) {
    std::string name = freshName(), tensor = tensorHeader(name, shape, type);
    for (const double value : values)
        tensor += type == ElementType::Float
                      ? realField(4, value)
                      : integerField(type == ElementType::Int64 ? 7 : 5, static_cast<int64_t>(value));
    graphBytes += field(5, tensor);
    return name;
}

std::string Writer::external(const Extents& shape, const std::string& location, const std::string& offset) {
    std::string name = freshName();
    graphBytes += field(5, tensorHeader(name, shape, ElementType::Float) + entry(13, "location", location) +
                               entry(13, "offset", offset) + integerField(14, 1));
    return name;
}

std::string Writer::op(const std::string& type, const Names& inputs, const Attributes& attributes) {
    return ops(type, inputs, 1, attributes)[0];
}

Names Writer::ops(const std::string& type, const Names& inputs, size_t outputCount, const Attributes& attributes) {
    Names outputs(outputCount);
    std::ranges::generate(outputs, freshName);
    const size_t dot = type.rfind('.');
    std::string node =
        fields(1, inputs) + fields(2, outputs) + field(3, "the " + type) + field(4, type.substr(dot + 1));
    if (dot != std::string::npos)
        node += field(7, type.substr(0, dot));
    for (const Attribute& attribute : attributes)
        node += field(5, attribute.bytes);
    graphBytes += field(1, node);
    nodes.push_back(node);
    return outputs;
}

void Writer::output(const std::string& value, const std::string& name) {
    if (!name.empty())
        graphBytes += field(1, field(1, value) + field(2, name) + field(4, "Identity"));
    outputNames.push_back(name.empty() ? value : name);
    graphBytes += field(12, field(1, outputNames.back()));
}

void Writer::function(const std::string& name, const Writer& body) {
    modelBytes += field(25, field(1, name) + fields(4, body.inputNames) + fields(5, body.outputNames) +
                                fields(7, body.nodes) + field(10, "local"));
}

void Writer::metadata(const std::string& key, const std::string& value) {
    modelBytes += entry(14, key, value);
}

formats::ModelFiles Writer::files(std::optional<std::string> sidecar, int opset) const {
    return {"model.onnx",
            integerField(1, 8) + field(7, graphBytes) + field(8, integerField(2, opset)) + modelBytes,
            std::move(sidecar),
            {}};
}

Signal noise(int64_t count, unsigned seed) {
    std::mt19937 random(seed);
    Signal values(count);
    std::ranges::generate(values, [&] { return static_cast<double>(random() % 2048) / 2048 - 0.5; });
    return values;
}

std::string readFile(const std::filesystem::path& path) {
    std::ostringstream bytes;
    bytes << std::ifstream(path, std::ios::binary).rdbuf();
    return bytes.str();
}

Signal evaluate(const graph::Network& network, const Signal& audio, const Signal& knobs) {
    const graph::Graph& graph = network.graph;
    const int64_t channels = graph.shape(graph.inputs[0])[0].value();
    REQUIRE(knobs.size() == network.knobs.size());
    std::vector<graph::Tensor> inputs{{graph::Type::Float, {channels, std::ssize(audio) / channels}, audio}};
    auto next = knobs.begin();
    for (size_t i = 1; i < graph.inputs.size(); ++i) {
        const Extents shape = graph::fixedExtents(graph.shape(graph.inputs[i]));
        inputs.push_back({graph::Type::Float, shape, {next, next + graph::elementCount(shape)}});
        next += graph::elementCount(shape);
    }
    return offline::evaluate(graph, inputs)[0].data;
}

Played play(const graph::Network& network, const Signal& audio, const Signal& knobs) {
    runtime::Player player(pulse::pulse(network, {.poisonScratch = true}).plan, 1,
                           std::vector<float>(knobs.begin(), knobs.end()));
    const runtime::PlanFacts facts = player.facts();
    const int length = static_cast<int>(audio.size()) / facts.inputChannels;
    const std::vector<float> input(audio.begin(), audio.end());
    std::vector<std::vector<float>> output(facts.outputChannels, std::vector<float>(length));
    std::mt19937 random(2);
    for (int done = 0, count = 0; done < length; done += count) {
        count = std::min(static_cast<int>(random() % 70), length - done);
        std::vector<const float*> from(facts.inputChannels);
        std::vector<float*> to(facts.outputChannels);
        for (int channel = 0; channel < facts.inputChannels; ++channel)
            from[channel] = input.data() + channel * length + done;
        for (int channel = 0; channel < facts.outputChannels; ++channel)
            to[channel] = output[channel].data() + done;
        player.process(from.data(), to.data(), count);
    }
    const std::vector<std::vector<float>> ending = player.finish();
    Played played{{}, facts.latencySamples};
    for (int channel = 0; channel < facts.outputChannels; ++channel) {
        std::vector<float>& all = output[channel];
        all.insert(all.end(), ending[channel].begin(), ending[channel].end());
        const int64_t skipped = facts.latencySamples - facts.declaredDelaySamples + facts.alignmentSamples;
        REQUIRE(skipped <= std::ssize(all));
        played.audio.insert(played.audio.end(), all.begin() + skipped, all.end());
    }
    return played;
}

std::string difference(const Signal& found, const Signal& wanted, double tolerance) {
    if (found.size() != wanted.size())
        return std::to_string(found.size()) + " values, not " + std::to_string(wanted.size());
    const auto [a, b] = std::ranges::mismatch(found, wanted, [&](double x, double y) {
        return x == y || (std::isnan(x) && std::isnan(y)) ||
               (std::isfinite(y) && std::abs(x - y) <= tolerance * (1 + std::abs(y)));
    });
    return a == found.end() ? ""
                            : "element " + std::to_string(a - found.begin()) + " is " + std::to_string(*a) + ", not " +
                                  std::to_string(*b);
}

int64_t requireSound(const formats::ModelFiles& files, const Signal& audio, const Signal& wanted, const Signal& knobs) {
    const graph::Network network = formats::importModel(files).network;
    const std::string offline = difference(evaluate(network, audio, knobs), wanted);
    REQUIRE_THAT(offline, Catch::Equals(""));
    const Played played = play(network, audio, knobs);
    const std::string streaming = difference(played.audio, wanted);
    REQUIRE_THAT(streaming, Catch::Equals(""));
    return played.latencySamples;
}

std::string refusal(const formats::ModelFiles& files) {
    try {
        pulse::pulse(formats::importModel(files).network);
        return "";
    } catch (const ModelError& error) {
        return error.what();
    }
}

} // namespace tactus::test
