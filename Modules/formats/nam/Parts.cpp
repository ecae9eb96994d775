#include "formats/nam/Parts.h"

#include <algorithm>

namespace tactus::formats::nam {

using enum graph::Function;

namespace {

Wire clamped(CaptureBuilder& b, Wire x, double low, double high) {
    return b.binary(Min, b.binary(Max, x, low), high);
}

/// The rational function that the format calls Fasttanh. It is not tanh, and models are trained on it.
Wire fastTanh(CaptureBuilder& b, Wire x) {
    const Wire size = b.unary(Abs, x), square = b.mul(x, x);
    auto line = [&](double offset, double slope) { return b.binary(Add, b.scaled(size, slope), offset); };
    const Wire even = line(2.45550750702956, 2.45550750702956);
    const Wire above = b.mul(x, b.add(even, b.mul(square, line(0.893229853513558, 0.821226666969744))));
    constexpr double base = 2.44506634652299;
    const Wire growth = b.mul(size, line(1, 0.814642734961073));
    return b.div(above, b.binary(Add, b.mul(b.binary(Add, square, base), growth), base));
}

Wire leakyHardTanh(CaptureBuilder& b, Wire x, const Json& settings) {
    const double low = numberAt(settings, "min_val", -1), high = numberAt(settings, "max_val", 1);
    if (low > high)
        throw ModelError("'min_val' is above 'max_val'");
    const Wire below = b.scaled(b.binary(Min, b.binary(Sub, x, low), 0), numberAt(settings, "min_slope", 0.01));
    const Wire above = b.scaled(b.binary(Max, b.binary(Sub, x, high), 0), numberAt(settings, "max_slope", 0.01));
    return b.add(b.add(clamped(b, x, low, high), below), above);
}

Wire leakyRelu(CaptureBuilder& b, Wire x, const Json& settings, int64_t fullChannels) {
    const Json* slopes = findMember(settings, "negative_slopes");
    if (!slopes || findMember(settings, "negative_slope"))
        return b.binary(PRelu, x, numberAt(settings, "negative_slope", 0.01));
    const int64_t count = std::ssize(toList(*slopes, "negative_slopes"));
    if (count != 1 && count != fullChannels)
        throw ModelError("'negative_slopes' has " + std::to_string(count) + " values for " +
                         std::to_string(fullChannels) + " channels");
    return b.elementwise(PRelu, {x, b.perChannel(Weights(b, *slopes).take({std::min(count, b.channels(x))}))});
}

} // namespace

Wire Weights::take(const graph::Extents& shape) {
    const int64_t count = graph::elementCount(shape);
    if (count > std::ssize(list) - used)
        throw ModelError("too few weights: the file has " + std::to_string(list.size()) +
                         ", and its config needs at least " + std::to_string(used + count));
    graph::Tensor tensor{graph::Type::Float, shape, std::vector<double>(static_cast<size_t>(count))};
    for (double& value : tensor.data)
        value = toWeight(list[used++]);
    return builder.constant(std::move(tensor));
}

Filter Weights::takeFilter(int64_t in, int64_t out, int64_t taps, bool biased, int64_t groups) {
    if (in % groups != 0 || out % groups != 0)
        throw ModelError(std::to_string(in) + " inputs and " + std::to_string(out) + " outputs do not divide into " +
                         std::to_string(groups) + " groups");
    const Wire weights = take({out, in / groups, taps});
    return {weights, biased ? std::optional(take({out})) : std::nullopt, groups};
}

void Weights::requireAllUsed() const {
    if (anyLeft())
        throw ModelError("too many weights: the file has " + std::to_string(list.size()) + ", and its config uses " +
                         std::to_string(used));
}

Wire activate(CaptureBuilder& b, Wire x, const Json& activation, int64_t fullChannels) {
    const std::string& name = toText(activation.is_object() ? member(activation, "type") : activation, "activation");
    if (name == "Tanh")
        return b.unary(Tanh, x);
    if (name == "Sigmoid")
        return b.unary(Sigmoid, x);
    if (name == "ReLU")
        return b.binary(Max, x, 0);
    if (name == "LeakyReLU" || name == "PReLU")
        return leakyRelu(b, x, activation, fullChannels);
    if (name == "Hardtanh")
        return clamped(b, x, -1, 1);
    if (name == "LeakyHardtanh" || name == "LeakyHardTanh")
        return leakyHardTanh(b, x, activation);
    if (name == "Fasttanh")
        return fastTanh(b, x);
    if (name == "SiLU")
        return b.mul(x, b.unary(Sigmoid, x));
    if (name == "Hardswish")
        return b.mul(x, clamped(b, b.binary(Add, b.scaled(x, 1.0 / 6), 0.5), 0, 1));
    if (name == "Softsign")
        return b.div(x, b.binary(Add, b.unary(Abs, x), 1));
    throw ModelError("the activation " + quote(name) + " is unknown");
}

graph::Extents sizesAt(const Json& object, const std::string& key) {
    graph::Extents sizes;
    for (const Json& value : toList(member(object, key), key))
        sizes.push_back(toInteger(value, key, 1, limits::latencySamples));
    if (sizes.empty())
        throw ModelError("'" + key + "' is empty");
    return sizes;
}

} // namespace tactus::formats::nam
