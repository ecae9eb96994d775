#include "formats/Captures.h"

using namespace tactus;
using namespace tactus::test;
using Catch::Contains;

namespace {

Json nam(const std::string& architecture, const Json& config, const Values& weights = {}) {
    return {{"version", "0.7.0"}, {"architecture", architecture}, {"config", config}, {"weights", weights}};
}

Json linear(const Values& weights, int taps, bool bias = false, int in = 1, int out = 1) {
    return nam("Linear", {{"receptive_field", taps}, {"bias", bias}, {"in_channels", in}, {"out_channels", out}},
               weights);
}

Json sequence(const std::vector<Json>& models) {
    return nam("Sequential", {{"models", models}});
}

Json container() {
    auto gain = [](double bound, double value) { return Json{{"max_value", bound}, {"model", linear({value}, 1)}}; };
    return nam("SlimmableContainer", {{"submodels", {gain(0.25, 1), gain(0.5, 2), gain(1, 3)}}});
}

Values activated(const Json& activation, const Values& input) {
    const Json config{{"channels", 1}, {"dilations", {1}}, {"batchnorm", false}, {"activation", activation}};
    return play(import(nam("ConvNet", config, {0, 1, 0, 1, 0})), input);
}

} // namespace

TEST_CASE("Each .nam architecture plays as PyTorch does, and uses every weight") {
    const std::string name = GENERATE("classic.nam", "extended.nam", "slimmable.nam", "lstm.nam", "convnet.nam");
    checkAgainstReference(name);
    Json file = fixture(name);
    CHECK(import(file).network.start == graph::Start::Settled);
    CHECK(import(file).metadata.slimmable == (name == "slimmable.nam"));
    CHECK_THROWS_WITH(import(with(file, "/weights/-", 0), 0), Contains("too many weights"));
    file["weights"].erase(0);
    CHECK_THROWS_AS(import(file, 0), ModelError);
}

TEST_CASE("Activations have their values") {
    const Values x{-4, -0.5, 0.5, 4};
    CHECK_THAT(activated("ReLU", x), near({0, 0, 0.5, 4}));
    CHECK_THAT(activated("Hardtanh", x), near({-1, -0.5, 0.5, 1}));
    CHECK_THAT(activated("LeakyReLU", x), near({-0.04, -0.005, 0.5, 4}));
    CHECK_THAT(activated({{"type", "PReLU"}, {"negative_slope", 0.5}}, x), near({-2, -0.25, 0.5, 4}));
    CHECK_THAT(activated("LeakyHardTanh", x), near({-1.03, -0.5, 0.5, 1.03}));
    const Json custom{{"type", "LeakyHardtanh"}, {"min_val", 0}, {"max_val", 2}, {"min_slope", 0.5}, {"max_slope", 2}};
    CHECK_THAT(activated(custom, x), near({-2, -0.25, 0.5, 6}));
    CHECK_THAT(activated("Hardswish", x), near({0, -2.5 / 12, 3.5 / 12, 4}));
    CHECK_THAT(activated("Fasttanh", x), near({-0.9995810, -0.4617346, 0.4617346, 0.9995810}));
}

TEST_CASE("A Linear model lists the current sample first, and maps channels") {
    CHECK(play(import(linear({1, 2, 3, 10}, 3, true)), {1, 0, 0, 0}) == Values{11, 12, 13, 10});
    CHECK(play(import(linear({1, 2, 10}, 2, true, 2, 2)), {1, 0, 0, 1}) == Values{11, 12, 10, 11});
    CHECK(play(import(linear({1, 2, 3, 4, 10, 20}, 2, true, 1, 2)), {1, 0}) == Values{11, 12, 23, 24});
    CHECK(play(import(linear({1, 2, 30, 40, 100}, 2, true, 2, 1)), {1, 0, 1, 0}) == Values{131, 142});
    CHECK_THROWS_WITH(import(linear(Values(6), 1, false, 2, 3)), Contains("cannot map 2 channels to 3"));
}

TEST_CASE("An LSTM of no layers passes its input") {
    const Json config{{"num_layers", 0}, {"input_size", 1}, {"hidden_size", 2}};
    CHECK(play(import(nam("LSTM", config)), {1, 2}) == Values{1, 2});
    CHECK(play(import(nam("LSTM", config, {5, 6, 7})), {1, 2}) == Values{1, 2});
}

TEST_CASE("A Sequential model chains its children") {
    const Json split = linear({2, 3}, 1, false, 1, 2), join = linear({1, 0, 0, 1}, 2, false, 2, 1);
    CHECK(play(import(sequence({sequence({split}), join})), {1, 0}) == Values{2, 3});
    CHECK(import(sequence({split, with(join, "/sample_rate", 44100)})).metadata.sampleRate == 44100);
    CHECK_THROWS_WITH(import(sequence({split, split})),
                      Contains("model 1: the model takes 1 channels, but is given 2"));
    CHECK_THROWS_WITH(import(sequence({with(split, "/sample_rate", 48000), with(join, "/sample_rate", 44100)})),
                      Contains("48000 and 44100"));
    Json deep = linear({1}, 1);
    for (int i = 0; i <= limits::nestingDepth; ++i)
        deep = sequence({deep});
    CHECK_THROWS_WITH(import(deep), Contains("nested deeper"));
}

