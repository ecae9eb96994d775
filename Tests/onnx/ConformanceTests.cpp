// ONNX's own test cases, through the offline evaluator and through the runtime.
#include "onnx/Support.h"

#include "formats/onnx/Lowering.h"
#include "graph/Limits.h"
#include "offline/Evaluator.h"

#include <protozero/pbf_reader.hpp>

using namespace tactus;
using namespace tactus::test;
using namespace tactus::formats::onnx;
namespace fs = std::filesystem;

namespace {

/// Cases of supported operators that are not run, by a part of their name. docs/operators.md gives the reasons.
const Names excluded{"STRING",
                     "training",
                     "with_argmax",
                     "tf_crop_and_resize",
                     "test_scan_sum",
                     "FLOAT_to_BFLOAT16",
                     "dynamicquantizelinear_expanded",
                     "operator_add_broadcast",
                     "operator_add_size1_right",
                     "operator_add_size1_singleton",
                     "operator_addconstant"};

fs::path testData() {
    const char* other = std::getenv("TACTUS_ONNX_TESTDATA");
    return other ? other : TACTUS_ONNX_TESTDATA;
}

/// A case's input or output: one tensor, or a sequence of them.
struct Datum {
    std::vector<Tensor> tensors;
    bool isSequence = false;
    ElementType storedType = ElementType::Undefined;
};

/// A SequenceProto or an OptionalProto, which both keep tensors in field 3.
void readContainer(Text bytes, bool isOptional, Datum& datum) {
    datum.isSequence = !isOptional;
    for (protozero::pbf_reader reader(bytes.data(), bytes.size()); reader.next();) {
        if (reader.tag() != 3 && reader.tag() != 5) {
            reader.skip();
            continue;
        }
        const bool nested = reader.tag() == 5;
        const std::string part = reader.get_bytes();
        if (nested)
            readContainer(part, false, datum);
        else
            datum.tensors.push_back(decode(parseTensor(part), {}));
    }
}

class Case {
public:
    explicit Case(const fs::path& folder)
        : bytes(readFile(folder / "model.onnx")), model(parseModel(bytes)), path(folder) {}

    bool isSupported() const { return unknownOperators(model).empty(); }

    /// Returns whether any result was computed while playing, rather than folded at load.
    bool run() {
        inputs = read("input_", model.graph.inputs);
        const std::vector<Datum> outputs = read("output_", model.graph.outputs);
        // Each input arrives as audio, unless the importer must know it at load, as it must a shape.
        std::vector<bool> played(inputs.size());
        for (size_t i = 0; i < inputs.size(); ++i) {
            played[i] = true;
            try {
                lower(played);
            } catch (const ModelError&) {
                played[i] = false;
            }
        }
        const Graph body = lower(played);

        Signal given, wanted;
        for (size_t i = 0; i < inputs.size(); ++i)
            for (const Tensor& tensor : played[i] ? inputs[i].tensors : std::vector<Tensor>{})
                given.insert(given.end(), tensor.data.begin(), tensor.data.end());
        size_t next = 0;
        for (const Datum& output : outputs)
            for (const Tensor& tensor : output.tensors) {
                const Fact& fact = body.facts[body.outputs.at(next++)];
                if (fact.shape != toShape(tensor.shape) || fact.type != tensor.type)
                    throw std::runtime_error("an output has the wrong type, or the wrong shape " + text(fact.shape));
                wanted.insert(wanted.end(), tensor.data.begin(), tensor.data.end());
            }
        REQUIRE(next == body.outputs.size());

        const int64_t frame = std::max(std::ssize(given), std::ssize(wanted)) / channels + 1;
        const Network network = asNetwork(body, frame);
        given.resize(channels * frame);
        wanted.resize(channels * frame);
        for (const bool streams : {false, true})
            if (const std::string wrong =
                    difference(streams ? play(network, given).audio : evaluate(network, given), wanted, tolerance());
                !wrong.empty())
                throw std::runtime_error((streams ? "streaming: " : "offline: ") + wrong);
        return std::ranges::any_of(body.outputs, [&](Wire wire) { return !body.constant(wire); });
    }

private:
    static constexpr int64_t channels = limits::audioChannels;

    /// Results in float16 are only as exact as that type.
    double tolerance() const {
        return std::ranges::count(model.graph.outputs, ElementType::Float16, &ValueInfo::type) ? 1e-3 : 1e-4;
    }

