// Fourier transforms, and the windows and filter banks that go with them.
#include "formats/onnx/Lowering.h"

#include <cmath>
#include <numbers>

namespace tactus::formats::onnx {
namespace {

Results dft(Call& call) {
    Builder& builder = call.builder;
    const int rank = call.rank();
    const int axis = call.has(2) ? Call::axisOf(call.size(2).value(), rank) : call.axis(call.scope.opset < 20 ? 1 : -2);
    if (axis == rank - 1)
        throw ModelError("its last axis holds the parts of complex numbers, and cannot be transformed");
    const Dim given = call.shape()[axis];
    if (given.grows())
        throw ModelError("it transforms the whole audio at once; use an STFT, which takes a frame at a time");
    const bool inverse = call.flag("inverse"), oneSided = call.flag("onesided"), givesReal = inverse && oneSided;
    const int64_t size = (call.has(1) ? call.size(1) : givesReal ? (given - 1) * 2 : given).value();
    const Wire fitted = builder.pad(call.in(0), axis, 0, Dim(givesReal ? size / 2 + 1 : size) - given);
    return builder.moveAxis(builder.dft(builder.moveAxis(fitted, axis, rank - 2), {size, inverse, oneSided}), rank - 2,
                            axis);
}

Results stft(Call& call) {
    Builder& builder = call.builder;
    const Wire signal = call.rank() == 2 ? builder.insertAxis(call.in(0), 2) : call.in(0);
    if (builder.rank(signal) != 3)
        throw ModelError("its signal must be [batch, samples, 1 or 2]");
    const int64_t size = (call.has(3) ? call.size(3) : product(call.shape(2))).value();
    Wire frames = builder.window(signal, {1, size, call.size(1).value(), 1});
    if (call.has(2))
        frames = builder.mul(frames, call.weights(2));
    return builder.dft(builder.moveAxis(frames, 3, 2), {size, false, call.flag("onesided", true)});
}

Wire cosineWindow(Call& call, double a0, double a1, double a2) {
    const int64_t size = call.size(0).value();
    const auto period = static_cast<double>(call.flag("periodic", true) ? size : size - 1);
    const Term angle = Term(call.builder, counter(call.scope, size)).as(Type::Float) * (2 * std::numbers::pi / period);
    const Term first = angle.apply(Function::Cos) * -a1 + a0;
    return (first + (angle * 2).apply(Function::Cos) * a2).wire;
}

Results melWeightMatrix(Call& call) {
    const int64_t bands = call.size(0).value(), size = call.size(1).value();
    Tensor weights{Type::Float, {size / 2 + 1, bands}, {}};
    requireWithinLimits(weights.shape);
    call.scope.context.spend(elementCount(weights.shape) / 8);
    const double rateHz = call.size(2).realAt(0);
    auto mel = [&](size_t input) { return std::log10(1 + call.size(input).realAt(0) / 700); };
    const double low = mel(3), high = mel(4);
    std::vector<double> edges(bands + 2);
    for (int64_t i = 0; i < bands + 2; ++i) {
        const double hz =
            700 * (std::pow(10, low + (high - low) * static_cast<double>(i) / static_cast<double>(bands + 2)) - 1);
        edges[i] = std::floor(static_cast<double>(size + 1) * hz / rateHz);
    }
    for (int64_t bin = 0; bin < weights.shape[0]; ++bin)
        for (int64_t band = 0; band < bands; ++band) {
            const auto at = static_cast<double>(bin);
            const double centre = edges[band + 1], edge = edges[at < centre ? band : band + 2];
            weights.data.push_back(at == centre     ? 1
                                   : edge == centre ? 0
                                                    : std::max(0.0, (at - edge) / (centre - edge)));
        }
    return call.builder.constant(std::move(weights));
}

} // namespace

OperatorTable signalOperators() {
    return {
        {"DFT", {dft}},
        {"STFT", {stft}},
        {"HannWindow", {[](Call& call) -> Results { return cosineWindow(call, 0.5, 0.5, 0); }}},
        {"HammingWindow", {[](Call& call) -> Results { return cosineWindow(call, 25.0 / 46, 21.0 / 46, 0); }}},
        {"BlackmanWindow", {[](Call& call) -> Results { return cosineWindow(call, 0.42, 0.5, 0.08); }}},
        {"MelWeightMatrix", {melWeightMatrix}},
    };
}

} // namespace tactus::formats::onnx
