#include "formats/Capture.h"

#include "offline/Evaluator.h"

#include <algorithm>
#include <limits>

namespace tactus::formats {

using namespace graph;

CaptureBuilder::CaptureBuilder() : Builder(offline::foldingBuilder()) {}

Wire CaptureBuilder::audioInput(int64_t count) {
    if (count > limits::audioChannels)
        throw ModelError("the model takes more than the limit of " + std::to_string(limits::audioChannels) +
                         " channels");
    return insertAxis(input(Type::Float, {count, Dim::streamLength()}), 0);
}

Wire CaptureBuilder::knobInput(int64_t count) {
    if (count > limits::knobs)
        throw ModelError("the model has more than the limit of " + std::to_string(limits::knobs) + " knobs");
    for (int64_t i = 0; i < count; ++i)
        knobs.push_back({.id = "knobs." + std::to_string(i), .name = "Knob " + std::to_string(i + 1)});
    return input(Type::Float, {1, count});
}

Network CaptureBuilder::finishNetwork(Wire output) && {
    if (channels(output) > limits::audioChannels)
        throw ModelError("the model gives more than the limit of " + std::to_string(limits::audioChannels) +
                         " channels");
    Network network{.knobs = std::move(knobs), .start = Start::Settled};
    output = removeAxis(output, 0);
    network.graph = std::move(*this).finish({output});
    return network;
}

Wire CaptureBuilder::filled(int64_t count, double value) {
    return broadcast(scalar(value), {count});
}

Wire CaptureBuilder::filter(Wire x, const Filter& filter, int64_t dilation) {
    const Wire padded = pad(x, 2, (size(filter.weights, 2) - 1) * dilation, 0);
    const Wire y = conv(padded, filter.weights, {.dilations = {dilation}, .groups = filter.groups});
    return filter.bias ? add(y, perChannel(*filter.bias)) : y;
}

Wire CaptureBuilder::batchNorm(Wire x, const BatchNorm& norm) {
    const Wire gain = div(norm.scale, unary(Function::Sqrt, add(norm.variance, norm.epsilon)));
    if (!std::ranges::all_of(constantOf(gain)->data, [](double value) { return std::isfinite(value); }))
        throw ModelError("a batch norm's variance is not above zero");
    const Wire product = mul(x, perChannel(gain));
    return add(product, perChannel(sub(norm.shift, mul(gain, norm.mean))));
}

Wire CaptureBuilder::recur(Wire x, const RecurrentLayer& layer, std::optional<Wire> knobValues) {
    const int64_t units = size(layer.hiddenWeights, 1).value(), inputs = channels(x);
    const Wire zero = scalar(0);
    Wire hiddenBias = layer.hiddenBias, last = layer.initialCell.value_or(zero);
    if (layer.cell == Cell::Gru) {
        // The candidate's hidden bias lies inside the reset gate, so it cannot join the input's.
        last = slice(hiddenBias, 0, 2 * units, units);
        hiddenBias = pad(slice(hiddenBias, 0, 0, 2 * units), 0, 0, units);
    }
    const Wire projection = transpose(layer.inputWeights, {1, 0});
    const Wire steps = transpose(x, {2, 0, 1});
    Wire gates = matMul(steps, knobValues ? slice(projection, 0, 0, inputs) : projection);
    gates = add(gates, add(layer.inputBias, hiddenBias));
    if (knobValues)
        gates = add(gates, matMul(*knobValues, slice(projection, 0, inputs, size(projection, 0) - inputs)));
    const Wire y =
        recurrent({layer.cell, false}, {gates, layer.hiddenWeights, layer.initialHidden.value_or(zero), last})[0];
    return transpose(y, {1, 2, 0});
}

double toWeight(const Json& value) {
    const auto number = asNumber(value);
    if (!number || std::abs(*number) > std::numeric_limits<float>::max())
        throw ModelError("a weight is " + quote(value) + ", which is not a finite 32-bit number");
    return static_cast<float>(*number);
}

int64_t sizeAt(const Json& object, const std::string& key, std::optional<int64_t> fallback) {
    return fallback && !findMember(object, key) ? *fallback
                                                : toInteger(member(object, key), key, 1, limits::latencySamples);
}

bool flagAt(const Json& object, const std::string& key, std::optional<bool> fallback) {
    return fallback && !findMember(object, key) ? *fallback : toBool(member(object, key), key);
}

double numberAt(const Json& object, const std::string& key, double fallback) {
    return findMember(object, key) ? toNumber(member(object, key), key) : fallback;
}

std::string labelAt(const Json& object, const std::string& key) {
    const Json* label = findMember(object, key);
    return label && label->is_string() ? label->get<std::string>() : "";
}

void noteSampleRate(const Json& object, const std::string& key, Metadata& metadata) {
    constexpr double unknown = -1, lowest = 1000, highest = 768'000;
    const Json* stated = findMember(object, key);
    if (!stated || (stated->is_string() && labelAt(object, key).empty()) || toNumber(*stated, key) == unknown)
        return;
    const double rate = toNumber(*stated, key);
    if (rate < lowest || rate > highest)
        refuseValue(*stated, key, "a rate in Hz, from 1000 to 768000");
    if (metadata.sampleRateStated && metadata.sampleRate != rate)
        throw ModelError("the file states two sample rates, " + std::to_string(std::lround(*metadata.sampleRate)) +
                         " and " + std::to_string(std::lround(rate)) + " Hz");
    metadata.sampleRate = rate;
    metadata.sampleRateStated = true;
}

} // namespace tactus::formats
