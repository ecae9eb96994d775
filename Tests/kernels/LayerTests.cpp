#include "kernels/Product.h"
#include "kernels/Recurrence.h"
#include "kernels/Workbench.h"

using namespace tactus::kernels;

namespace {

double sigmoid(double x) {
    return 1 / (1 + std::exp(-x));
}

double activated(Activation activation, double x, double slope) {
    switch (activation) {
    case Activation::PRelu:
        return x < 0 ? x * slope : x;
    case Activation::Tanh:
        return std::tanh(x);
    case Activation::Gate:
        return sigmoid(x);
    case Activation::Silu:
        return x * sigmoid(x);
    default:
        return x;
    }
}

/// One panel with three inputs and every fused extra, against sums in double precision.
void checkProduct(Workbench& bench, Lanes mode, int channels, int positions, Activation activation) {
    constexpr int inputs = 3;
    const PanelLayout layout = panelLayout(bench.set, mode);
    const int stride = (channels + layout.channelMultiple - 1) / layout.channelMultiple * layout.channelMultiple;
    std::vector<float> weights((2 + inputs) * stride), mixing(2 * (1 + channels));
    for (std::vector<float>* values : {&weights, &mixing})
        std::ranges::generate(*values, [&] { return bench.noise(); });

    const bool inLanes = mode == Lanes::Positions;
    const int rows = inLanes ? channels : positions, lanes = inLanes ? positions : channels;
    const Operand source = bench.rows(inLanes ? 1 : positions, lanes + inputs, true);
    const int32_t offsets[inputs] = {0, 2, 1};
    const Term terms[] = {{source, 1, offsets}, {source, 2, offsets + 1}};
    const Panel panel{0, channels, terms, weights.data(), layout.runnerFor(channels)};
    const auto extra = [&](bool filled) { return Product::Optional{bench.rows(rows, lanes, filled), true}; };
    Product task{{&panel, 1}, {0, 1},      false,       activation,  extra(false),
                 extra(true), extra(true), extra(true), extra(true), extra(false)};
    if (inLanes)
        task.follower = {2, mixing.data(), bench.rows(2, lanes, false), {bench.rows(2, lanes, true), true}};
    product(task, bench.context(positions));

    const auto y = [&](int row, int lane) {
        const int channel = inLanes ? row : lane;
        double sum = weights[channel] + static_cast<double>(bench.at(task.addend, row, lane));
        for (int i = 0; i < inputs; ++i)
            sum += weights[(2 + i) * stride + channel] *
                   bench.at(source, inLanes ? 0 : row, offsets[i] + (mode == Lanes::Channels ? 0 : lane));
        return activated(activation, sum, weights[stride + channel]) * bench.at(task.factor, row, lane) +
               bench.at(task.residual, row, lane);
    };
    const auto followed = [&](int row, int lane) {
        double sum = mixing[row * (1 + channels)] + static_cast<double>(bench.at(task.follower.addend, row, lane));
        for (int channel = 0; channel < channels; ++channel)
            sum += mixing[row * (1 + channels) + 1 + channel] * y(channel, lane);
        return sum;
    };
    CAPTURE(bench.name, mode, channels, positions, activation);
    CHECK(bench.error(task.output, rows, lanes, y) < 2e-6);
    CHECK(bench.error(task.sum, rows, lanes,
                      [&](int row, int lane) { return y(row, lane) + bench.at(task.summand, row, lane); }) < 2e-6);
    if (inLanes)
        CHECK(bench.error(task.follower.output, 2, lanes, followed) < 5e-6);
}

/// A layer of two and a half vectors of units, or of less than one, with its weights packed as the kernel wants.
struct Layer {
    Layer(Workbench& bench, bool isLstm, bool wide)
        : lstm(isLstm), layout(recurrenceLayout(bench.set, lstm, false)),
          units(wide ? layout.lanes * 5 / 2 : layout.lanes - 1), weights(4 * units * units), biases(4 * layout.lanes) {
        std::ranges::generate(weights, [&] { return bench.noise() / 3; });
        for (int first = 0; first < units; first += layout.lanes) {
            const bool half = first == 2 * layout.lanes;
            const int sums = half ? 4 : layout.sums, width = half ? layout.lanes / 2 : layout.lanes;
            std::vector<float>& rows = packed.emplace_back(units * sums * width);
            for (int input = 0; input < units; ++input)
                for (int sum = 0; sum < layout.sums; ++sum)
                    for (int unit = first; unit < std::min(units, first + width); ++unit)
                        rows[(input * sums + sum) * width + unit - first] =
                            weight(sum, unit, input) * (sum == 2 ? 1 : 0.5f);
            using enum Recurrence::Form;
            blocks.push_back({0, units, biases.data(), rows.data(),
                              half                 ? Half
                              : wide && first == 0 ? Double
                                                   : Single});
        }
    }