    std::vector<Datum> read(const std::string& prefix, const std::vector<ValueInfo>& infos) const {
        std::vector<Datum> all(infos.size());
        for (size_t i = 0; i < infos.size(); ++i) {
            const std::string stored = readFile(path / "test_data_set_0" / (prefix + std::to_string(i) + ".pb"));
            all[i].storedType = infos[i].type;
            if (infos[i].type == ElementType::Undefined) {
                const std::string name = path.filename().string();
                readContainer(stored,
                              name.find("opt") != std::string::npos || (name.ends_with("none") && prefix == "input_"),
                              all[i]);
                continue;
            }
            TensorProto tensor = parseTensor(stored);
            tensor.type = infos[i].type; // bfloat16 is stored as uint16
            all[i].tensors = {decode(tensor, {})};
        }
        return all;
    }

    Graph lower(const std::vector<bool>& played) const {
        Builder builder = offline::foldingBuilder();
        const ExternalData none;
        Context context{model, none};
        Values values(inputs.size());
        for (size_t i = 0; i < inputs.size(); ++i) {
            Values items;
            for (const Tensor& tensor : inputs[i].tensors)
                items.emplace_back(played[i] ? builder.input(tensor.type, toShape(tensor.shape))
                                             : builder.constant(tensor));
            if (inputs[i].isSequence)
                values[i].sequence = std::make_shared<const Values>(items);
            else if (!items.empty())
                values[i] = items[0];
            values[i].storedType = inputs[i].storedType;
        }
        Wires outputs;
        for (const Value& output : Scope(context, builder).run(model.graph, values))
            for (const Value& item : output.sequence ? *output.sequence : Values{output})
                outputs.push_back(wireOf(item));
        return std::move(builder).finish(outputs);
    }

    /// A frame of the audio holds all of `body`'s inputs, and is replaced by all of its outputs.
    Network asNetwork(const Graph& body, int64_t frame) const {
        Builder builder = offline::foldingBuilder();
        const ExternalData none;
        Context context{model, none};
        Scope scope(context, builder);
        const Wire audio = builder.input(Type::Float, {channels, Dim::streamLength()});
        const Wire frames = builder.moveAxis(builder.window(audio, {1, frame, frame, 1}), 1, 0);
        const Wire results = scanSteps(scope, {}, {frames}, [&](Scope& inner, const Wires& x) {
            Builder& step = inner.builder;
            const Wire flat = step.reshape(x[0], {channels * frame});
            Wires arguments, parts;
            Dim used = 0;
            for (const Wire input : body.inputs) {
                const Dim count = product(body.shape(input));
                arguments.push_back(
                    step.cast(step.reshape(step.slice(flat, 0, used, count), body.shape(input)), body.type(input)));
                used = used + count;
            }
            for (const Wire output : step.inlineGraph(body, arguments))
                parts.push_back(step.reshape(step.cast(output, Type::Float), {product(step.shape(output))}));
            const Wire joined = step.concat(parts, 0);
            return Wires{
                step.reshape(step.pad(joined, 0, 0, Dim(channels * frame) - step.size(joined, 0)), {channels, frame})};
        })[0];
        const Wire output = mergeAxes(builder, builder.moveAxis(results, 0, 1), 1);
        return {std::move(builder).finish({output})};
    }

    std::string bytes;
    ModelProto model;
    fs::path path;
    std::vector<Datum> inputs;
};

} // namespace

TEST_CASE("ONNX's test cases pass offline and while streaming", "[.conformance]") {
    const std::string suite = GENERATE("node", "pytorch-converted", "pytorch-operator", "simple");
    int passed = 0, played = 0, left = 0, unsupported = 0;
    for (const fs::path& folder : std::set<fs::path>(fs::directory_iterator(testData() / suite), {})) {
        const std::string name = folder.filename().string();
        INFO(name);
        Case each(folder);
        if (!each.isSupported())
            ++unsupported;
        else if (std::ranges::any_of(excluded,
                                     [&](const std::string& part) { return name.find(part) != std::string::npos; }))
            ++left;
        else
            CHECK_NOTHROW((played += each.run(), ++passed));
    }
    WARN(suite << ": " << passed << " passed, " << played << " of them computed while playing; " << left
               << " excluded; " << unsupported << " of unsupported operators");
    CHECK(played > passed * 3 / 4);
}

TEST_CASE("the manual lists every operator and every excluded case") {
    const std::string manual = readFile("docs/operators.md");
    for (const auto& [name, lowering] : operators())
        CHECK_THAT(manual, Catch::Contains(" " + name + ",") || Catch::Contains(" " + name + " |"));
    for (const std::string& part : excluded)
        CHECK_THAT(manual, Catch::Contains("`" + part + "`"));
}
