#include "formats/ampjson/AmpJson.h"

namespace tactus::formats {
namespace {

using graph::Wire;
using enum graph::Function;

/// The number of values for each sample in a Keras shape: [batch, time, channels], or [batch, time, features, filters].
int64_t widthAt(const Json& object, const std::string& key) {
    const Json& shape = toList(member(object, key), key);
    if (shape.empty())
        throw ModelError("'" + key + "' is empty");
    auto size = [&](const Json& value) { return toInteger(value, key, 1, limits::latencySamples); };
    return size(shape.back()) * (shape.size() == 4 ? size(shape[2]) : 1);
}

/// Keras writes the settings of a convolution as lists of one.
int64_t settingAt(const Json& layer, const std::string& key, std::optional<int64_t> fallback = {}) {
    const Json* value = findMember(layer, key);
    return value && value->is_array() && value->size() == 1 ? toInteger(value->front(), key, 1, limits::latencySamples)
                                                            : sizeAt(layer, key, fallback);
}

double gainAt(const Json& file, const std::string& key) {
    constexpr double plausibleDb = 120;
    const double decibels = numberAt(file, key, 0);
    if (std::abs(decibels) > plausibleDb)
        refuseValue(member(file, key), key, "a gain from -120 to 120 dB");
    return std::pow(10, decibels / 20);
}

class Layer {
public:
    Layer(CaptureBuilder& builder, const Json& settings)
        : b(builder), config(settings), width(widthAt(config, "shape")),
          tensorCount(findMember(config, "weights") ? toList(member(config, "weights"), "weights").size() : 0) {}

    Wire lower(const std::string& type, Wire x, std::optional<Wire> knobs) {
        // Keras names a recurrent layer's own tanh as its activation, so that is not applied again.
        if (type == "lstm" || type == "gru")
            x = recur(type == "lstm" ? graph::Cell::Lstm : graph::Cell::Gru, x, knobs);
        else
            x = activate(transform(type, knobs ? withKnobChannels(x, *knobs) : x));
        if (used < tensorCount)
            throw ModelError("too many weights: it has " + std::to_string(tensorCount) + " tensors, and uses " +
                             std::to_string(used));
        if (b.channels(x) != width)
            throw ModelError("its 'shape' says " + std::to_string(width) + " outputs, but it gives " +
                             std::to_string(b.channels(x)));
        return x;
    }

private:
    Wire take(const graph::Extents& shape) {
        if (used == tensorCount)
            throw ModelError("too few weights: it has only " + std::to_string(tensorCount) + " tensors");
        const size_t index = used++;
        return nestedTensor(b, member(config, "weights")[index], shape, "tensor " + std::to_string(index));
    }

    std::optional<Wire> takeIfAny(const graph::Extents& shape) {
        return used < tensorCount ? std::optional(take(shape)) : std::nullopt;
    }

    bool sharesOneSlope() const {
        const Json::json_pointer slopes("/weights/0/0");
        return config.contains(slopes) && config[slopes].size() == 1;
    }

    Wire withKnobChannels(Wire x, Wire knobs) {
        return b.concat({x, b.broadcast(b.insertAxis(knobs, 2), {1, b.channels(knobs), b.size(x, 2)})}, 1);
    }

    Wire transform(const std::string& type, Wire x) {
        if (type == "dense" || type == "time-distributed-dense") {
            const Wire weights = b.insertAxis(b.transpose(take({b.channels(x), width}), {1, 0}), 2);
            return b.filter(x, {weights, takeIfAny({width})});
        }
        if (type == "conv1d") {
            const int64_t groups = settingAt(config, "groups", 1);
            const Wire weights = take({settingAt(config, "kernel_size"), b.channels(x) / groups, width});
            const Filter filter{b.transpose(weights, {2, 1, 0}), takeIfAny({width}), groups};
            return b.filter(x, filter, settingAt(config, "dilation", 1));
        }
        if (type == "conv2d")
            return convolveFeatures(x);
        if (type == "batchnorm" || type == "batchnorm2d")
            return normalise(x, type == "batchnorm" ? b.channels(x) : settingAt(config, "num_filters_in"));
        if (type == "prelu")
            return b.elementwise(PRelu, {x, b.insertAxis(take({1, sharesOneSlope() ? 1 : b.channels(x)}), 2)});
        if (type == "activation")
            return x;
        throw ModelError("the layer type " + quote(type) + " is unknown");
    }

