#include "formats/ampjson/AmpJson.h"

#include <set>

namespace tactus::formats {
namespace {

using graph::Wire;

class StateDict {
public:
    StateDict(CaptureBuilder& builder, const Json& tensors) : b(builder), dictionary(tensors) {}

    Wire take(const std::string& name, const graph::Extents& shape) {
        used.insert(name);
        return nestedTensor(b, member(dictionary, name), shape, "'" + name + "'");
    }

    Wire takeRecurrent(const std::string& name, graph::Cell cell, int64_t units, graph::Extents shape) {
        shape.insert(shape.begin(), units * (cell == graph::Cell::Lstm ? 4 : 3));
        const Wire rows = take(name, shape);
        if (cell == graph::Cell::Lstm)
            return rows;
        // PyTorch puts a GRU's reset gate before its update gate.
        auto gate = [&](int64_t index) { return b.slice(rows, 0, index * units, units); };
        return b.concat({gate(1), gate(0), gate(2)}, 0);
    }

    void requireAllUsed() const {
        for (const auto& entry : dictionary.items())
            if (!used.contains(entry.key()))
                throw ModelError("too many weights: the model that 'model_data' describes has no use for " +
                                 quote(entry.key()));
    }

private:
    CaptureBuilder& b;
    const Json& dictionary;
    std::set<std::string> used;
};

} // namespace

Model importStateDict(const Json& file) {
    const Json &config = member(file, "model_data"), &tensors = member(file, "state_dict");
    const Json& type = member(config, "unit_type");
    if (type != "LSTM" && type != "GRU")
        refuseValue(type, "unit_type", "LSTM or GRU");
    if (sizeAt(config, "output_size", 1) != 1)
        refuseValue(member(config, "output_size"), "output_size", "1");
    const graph::Cell cell = type == "LSTM" ? graph::Cell::Lstm : graph::Cell::Gru;
    const int64_t units = sizeAt(config, "hidden_size"), inputs = sizeAt(config, "input_size", 1);
    Metadata metadata = describeAmpJson(file, "GuitarML", 44100);
    metadata.architecture = type.get<std::string>();

    CaptureBuilder b;
    StateDict weights(b, tensors);
    const Wire audio = b.audioInput(1);
    const auto knobs = inputs > 1 ? std::optional(b.knobInput(inputs - 1)) : std::nullopt;
    const bool biased = flagAt(config, "bias_fl", true);
    Wire x = audio;
    for (int64_t i = 0; i < sizeAt(config, "num_layers", 1); ++i)
        x = b.within("layer " + std::to_string(i), metadata.architecture, [&] {
            auto name = [&](const std::string& part) { return "rec." + part + "_l" + std::to_string(i); };
            auto take = [&](const std::string& part, const graph::Extents& row) {
                return weights.takeRecurrent(name(part), cell, units, row);
            };
            RecurrentLayer layer{cell, take("weight_ih", {i == 0 ? inputs : units}), take("weight_hh", {units})};
            layer.inputBias = layer.hiddenBias = b.filled(b.size(layer.hiddenWeights, 0).value(), 0);
            if (biased || findMember(tensors, name("bias_ih"))) {
                layer.inputBias = take("bias_ih", {});
                layer.hiddenBias = take("bias_hh", {});
            }
            return b.recur(x, layer, i == 0 ? knobs : std::nullopt);
        });

    b.setOrigin({"lin", "dense"});
    Filter head{b.insertAxis(weights.take("lin.weight", {1, units}), 2)};
    if (biased || findMember(tensors, "lin.bias"))
        head.bias = weights.take("lin.bias", {1});
    weights.requireAllUsed();
    x = b.filter(x, head);
    if (flagAt(config, "skip", true))
        x = b.add(x, audio);
    return {std::move(b).finishNetwork(x), std::move(metadata)};
}

} // namespace tactus::formats
