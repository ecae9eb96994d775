#include "kernels/RecurrentLayers.h"
#include "kernels/Workbench.h"

#include <deque>
#include <numeric>

using namespace tactus::kernels;

namespace {

using Values = std::vector<double>;

constexpr int steps = 6, signalCount = 2;

double rowTimes(std::span<const double> matrix, size_t row, const Values& x) {
    return std::inner_product(x.begin(), x.end(), matrix.begin() + static_cast<ptrdiff_t>(row * x.size()), 0.0);
}

/// Random layers, as a kernel's task and in double precision.
class Stack {
public:
    Stack(Workbench& on, bool lstm, int layerCount, int unitCount, bool gatesMove, double scale = 1)
        : bench(on), units(unitCount), total(layerCount * units), gateCount((lstm ? 4 : 3) * units),
          weights(noise(gateCount * units, 1 / std::sqrt(units))), hiddenBias(noise(units)),
          stack{lstm, units, {}, noise(units, 1 / std::sqrt(units))} {
        for (int layer = 0; layer < layerCount; ++layer)
            stack.layers.push_back(
                {weights, hiddenBias,
                 layer == 0 ? noise(gateCount * signalCount, scale) : noise(gateCount * units, 1 / std::sqrt(units)),
                 noise(gateCount)});
        packed = pack(stack, bench.set, [&](size_t count) { return std::span(storage.emplace_back(count)); });
        gates = bench.rows(steps, gateCount, true);
        gates.rowStride = gatesMove ? gates.rowStride : 0;
        signals = bench.rows(steps, signalCount, true);
        addend = bench.rows(1, steps, true);
    }

    /// As the logarithm of silence is.
    void makeInputsInfinite() {
        bench.at(signals, 1, 0) = -INFINITY;
        for (int i = 0; i < gateCount; ++i)
            bench.at(gates, 3, i) *= INFINITY;
    }

    /// Plays `batch` rows with the same inputs, from zero state, in two pulses. Only one row can have a head.
    Recurrence play(int batch) {
        const int stateStride = (total + overreach - 1) / overreach * overreach;
        const Operand output = bench.rows(batch * steps, total, false);
        const Recurrence::Head head{packed.headWeights, headBias, bench.rows(1, steps, false), addend, true};
        const Recurrence whole{.steps = {0, 1},
                               .batch = {batch},
                               .layers = total / units,
                               .unitsPerLayer = units,
                               .blocks = packed.blocks,
                               .outgrowsCache = packed.outgrowsCache,
                               .gates = {gates},
                               .signals = {signals},
                               .signalCount = signalCount,
                               .signalStride = 1,
                               .output = {output, steps * output.rowStride},
                               .hasOutput = true,
                               .head = batch == 1 ? head : Recurrence::Head(),
                               .state = bench.rows(batch, 3 * stateStride, false),
                               .stateStride = stateStride,
                               .openings = bench.rows(2, 4 * stateStride, false)};
        for (int row = 0; row < batch; ++row)
            for (const int part : {0, stateStride})
                std::fill_n(&bench.at(whole.state, row, part), total, 0.0f);

        const int first = batch;
        packed.kernel(&whole, bench.context(first));
        Recurrence rest = whole;
        for (Operand* sequence : {&rest.gates, &rest.signals, &rest.output})
            sequence->offset += first * sequence->rowStride;
        rest.head.output.offset += first;
        rest.head.addend.offset += first;
        packed.kernel(&rest, bench.context(steps - first));
        return whole;
    }

    /// The last layer's units at each step.
    std::vector<Values> expected() {
        std::vector<Values> h(stack.layers.size(), Values(units)), c = h, all;
        for (int step = 0; step < steps; ++step) {
            Values input(&bench.at(signals, step, 0), &bench.at(signals, step, signalCount));
            for (size_t layer = 0; layer < h.size(); ++layer) {
                Values sums = stack.layers[layer].inputBias;
                for (int i = 0; i < gateCount; ++i)
                    sums[i] += rowTimes(stack.layers[layer].inputWeights, i, input) +
                               (layer == 0 ? bench.at(gates, step, i) : 0);
                advance(sums, h[layer], c[layer]);
                input = h[layer];
            }
            all.push_back(input);
        }
        return all;
    }