    float weight(int sum, int unit, int input) const { return weights[(sum * units + unit) * units + input]; }

    void step(const float* gates, std::vector<double>& h, std::vector<double>& c) const {
        const std::vector<double> last = h;
        for (int unit = 0; unit < units; ++unit) {
            const auto hidden = [&](int sum) {
                double total = 0;
                for (int input = 0; input < units; ++input)
                    total += weight(sum, unit, input) * last[input];
                return total;
            };
            const auto gate = [&](int sum) { return sigmoid(gates[sum * units + unit] + hidden(sum)); };
            const double candidate = std::tanh(gates[2 * units + unit] + hidden(2) * (lstm ? 1 : gate(1)));
            c[unit] = gate(1) * c[unit] + gate(0) * candidate;
            h[unit] = lstm ? gate(3) * std::tanh(c[unit]) : (1 - gate(0)) * candidate + gate(0) * last[unit];
        }
    }

    bool lstm;
    RecurrenceLayout layout;
    int units;
    std::vector<float> weights, biases;
    std::vector<std::vector<float>> packed;
    std::vector<Recurrence::Block> blocks;
};

} // namespace

TEST_CASE("Every tile of a product is right, and writes nothing outside its output") {
    Workbench bench;
    int turn = 0;
    for (const Lanes mode : {Lanes::Positions, Lanes::Channels, Lanes::Depthwise}) {
        const PanelLayout layout = panelLayout(bench.set, mode);
        for (int whole = layout.channelMultiple; whole <= layout.mostChannels; whole += layout.channelMultiple)
            for (const int positions : {1, 7, 15, 16, 31, 40, 64}) {
                std::ranges::fill(bench.memory, NAN);
                bench.used = 0;
                const int channels = whole - turn % layout.channelMultiple;
                checkProduct(bench, mode, channels, positions, static_cast<Activation>(turn++ % 5));
            }
    }
}

TEST_CASE("LSTM and GRU steps are right, and two rows at once equal one exactly") {
    Workbench bench;
    constexpr int steps = 9, batch = 3, stateStride = 48;
    for (const bool lstm : {true, false})
        for (const bool wide : {false, true}) {
            const Layer layer(bench, lstm, wide);
            const Operand gates = bench.rows(steps, 4 * layer.units, true),
                          output = bench.rows(batch * steps, layer.units, false);
            const Operand state = bench.rows(batch, 3 * stateStride, false);
            std::fill_n(&bench.at(state, 0, 0), batch * state.rowStride, 0.0f);
            const Recurrence task{{0, 1},     {batch},    1, layer.units, layer.blocks,
                                  {gates, 0}, {},         0, 0,           {output, steps * output.rowStride},
                                  state,      stateStride};
            layer.layout.kernel(&task, bench.context(steps));

            std::vector<double> h(layer.units), c(layer.units);
            std::vector<std::vector<double>> expected;
            for (int step = 0; step < steps; ++step) {
                layer.step(&bench.at(gates, step, 0), h, c);
                expected.push_back(h);
            }
            CAPTURE(bench.name, lstm, wide);
            CHECK(bench.error(output, steps, layer.units, [&](int step, int unit) { return expected[step][unit]; }) <
                  2e-6);
            CHECK(bench.error(output, batch * steps, layer.units,
                              [&](int row, int unit) { return bench.at(output, row % steps, unit); }) == 0);
            CHECK(bench.at(state, 0, 0) == bench.at(output, steps - 1, 0));
        }
}