    /// Causal along time. Each sample's channels are [features, filters].
    Wire convolveFeatures(Wire x) {
        const int64_t features = settingAt(config, "num_features_in"), stride = settingAt(config, "strides");
        const int64_t in = settingAt(config, "num_filters_in"), out = settingAt(config, "num_filters_out");
        const int64_t taps = settingAt(config, "kernel_size_time"), span = settingAt(config, "kernel_size_feature");
        const int64_t dilation = settingAt(config, "dilation");
        const graph::Dim length = b.size(x, 2);
        x = b.transpose(b.reshape(x, {1, features, in, length}), {0, 2, 1, 3});
        if (member(config, "padding") != "valid") {
            const int64_t total = std::max<int64_t>(0, (features - 1) / stride * stride + span - features);
            x = b.pad(x, 2, total / 2, total - total / 2);
        }
        const Wire weights = b.transpose(take({taps, span, in, out}), {3, 2, 1, 0});
        x = b.conv(b.pad(x, 3, (taps - 1) * dilation, 0), weights, {{stride, 1}, {1, dilation}});
        if (const auto bias = takeIfAny({out}))
            x = b.add(x, b.reshape(*bias, {1, out, 1, 1}));
        return b.reshape(b.transpose(x, {0, 2, 1, 3}), {1, width, length});
    }

    /// The statistics of the `filters` repeat over the channels.
    Wire normalise(Wire x, int64_t filters) {
        const int64_t channels = b.channels(x);
        auto next = [&] { return b.reshape(b.broadcast(take({filters}), {channels / filters, filters}), {channels}); };
        const bool affine = tensorCount > 2;
        const Wire scale = affine ? next() : b.scalar(1), shift = affine ? next() : b.scalar(0);
        return b.batchNorm(x, {next(), next(), scale, shift, b.scalar(toWeight(member(config, "epsilon")))});
    }

    Wire recur(graph::Cell cell, Wire x, std::optional<Wire> knobs) {
        const bool lstm = cell == graph::Cell::Lstm;
        const int64_t gates = width * (lstm ? 4 : 3), inputs = b.channels(x) + (knobs ? b.channels(*knobs) : 0);
        RecurrentLayer layer{cell, b.transpose(take({inputs, gates}), {1, 0}),
                             b.transpose(take({width, gates}), {1, 0})};
        layer.inputBias = layer.hiddenBias = b.filled(gates, 0);
        if (lstm)
            layer.inputBias = takeIfAny({gates}).value_or(layer.inputBias);
        else if (const auto both = takeIfAny({2, gates})) {
            layer.inputBias = b.removeAxis(b.slice(*both, 0, 0, 1), 0);
            layer.hiddenBias = b.removeAxis(b.slice(*both, 0, 1, 1), 0);
        }
        return b.recur(x, layer, knobs);
    }

    Wire activate(Wire x) {
        const Json* given = findMember(config, "activation");
        const std::string name = given ? toText(*given, "activation") : "";
        if (name.empty() || name == "linear")
            return x;
        if (name == "tanh" || name == "sigmoid")
            return b.unary(name == "tanh" ? Tanh : Sigmoid, x);
        if (name == "relu")
            return b.binary(Max, x, 0);
        if (name == "elu") {
            const Wire positive = b.binary(Max, x, 0);
            return b.add(positive, b.binary(Sub, b.unary(Exp, b.binary(Min, x, 0)), 1));
        }
        if (name == "softmax") {
            const Wire raised = b.unary(Exp, b.sub(x, b.reduce(x, graph::Reduction::Max, {1})));
            return b.div(raised, b.reduce(raised, graph::Reduction::Sum, {1}));
        }
        throw ModelError("the activation " + quote(name) + " is unknown");
    }

    CaptureBuilder& b;
    const Json& config;
    int64_t width;
    size_t tensorCount, used = 0;
};

} // namespace

Model importLayerList(const Json& file) {
    const Json& layers = toList(member(file, "layers"), "layers");
    if (layers.empty())
        throw ModelError("'layers' is empty");
    Metadata metadata = describeAmpJson(file, "AIDA-X", 48000);

    CaptureBuilder b;
    const Wire audio = b.audioInput(1);
    const int64_t knobCount = widthAt(file, "in_shape") - 1;
    const auto knobs = knobCount > 0 ? std::optional(b.knobInput(knobCount)) : std::nullopt;
    const Wire input = b.within("in_gain", "gain", [&] { return b.scaled(audio, gainAt(file, "in_gain")); });
    Wire x = input;
    for (size_t i = 0; i < layers.size(); ++i) {
        x = b.within("layer " + std::to_string(i), labelAt(layers[i], "type"), [&] {
            return Layer(b, layers[i])
                .lower(toText(member(layers[i], "type"), "type"), x, i == 0 ? knobs : std::nullopt);
        });
        if (const std::string type = labelAt(layers[i], "type");
            metadata.architecture.empty() && (type == "lstm" || type == "gru"))
            metadata.architecture = type == "lstm" ? "LSTM" : "GRU";
    }
    if (metadata.architecture.empty())
        metadata.architecture = "ConvNet";
    if (b.channels(x) != 1)
        throw ModelError("the last layer gives " + std::to_string(b.channels(x)) +
                         " values for each sample, where audio has 1");
    b.setOrigin({"output", "gain"});
    x = b.scaled(flagAt(file, "in_skip", false) ? b.add(x, input) : x, gainAt(file, "out_gain"));
    return {std::move(b).finishNetwork(x), std::move(metadata)};
}

} // namespace tactus::formats