    double headOf(const Values& h, int step) {
        return rowTimes(stack.headWeights, 0, h) + headBias + bench.at(addend, 0, step);
    }

    Operand lastLayerOf(const Recurrence& task) const {
        return {0, task.output.offset + total - units, task.output.rowStride};
    }

private:
    static constexpr float headBias = 0.25f;

    Values noise(int count, double scale = 1) {
        Values values(count);
        std::ranges::generate(values, [&] { return scale * bench.noise(); });
        return values;
    }

    void advance(const Values& sums, Values& h, Values& c) const {
        const Values last = h;
        for (int unit = 0; unit < units; ++unit) {
            const auto hidden = [&](int gate) { return rowTimes(weights, gate * units + unit, last); };
            const auto opened = [&](int gate) { return sigmoid(sums[gate * units + unit] + hidden(gate)); };
            if (stack.lstm) {
                c[unit] = opened(1) * c[unit] + opened(0) * std::tanh(sums[2 * units + unit] + hidden(2));
                h[unit] = opened(3) * std::tanh(c[unit]);
            } else {
                const double n = std::tanh(sums[2 * units + unit] + opened(1) * (hidden(2) + hiddenBias[unit]));
                h[unit] = (1 - opened(0)) * n + opened(0) * last[unit];
            }
        }
    }

    Workbench& bench;
    int units, total, gateCount;
    Values weights, hiddenBias;
    RecurrentLayers stack;
    std::deque<std::vector<float>> storage;
    PackedLayers packed;
    Operand gates, signals, addend;
};

void checkStack(Workbench& bench, bool lstm, int layers, int units, bool gatesMove, double scale = 1) {
    bench.clear();
    Stack stack(bench, lstm, layers, units, gatesMove, std::isinf(scale) ? 1 : scale);
    if (std::isinf(scale))
        stack.makeInputsInfinite();
    const std::vector<Values> expected = stack.expected();
    const Recurrence single = stack.play(1);
    const Operand one = stack.lastLayerOf(single), three = stack.lastLayerOf(stack.play(3));
    CAPTURE(bench.name, lstm, layers, units, gatesMove, scale);
    CHECK(bench.error(one, steps, units, [&](int step, int unit) { return expected[step][unit]; }) < 1e-6);
    CHECK(bench.error(single.head.output, 1, steps, [&](int, int step) { return stack.headOf(expected[step], step); }) <
          1e-6);
    CHECK(bench.error(three, 3 * steps, units, [&](int row, int unit) { return bench.at(one, row % steps, unit); }) ==
          0);
    CHECK(bench.at(single.state, 0, (layers - 1) * units) == bench.at(one, steps - 1, 0));
}

} // namespace

TEST_CASE("LSTM and GRU stacks of every form are right, and exactly the same in pairs of rows and in other pulses") {
    Workbench bench;
    bool gatesMove = false;
    for (const bool lstm : {true, false}) {
        for (const int units : {1, 3, 4, 7, 8, 11, 12, 13, 16, 19, 24, 29, 40, 45, 53, 61, 67})
            checkStack(bench, lstm, 1, units, gatesMove = !gatesMove);
        for (const auto& [layers, units] :
             {std::pair{2, 2}, {2, 3}, {3, 4}, {2, 8}, {3, 7}, {2, 16}, {3, 12}, {3, 18}, {2, 36}})
            checkStack(bench, lstm, layers, units, gatesMove = !gatesMove);
    }
}

TEST_CASE("LSTM and GRU gates saturate, however hard they are driven") {
    Workbench bench;
    for (const bool lstm : {true, false})
        for (const double scale : {1e5, 1e10, 1e30, HUGE_VAL})
            for (const int units : {7, 12})
                checkStack(bench, lstm, 1, units, true, scale);
}
