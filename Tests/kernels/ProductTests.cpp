#include "kernels/Product.h"
#include "kernels/Workbench.h"

using namespace tactus::kernels;

namespace {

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

/// One panel with three inputs and every fused extra, against sums in double precision. If it `endsAtActivation`, there
/// is no factor or residual.
void checkProduct(Workbench& bench, const PanelLayout& layout, Lanes mode, int channels, int positions,
                  Activation activation, bool endsAtActivation) {
    constexpr int inputs = 3;
    const bool inTwoPasses = layout.secondKernelFor != nullptr;
    bench.clear();
    const int stride = (channels + layout.channelMultiple - 1) / layout.channelMultiple * layout.channelMultiple;
    std::vector<float> weights((2 + inputs) * stride), mixing(2 * (1 + channels));
    for (std::vector<float>* values : {&weights, &mixing})
        std::ranges::generate(*values, [&] { return bench.noise(); });

    const bool inLanes = mode == Lanes::Positions;
    const int rows = inLanes ? channels : positions, lanes = inLanes ? positions : channels;
    const Operand source = bench.rows(inLanes ? 1 : positions, lanes + inputs, true);
    const int32_t offsets[inputs] = {0, 2, 1};
    const Term terms[] = {{source, 1, offsets}, {source, 2, offsets + 1}};
    const Panel panel{0, channels, terms, weights.data()};
    const auto extra = [&](bool filled) { return Product::Optional{bench.rows(rows, lanes, filled), true}; };
    Product task{panel,       {0, 1},      false,       activation,  extra(false),
                 extra(true), extra(true), extra(true), extra(true), extra(false)};
    task.factor.present = task.residual.present = !endsAtActivation;
    task.mayOverwriteLanes = inTwoPasses;
    if (inLanes && !inTwoPasses)
        task.follower = {2, mixing.data(), bench.rows(2, lanes, false), {bench.rows(2, lanes, true), true}};
    layout.kernelFor(channels)(&task, bench.context(positions));
    if (inTwoPasses)
        layout.secondKernelFor(task)(&task, bench.context(positions));

    const auto y = [&](int row, int lane) {
        const int channel = inLanes ? row : lane;
        double sum = weights[channel] + static_cast<double>(bench.at(task.addend, row, lane));
        for (int i = 0; i < inputs; ++i)
            sum += weights[(2 + i) * stride + channel] *
                   bench.at(source, inLanes ? 0 : row, offsets[i] + (mode == Lanes::Channels ? 0 : lane));
        const double value = activated(activation, sum, weights[stride + channel]);
        return endsAtActivation ? value : value * bench.at(task.factor, row, lane) + bench.at(task.residual, row, lane);
    };
    const auto followed = [&](int row, int lane) {
        double sum = mixing[row * (1 + channels)] + static_cast<double>(bench.at(task.follower.addend, row, lane));
        for (int channel = 0; channel < channels; ++channel)
            sum += mixing[row * (1 + channels) + 1 + channel] * y(channel, lane);
        return sum;
    };
    CAPTURE(bench.name, mode, channels, positions, activation, endsAtActivation);
    CHECK(bench.error(task.output, rows, lanes, y) < 2e-6);
    CHECK(bench.error(task.sum, rows, lanes,
                      [&](int row, int lane) { return y(row, lane) + bench.at(task.summand, row, lane); }) < 2e-6);
    if (task.follower.channels > 0)
        CHECK(bench.error(task.follower.output, 2, lanes, followed) < 5e-6);
}

} // namespace

TEST_CASE("Every tile of a product is right, and writes nothing outside its output") {
    Workbench bench;
    int turn = 0;
    for (const Lanes mode : {Lanes::Positions, Lanes::Channels, Lanes::Depthwise}) {
        const PanelLayout layout = panelLayout(bench.set, mode);
        for (int whole = layout.channelMultiple; whole <= layout.mostChannels; whole += layout.channelMultiple)
            for (const int positions : {1, 7, 15, 16, 31, 40, 64}) {
                const int channels = whole - turn % layout.channelMultiple;
                checkProduct(bench, layout, mode, channels, positions, static_cast<Activation>(turn++ % 5), false);
                checkProduct(bench, layout, mode, channels, positions, Activation::Tanh, true);
            }
    }
}

TEST_CASE("A product in two passes is right at every width") {
    Workbench bench;
    const auto layout = twoPassLayout(bench.set, 32, 3);
    REQUIRE(layout.has_value() == (bench.set == InstructionSet::Avx2));
    int turn = 0;
    for (int channels = 2; layout && channels <= layout->mostChannels; ++channels)
        for (const int positions : {8, 16, 24, 32, 56, 64, 72})
            for (const bool endsAtActivation : {false, true})
                checkProduct(bench, *layout, Lanes::Positions, channels, positions, static_cast<Activation>(turn++ % 5),
                             endsAtActivation);
}
