#include "Benchmarks/Networks.h"

#include "offline/Evaluator.h"

#include <algorithm>
#include <cmath>
#include <random>

namespace tactus::benchmark {
namespace {

using namespace graph;

class Maker {
public:
    Network waveNet(int64_t channels, int64_t taps, int layers) && {
        Wire x = conv(audio, channels, 1, 1), skips = -1;
        for (int layer = 0; layer < layers; ++layer) {
            const Wire mixed = conv(x, channels, taps, int64_t{1} << (layer % 10));
            const Wire z = builder.elementwise(Function::Tanh, {builder.add(mixed, conv(audio, channels, 1, 1))});
            skips = layer == 0 ? z : builder.add(skips, z);
            x = builder.add(x, conv(z, channels, 1, 1));
        }
        return finish(conv(skips, 1, 1, 1));
    }

    Network recurrence(Cell cell, int64_t units, int layers) && {
        const int64_t gates = units * (cell == Cell::Lstm ? 4 : 3);
        Wire x = builder.transpose(audio, {2, 0, 1});
        for (int layer = 0; layer < layers; ++layer) {
            const Wire projected = builder.matMul(x, weights({builder.size(x, 2).value(), gates}));
            const Wire biased = builder.add(projected, weights({gates}));
            x = builder.recurrent({cell, false},
                                  {biased, weights({gates, units}), weights({units}), weights({units})})[0];
        }
        return finish(conv(builder.transpose(x, {1, 2, 0}), 1, 1, 1));
    }

    Network longKernel(int64_t taps) && { return finish(conv(audio, 1, taps, 1)); }

private:
    Wire weights(const Extents& shape) {
        Tensor tensor{Type::Float, shape, std::vector<double>(elementCount(shape))};
        std::normal_distribution<double> normal(
            0, 0.5 * std::sqrt(static_cast<double>(shape[0]) / static_cast<double>(tensor.data.size())));
        std::ranges::generate(tensor.data, [&] { return normal(random); });
        return builder.constant(std::move(tensor));
    }

    Wire conv(Wire x, int64_t outputs, int64_t taps, int64_t dilation) {
        const Wire kernel = weights({outputs, builder.size(x, 1).value(), taps});
        const Wire sum = builder.conv(builder.pad(x, 2, (taps - 1) * dilation, 0), kernel, {{}, {dilation}});
        return builder.add(sum, weights({1, outputs, 1}));
    }

    Network finish(Wire output) {
        const Wire channels = builder.removeAxis(output, 0);
        return {std::move(builder).finish({channels})};
    }

    std::mt19937 random{1};
    Builder builder = offline::foldingBuilder();
    Wire audio = builder.insertAxis(builder.input(Type::Float, {1, Dim::streamLength()}), 0);
};

} // namespace

NamedNetworks typicalNetworks() {
    NamedNetworks networks;
    for (const auto& [channels, taps, layers] :
         {std::tuple{3, 6, 20}, {8, 3, 20}, {11, 5, 20}, {16, 3, 20}, {16, 3, 200}, {40, 2, 10}})
        networks.emplace_back("WaveNet " + std::to_string(layers) + " x " + std::to_string(channels) + ", " +
                                  std::to_string(taps) + " taps",
                              Maker().waveNet(channels, taps, layers));
    for (const auto& [units, layers] : {std::pair{8, 2}, {16, 1}, {20, 1}, {40, 1}})
        for (const Cell cell : {Cell::Lstm, Cell::Gru})
            networks.emplace_back((cell == Cell::Lstm ? "LSTM " : "GRU ") + std::to_string(layers) + " x " +
                                      std::to_string(units),
                                  Maker().recurrence(cell, units, layers));
    for (const int taps : {300, 2048, 48'000})
        networks.emplace_back("kernel of " + std::to_string(taps) + " taps", Maker().longKernel(taps));
    return networks;
}

} // namespace tactus::benchmark
