// The file's envelope, the architectures that hold other models, and the small ones.
#include "formats/nam/Nam.h"

#include "formats/nam/Parts.h"
#include "graph/Composites.h"

#include <algorithm>

namespace tactus::formats {
namespace {

using namespace nam;

const std::string& architectureOf(const Json& model) {
    return toText(member(model, "architecture"), "architecture");
}

const Json& childrenAt(const Json& config, const std::string& key) {
    const Json& children = toList(member(config, key), key);
    if (children.empty())
        throw ModelError("'" + key + "' is empty");
    return children;
}

int64_t inputChannels(const Json& model) {
    const Json& config = member(model, "config");
    if (architectureOf(model) == "Sequential")
        return inputChannels(childrenAt(config, "models")[0]);
    if (architectureOf(model) == "SlimmableContainer")
        return inputChannels(member(childrenAt(config, "submodels")[0], "model"));
    return sizeAt(config, "in_channels", 1);
}

void requireKnownVersion(const Json& model) {
    const std::string& version = toText(member(model, "version"), "version");
    if (!version.starts_with("0.5.") && !version.starts_with("0.6.") && !version.starts_with("0.7."))
        throw ModelError("the file's version is " + quote(version) + ", and Tactus reads .nam versions 0.5 to 0.7");
}

Wire lowerLstm(CaptureBuilder& b, Wire x, const Json& config, Weights& weights) {
    const int64_t layers = toInteger(member(config, "num_layers"), "num_layers", 0, limits::nodes);
    const int64_t outputs = sizeAt(config, "out_channels", 1);
    if (layers == 0) {
        if (weights.anyLeft()) // a head, which the format leaves unused
            weights.take({outputs, toInteger(member(config, "hidden_size"), "hidden_size", 0, limits::nodes) + 1});
        return b.pad(x, 1, 0, outputs - b.channels(x));
    }
    if (sizeAt(config, "input_size") != b.channels(x))
        refuseValue(member(config, "input_size"), "input_size", "the number of audio channels");
    const int64_t units = sizeAt(config, "hidden_size");
    for (int64_t i = 0; i < layers; ++i)
        x = b.within("layer " + std::to_string(i), "LSTM", [&] {
            const int64_t inputs = b.channels(x);
            const Wire both = weights.take({4 * units, inputs + units});
            return b.recur(x, {.cell = graph::Cell::Lstm,
                               .inputWeights = b.slice(both, 1, 0, inputs),
                               .hiddenWeights = b.slice(both, 1, inputs, units),
                               .inputBias = weights.take({4 * units}),
                               .hiddenBias = b.filled(4 * units, 0),
                               .initialHidden = weights.take({units}),
                               .initialCell = weights.take({units})});
        });
    return b.within("head", "LSTM", [&] { return b.filter(x, weights.takeFilter(units, outputs, 1, true)); });
}

Wire lowerConvNet(CaptureBuilder& b, Wire x, const Json& config, Weights& weights) {
    const int64_t channels = sizeAt(config, "channels"), groups = sizeAt(config, "groups", 1);
    const int64_t outputs = sizeAt(config, "out_channels", 1);
    const bool normalised = flagAt(config, "batchnorm");
    const graph::Extents dilations = sizesAt(config, "dilations");
    for (size_t i = 0; i < dilations.size(); ++i)
        x = b.within("block " + std::to_string(i), "ConvNet", [&] {
            Wire y = b.filter(x, weights.takeFilter(b.channels(x), channels, 2, !normalised, groups), dilations[i]);
            auto next = [&] { return weights.take({channels}); };
            if (normalised)
                y = b.batchNorm(y, {next(), next(), next(), next(), weights.take({})});
            return activate(b, y, member(config, "activation"), channels);
        });
    return b.within("head", "ConvNet", [&] { return b.filter(x, weights.takeFilter(channels, outputs, 1, true)); });
}

/// Equal numbers of channels share one response. One to many and many to one have one for each.
Wire lowerLinear(CaptureBuilder& b, Wire x, const Json& config, Weights& weights) {
    const int64_t in = b.channels(x), out = sizeAt(config, "out_channels", 1), taps = sizeAt(config, "receptive_field");
    const bool shared = in == out;
    if (!shared && in > 1 && out > 1)
        throw ModelError("a Linear model cannot map " + std::to_string(in) + " channels to " + std::to_string(out));
    return b.within("response", "Linear", [&] {
        Filter filter = weights.takeFilter(shared ? 1 : in, shared ? 1 : out, taps, flagAt(config, "bias"));
        filter.weights = graph::reversed(b, filter.weights, 2);
        if (shared) {
            filter.weights = b.broadcast(filter.weights, {out, 1, taps});
            filter.groups = out;
        }
        return b.filter(x, filter);
    });
}

struct Importer {
    Wire lower(const Json& model, Wire x, double size, int depth) {
        if (depth > limits::nestingDepth)
            throw ModelError("models are nested deeper than the limit of " + std::to_string(limits::nestingDepth));
        const std::string& architecture = architectureOf(model);
        if (architecture == "CatLSTM" || architecture == "CatWaveNet")
            throw ModelError("this is a parametric " + architecture + " model, a kind that NAM dropped in 2023");
        requireKnownVersion(model);
        noteSampleRate(model, "sample_rate", metadata);
        if (inputChannels(model) != b.channels(x))
            throw ModelError("the model takes " + std::to_string(inputChannels(model)) + " channels, but is given " +
                             std::to_string(b.channels(x)));

        static const Json none = Json::array();
        const Json& config = member(model, "config");
        const bool holdsModels = architecture == "Sequential" || architecture == "SlimmableContainer";
        Weights weights(b, holdsModels && !findMember(model, "weights") ? none : member(model, "weights"));
        if (architecture == "WaveNet")
            x = lowerConditioned(config, weights, x, size, depth);
        else if (architecture == "LSTM")
            x = lowerLstm(b, x, config, weights);
        else if (architecture == "ConvNet")
            x = lowerConvNet(b, x, config, weights);
        else if (architecture == "Linear")
            x = lowerLinear(b, x, config, weights);
        else if (architecture == "Sequential")
            x = lowerSequence(childrenAt(config, "models"), x, size, depth);
        else if (architecture == "SlimmableContainer")
            x = lowerChoice(childrenAt(config, "submodels"), x, size, depth);
        else
            throw ModelError("the architecture " + quote(architecture) + " is unknown");
        weights.requireAllUsed();
        return x;
    }

