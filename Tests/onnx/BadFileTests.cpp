#include "onnx/Support.h"

#include "formats/onnx/Onnx.h"

#include <random>

using namespace tactus;
using namespace tactus::test;
using Catch::Contains;

namespace {

using Layer = std::function<std::string(Writer&, const std::string& audio)>;

formats::ModelFiles model(const Layer& layer) {
    Writer net;
    net.output(layer(net, net.input("audio", {1, 1, anyTime})));
    return net.files();
}

formats::ModelFiles filter(const Extents& shape, const Signal& weights) {
    return model([&](Writer& net, const std::string& x) { return net.op("Conv", {x, net.constant(shape, weights)}); });
}

} // namespace

TEST_CASE("a file that is cut short anywhere is refused") {
    formats::ModelFiles files = filter({1, 1, 2}, {1, 2});
    REQUIRE(refusal(files).empty());
    while (!files.bytes.empty()) {
        files.bytes.pop_back();
        CHECK_THAT(refusal(files), Contains(files.bytes.empty() ? "empty" : "truncated"));
    }
}

TEST_CASE("faulty weights are refused by their cause") {
    CHECK_THAT(refusal(filter({1, 1, 3}, {1, 2})), Contains("holds 2 values, not 3"));
    CHECK_THAT(refusal(filter({1, 1, 1}, {1, 2})), Contains("holds 2 values, not 1"));
    CHECK_THAT(refusal(filter({1, 1, 2}, {1, NAN})), Contains("NaN"));
    CHECK_THAT(refusal(filter({1, 1, 2}, {1, INFINITY})), Contains("not all finite"));
    CHECK_THAT(refusal(filter({1, -1, -2}, {1, 2})), Contains("negative"));
    CHECK_THAT(refusal(filter({1LL << 32, 1LL << 32, 1}, {})), Contains("limit"));
    CHECK_THAT(refusal(filter({1, 2, 1}, {1, 2})), Contains("'the Conv'") && Contains("channels"));
}

TEST_CASE("a cycle is refused") {
    Writer net;
    net.output(net.op("Add", {net.input("audio", {1, anyTime}), "sum"}), "sum");
    CHECK_THAT(refusal(net.files()), Contains("'sum'") && Contains("cycle"));
}

TEST_CASE("what would take endless time or memory to load is refused") {
    CHECK_THAT(refusal(model([](Writer& net, const std::string& x) {
                   return net.op("Add", {x, net.op("ConstantOfShape", {net.integers({1e6, 1e6, 1})})});
               })),
               Contains("limit"));
    CHECK_THAT(refusal(model([](Writer& net, const std::string& x) {
                   return net.op("Add", {x, net.op("Range", {net.real(0), net.real(1e12), net.real(1)})});
               })),
               Contains("limit"));
    CHECK_THAT(refusal(model([](Writer& net, const std::string& x) {
                   Writer twice;
                   twice.output(twice.op("local.Twice", {twice.op("local.Twice", {twice.input("x")})}));
                   net.function("Twice", twice);
                   return net.op("local.Twice", {x});
               })),
               Contains("nested deeper"));
    CHECK_THAT(refusal(model([](Writer& net, const std::string& x) {
                   for (int level = 0; level < 40; ++level) {
                       Writer doubling;
                       const std::string inner = level == 0 ? "Identity" : "local.F" + std::to_string(level - 1);
                       doubling.output(doubling.op(inner, {doubling.op(inner, {doubling.input("x")})}));
                       net.function("F" + std::to_string(level), doubling);
                   }
                   return net.op("local.F39", {x});
               })),
               Contains("limit"));
    CHECK_THAT(refusal(model([](Writer& net, const std::string& x) {
                   Writer branch;
                   branch.output(x);
                   for (int level = 0; level < 20; ++level) {
                       Writer outer;
                       outer.output(outer.op("If", {outer.truth()}, {{"then_branch", branch}}));
                       branch = outer;
                   }
                   return net.op("If", {net.truth()}, {{"then_branch", branch}});
               })),
               Contains("nested deeper"));
}

TEST_CASE("external weights are read from their offset, and never past their file") {
    auto gain = [](const std::string& offset, std::optional<std::string> weights) {
        formats::ModelFiles files = model([&](Writer& net, const std::string& x) {
            return net.op("Mul", {x, net.external({1}, "weights.data", offset)});
        });
        if (weights)
            files.externalData["weights.data"] = *weights;
        return files;
    };
    const std::string two("????\0\0\0\x40", 8);
    CHECK(formats::externalDataLocations(gain("4", {}).bytes) == Names{"weights.data"});
    requireSound(gain("4", two), {1, 3}, {2, 6});
    CHECK_THAT(refusal(gain("4", {})), Contains("'weights.data' is missing"));
    CHECK_THAT(refusal(gain("5", two)), Contains("truncated"));
    CHECK_THAT(refusal(gain("18446744073709551615", two)), Contains("truncated"));
    CHECK_THAT(refusal(gain("-4", two)), Contains("no size"));
}

TEST_CASE("names from the file stay plain text") {
    Writer net;
    net.output(net.input("audio", {1, anyTime}));
    net.input("\x1B[2J\xC2\x9B\xFF\xED\xA0\x80Größe", {1});
    net.metadata("author", "a\nb");
    const formats::Model imported = formats::importModel(net.files());
    CHECK(imported.network.knobs.at(0).name == "?[2J??????Größe");
    CHECK(imported.metadata.author == "a?b");
}

TEST_CASE("a file with changed bytes is imported or refused, and nothing else") {
    std::mt19937 random(3);
    int refused = 0, imported = 0;
    for (const auto& entry : std::filesystem::directory_iterator("Tests/onnx/exports")) {
        if (entry.path().extension() != ".onnx")
            continue;
        const formats::ModelFiles clean = formats::readModelFiles(entry.path());
        for (int i = 0; i < 20; ++i) {
            formats::ModelFiles files = clean;
            files.bytes[random() % files.bytes.size()] = static_cast<char>(random());
            ++(refusal(files).empty() ? imported : refused);
        }
    }
    CHECK(refused > 0);
    CHECK(imported > 0);
}