TEST_CASE("A container plays the first submodel whose bound is above the size") {
    for (const auto& [size, gain] : {std::pair{0.0, 1.0}, {0.24, 1}, {0.25, 2}, {0.5, 3}, {1, 3}})
        CHECK(play(import(container(), size), {1}) == Values{gain});
    CHECK(import(container()).metadata.slimmable);
    CHECK_THROWS_WITH(import(with(container(), "/config/submodels/1/max_value", 0.25)), Contains("must ascend"));
    CHECK_THROWS_WITH(import(with(container(), "/config/submodels/0/model/weights/-", 1)),
                      Contains("submodel 0: too many"));
    CHECK_THROWS_WITH(import(container(), NAN), Contains("from 0 to 1"));
}

TEST_CASE("Metadata is read where it makes sense, and never stops a model from loading") {
    const Json about{{"name", "Größe"},     {"modeled_by", nullptr}, {"gear_make", "Acme"},      {"gear_model", "50 W"},
                     {"loudness", "-12.5"}, {"input_level_dbu", 19}, {"output_level_dbu", -1e30}};
    const formats::Metadata metadata = import(with(linear({1}, 1), "/metadata", about)).metadata;
    CHECK(metadata.name == "Größe");
    CHECK(metadata.author.empty());
    CHECK(metadata.gear == "Acme 50 W");
    CHECK(metadata.loudnessDb == -12.5);
    CHECK(metadata.inputLevelDbu == 19);
    CHECK(!metadata.outputLevelDbu);
    for (const Json& odd : {Json(), Json("text"), Json{1, 2}, Json{{"name", 3}, {"loudness", "loud"}}})
        CHECK(!import(with(linear({1}, 1), "/metadata", odd)).metadata.loudnessDb);
}

TEST_CASE("A .nam file's rate may be a number, a string or unknown") {
    for (const Json& rate : {Json(96000), Json(96000.0), Json("96000"), Json("9.6e4")})
        CHECK(import(with(linear({1}, 1), "/sample_rate", rate)).metadata.sampleRate == 96000);
    for (const Json& rate : {Json(), Json(-1)}) {
        const formats::Metadata metadata = import(with(linear({1}, 1), "/sample_rate", rate)).metadata;
        CHECK(metadata.sampleRate == 48000);
        CHECK(!metadata.sampleRateStated);
    }
}

TEST_CASE("A damaged .nam file gets a message that names the cause") {
    const auto [pointer, value, message] = GENERATE(table<std::string, Json, std::string>({
        {"/version", "0.8.0", "versions 0.5 to 0.7"},
        {"/architecture", "CatLSTM", "parametric CatLSTM"},
        {"/architecture", "Odd\x1b[2J", R"("Odd\u001b[2J" is unknown)"},
        {"/sample_rate", 48, "'sample_rate' must be a rate in Hz"},
        {"/sample_rate", "48,000", "'sample_rate' must be a number"},
        {"/weights", nullptr, "'weights' is missing"},
        {"/weights", Json::array({1}), "too few weights"},
        {"/weights/3", nullptr, "a weight is null"},
        {"/weights/3", "NaN", "a weight is \"NaN\""},
        {"/weights/3", 1e39, "not a finite 32-bit number"},
        {"/config/in_channels", 65, "limit of 64 channels"},
        {"/config/layers", Json::array(), "'layers' is empty"},
        {"/config/layers/0/channels", -3, "array 0: 'channels' must be a whole number"},
        {"/config/layers/0/channels", 1e19, "'channels' must be a whole number"},
        {"/config/layers/0/channels", 1000000, "too few weights"},
        {"/config/layers/0/dilations/1", 0, "'dilations' must be"},
        {"/config/layers/0/groups_input", 2, "do not divide into 2 groups"},
        {"/config/layers/0/head_size", 3, "'head_size' must be 2"},
        {"/config/layers/0/kernel_sizes", Json::array({3, 3}), "only one of"},
        {"/config/layers/0/head1x1_post_film", true, "not active"},
        {"/config/layers/1/input_size", 2, "array 1: 'input_size' must be 3"},
        {"/config/layers/1/activation", Json::array({"Tanh"}), "1 entries for 2 layers"},
        {"/config/layers/1/activation", "Wobble", "array 1: layer 0: the activation \"Wobble\" is unknown"},
    }));
    CHECK_THROWS_WITH(import(with(fixture("classic.nam"), pointer, value)), Contains(message));
}
