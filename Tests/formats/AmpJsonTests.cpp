#include "formats/Captures.h"

using namespace tactus;
using namespace tactus::test;
using Catch::Contains;

TEST_CASE("Amp JSON plays as PyTorch does") {
    checkAgainstReference(GENERATE("recurrent.aidax", "feedforward.json", "guitarml-lstm.json", "guitarml-gru.json"));
}

TEST_CASE("Inputs after the first are knobs") {
    const formats::Model model = import(fixture(GENERATE("recurrent.aidax", "guitarml-lstm.json")));
    REQUIRE(model.network.knobs.size() == 2);
    CHECK(model.network.knobs[1].id == "knobs.1");
    CHECK(model.network.start == graph::Start::Settled);
    CHECK(model.metadata.architecture == "LSTM");
}

TEST_CASE("The rate of amp JSON is found wherever it is stated") {
    const Json file = fixture("recurrent.aidax");
    const Json rate = GENERATE(Json(96000), Json(96000.0), Json("96000"));
    const formats::Metadata stated = import(with(file, GENERATE("/samplerate", "/metadata/samplerate"), rate)).metadata;
    CHECK(stated.sampleRate == 96000);
    CHECK(stated.sampleRateStated);
    CHECK(import(file).metadata.sampleRate == 48000);
    CHECK(import(fixture("guitarml-gru.json")).metadata.sampleRate == 44100);
}

TEST_CASE("Damaged amp JSON gets a message that names the cause") {
    const auto [name, pointer, value, message] = GENERATE(table<std::string, std::string, Json, std::string>({
        {"recurrent.aidax", "/layers/0/shape/2", 4,
         "layer 0: the weights in tensor 0 must have the shape [3, 16], but have [3, 8]"},
        {"recurrent.aidax", "/layers/1/weights/1/2/-", 0, "rows differ in length"},
        {"recurrent.aidax", "/layers/2/weights/-", Json::array({1}), "layer 2: too many weights"},
        {"recurrent.aidax", "/layers/2/weights", Json::array(), "layer 2: too few weights"},
        {"recurrent.aidax", "/layers/2/type", "unknown", "the layer type \"unknown\""},
        {"recurrent.aidax", "/layers/2/activation", "gelu", "the activation \"gelu\""},
        {"recurrent.aidax", "/in_shape/2", 1000, "limit of 256 knobs"},
        {"recurrent.aidax", "/out_gain", 1000, "'out_gain' must be a gain"},
        {"feedforward.json", "/layers/2/weights/3/0", -1, "variance"},
        {"guitarml-gru.json", "/model_data/num_layers", 1, "no use for \"rec.bias_hh_l1\""},
        {"guitarml-gru.json", "/model_data/num_layers", 3, "'rec.weight_ih_l2' is missing"},
        {"guitarml-gru.json", "/model_data/hidden_size", 1000000, "must have the shape [3000000, 1]"},
        {"guitarml-gru.json", "/model_data/unit_type", "RNN", "LSTM or GRU"},
        {"guitarml-gru.json", "/state_dict/lin.bias/0", nullptr, "a weight is null"},
    }));
    CHECK_THROWS_WITH(import(with(fixture(name), pointer, value)), Contains(message));
}
