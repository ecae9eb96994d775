#pragma once

#include "formats/Json.h"
#include "formats/Model.h"
#include "offline/Evaluator.h"

#include <catch2/catch.hpp>

#include <fstream>

/// Small captures, and a way to hear them.
namespace tactus::test {

using formats::Json;
using Values = std::vector<double>;

inline std::string fixtureText(const std::string& name) {
    return formats::readModelFiles("Tests/formats/Fixtures/" + name).bytes;
}

inline Json fixture(const std::string& name) {
    return Json::parse(fixtureText(name));
}

inline formats::Model import(const Json& file, double size = 1) {
    return formats::importModel({.name = "model", .bytes = file.dump()}, {size});
}

/// The offline output. `input` holds one channel after another.
inline Values play(const formats::Model& model, const Values& input, const Values& knobs = {}) {
    const graph::Graph& graph = model.network.graph;
    const int64_t channels = graph.shape(graph.inputs[0])[0].value();
    std::vector<graph::Tensor> inputs{{graph::Type::Float, {channels, std::ssize(input) / channels}, input}};
    if (!knobs.empty())
        inputs.push_back({graph::Type::Float, {1, std::ssize(knobs)}, knobs});
    return offline::evaluate(graph, inputs)[0].data;
}

inline auto near(const Values& values) {
    return Catch::Approx(values).margin(1e-6).epsilon(0);
}

/// `file` with the value at a JSON pointer replaced.
inline Json with(Json file, const std::string& pointer, const Json& value) {
    file[Json::json_pointer(pointer)] = value;
    return file;
}

/// Plays a fixture on the input that it holds, and compares with the outputs that PyTorch gave for it.
inline void checkAgainstReference(const std::string& name) {
    INFO(name);
    const Json file = fixture(name);
    REQUIRE(!file.at("reference").empty());
    for (const Json& run : file["reference"])
        CHECK_THAT(play(import(file, run.value("size", 1.0)), run["input"], run.value("knobs", Values{})),
                   near(run["output"]));
}

} // namespace tactus::test