    Wire lowerConditioned(const Json& config, Weights& weights, Wire x, double size, int depth) {
        Wire condition = x;
        if (const Json* model = findMember(config, "condition_dsp"))
            condition = b.within("condition_dsp", "WaveNet", [&] { return lowerAtFullSize(*model, x, depth + 1); });
        metadata.slimmable |= isSlimmableWaveNet(config);
        return lowerWaveNet(b, x, condition, config, weights, size);
    }

    Wire lowerAtFullSize(const Json& model, Wire x, int depth) {
        const bool slimmable = metadata.slimmable;
        x = lower(model, x, 1, depth);
        metadata.slimmable = slimmable;
        return x;
    }

    Wire lowerSequence(const Json& models, Wire x, double size, int depth) {
        for (size_t i = 0; i < models.size(); ++i)
            x = b.within("model " + std::to_string(i), "Sequential",
                         [&] { return lower(models[i], x, size, depth + 1); });
        return x;
    }

    /// Every submodel is read, so that a file which loads at one size loads at all of them.
    Wire lowerChoice(const Json& submodels, Wire x, double size, int depth) {
        std::vector<double> bounds;
        std::vector<Wire> outputs;
        for (const Json& submodel : submodels)
            outputs.push_back(b.within("submodel " + std::to_string(outputs.size()), "SlimmableContainer", [&] {
                bounds.push_back(toNumber(member(submodel, "max_value"), "max_value"));
                return lowerAtFullSize(member(submodel, "model"), x, depth + 1);
            }));
        if (std::ranges::adjacent_find(bounds, std::greater_equal<>()) != bounds.end() || bounds.back() < 1)
            throw ModelError("the submodels' 'max_value' must ascend to 1 or more");
        if (std::ranges::any_of(outputs, [&](Wire wire) { return b.channels(wire) != b.channels(outputs[0]); }))
            throw ModelError("the submodels give different numbers of channels");
        metadata.slimmable = true;
        return outputs[std::upper_bound(bounds.begin(), bounds.end() - 1, size) - bounds.begin()];
    }

    CaptureBuilder b;
    Metadata metadata{.format = "NAM", .sampleRate = 48000, .ampCapture = true};
};

/// A level that no recording could have counts as missing, since it would set the output's gain.
std::optional<double> levelAt(const Json& object, const std::string& key) {
    constexpr double plausibleDb = 100;
    const auto level = findMember(object, key) ? asNumber(member(object, key)) : std::nullopt;
    return level && std::abs(*level) <= plausibleDb ? level : std::nullopt;
}

void describe(const Json& about, Metadata& metadata) {
    metadata.name = labelAt(about, "name");
    metadata.author = labelAt(about, "modeled_by");
    const std::string make = labelAt(about, "gear_make"), model = labelAt(about, "gear_model");
    metadata.gear = model.empty() ? make : model.starts_with(make) ? model : make + " " + model;
    metadata.loudnessDb = levelAt(about, "loudness");
    metadata.inputLevelDbu = levelAt(about, "input_level_dbu");
    metadata.outputLevelDbu = levelAt(about, "output_level_dbu");
}

} // namespace

Model importNam(const Json& file, const ImportOptions& options) {
    if (!(options.size >= 0 && options.size <= 1))
        throw ModelError("the size must be from 0 to 1");
    Importer importer;
    importer.metadata.architecture = architectureOf(file);
    if (const Json* about = findMember(file, "metadata"))
        describe(*about, importer.metadata);
    const Wire output = importer.lower(file, importer.b.audioInput(inputChannels(file)), options.size, 0);
    return {std::move(importer.b).finishNetwork(output), std::move(importer.metadata)};
}

} // namespace tactus::formats
