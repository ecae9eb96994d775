// Networks as PyTorch's two exporters write them. exports/make_exports.py makes the files.
#include "onnx/Support.h"

using namespace tactus;
using namespace tactus::test;
namespace fs = std::filesystem;

namespace {

/// A tensor that the script stored in the model, beside its weights.
Signal stored(const formats::ModelFiles& files, std::string_view name) {
    const formats::onnx::ModelProto model = formats::onnx::parseModel(files.bytes);
    const auto found = std::ranges::find(model.graph.initializers, name, &formats::onnx::TensorProto::name);
    REQUIRE(found != model.graph.initializers.end());
    return formats::onnx::decode(*found, files.externalData).data;
}

} // namespace

TEST_CASE("exports sound as their PyTorch modules do, at another length than they were exported for") {
    const fs::path path =
        GENERATE(filter([](const fs::path& each) { return each.extension() == ".onnx"; },
                        from_range(std::set<fs::path>(fs::directory_iterator("Tests/onnx/exports"), {}))));
    INFO(path);
    const formats::ModelFiles files = formats::readModelFiles(path);
    const int64_t latencySamples = requireSound(files, stored(files, "test_input"), stored(files, "test_output"));
    CHECK(latencySamples == static_cast<int64_t>(stored(files, "test_latency").at(0)));
}

TEST_CASE("interpolation weights that an exporter computes from the position do not count samples") {
    // Such a count would leave float32's exact range after a few minutes.
    const graph::Graph graph =
        formats::importModel(formats::readModelFiles("Tests/onnx/exports/interpolation-dynamo.onnx")).network.graph;
    CHECK(std::ranges::none_of(graph.nodes,
                               [](const graph::Node& node) { return std::holds_alternative<graph::Scan>(node.op); }));
}
