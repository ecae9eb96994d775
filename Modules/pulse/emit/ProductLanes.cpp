// Chooses which axis of a product goes in the vector lanes.
#include "pulse/emit/ProductTask.h"

#include <algorithm>
#include <cmath>

namespace tactus::pulse {
namespace {

using kernels::Lanes;

// The choice of lanes is the same for every instruction set, so that checkpoints carry between machines.
constexpr int64_t plannedLanes = 16;

bool isDepthwise(const Linear& linear) {
    return !linear.weights && linear.channels() > 1 && std::ranges::all_of(linear.terms, [&](const Linear::Term& term) {
        return term.groups == linear.channels() && linear.inputsPerGroup(term) == 1;
    });
}

/// Roughly the cycles of one pulse, with the copies that the inputs need.
double cyclesOf(const Program& program, const Linear& linear, Lanes mode, int laneAxis) {
    const Extents extents = pulseExtents(linear.shape);
    const auto channels = static_cast<double>(linear.channels()),
               elements = static_cast<double>(graph::elementCount(extents));
    const double rowVectors = std::ceil(static_cast<double>(extents[laneAxis]) / plannedLanes);
    const double vectors = elements / static_cast<double>(extents[laneAxis]) * rowVectors;
    double cycles = vectors * (linear.activation >= kernels::Activation::Tanh ? 7 : 1);
    auto chargeCopy = [&](const View& view) {
        if (!view.isAdjacentAlong(laneAxis) && program.buffers[view.buffer].level >= Level::Stream)
            cycles += copyCycles(view);
    };
    for (const std::optional<View>& operand : {linear.addend, linear.factor, linear.residual})
        if (operand)
            chargeCopy(*operand);

    for (const Linear::Term& term : linear.terms) {
        const double groupChannels = channels / static_cast<double>(term.groups);
        double inputs = static_cast<double>(linear.inputsPerGroup(term) * term.tapCount());
        if (mode == Lanes::Channels)
            inputs *= std::max(1.0, std::min(channels, 4.0 * plannedLanes) / groupChannels);
        else
            chargeCopy(term.source);
        // For each input a tile waits for its multiply-adds, its loads, or the latency of one sum.
        const double rows = std::min(8.0, mode == Lanes::Positions ? groupChannels : elements / channels);
        const double across = std::min(rowVectors, rows > 6 ? 2.0 : 4.0), sums = rows * across;
        const double loads = mode == Lanes::Depthwise ? sums + across : rows + across;
        cycles += vectors / sums * (12 + inputs * std::max({sums / 2, 0.6 * loads, 4.0}));
    }
    return cycles;
}

} // namespace

Order outputOrder(const Linear& linear, int laneAxis) {
    return withInnermost(withInnermost(linear.terms[0].source.order(), linear.channelAxis, linear.shape), laneAxis,
                         linear.shape);
}

std::pair<Lanes, int> cheapestLanes(const Program& program, const Linear& linear, const ForcesCopy& forcesCopy) {
    std::pair best{Lanes::Channels, linear.channelAxis};
    double least = std::numeric_limits<double>::infinity();
    auto consider = [&](Lanes mode, int axis) {
        const View output = denseView(Type::Float, linear.shape, outputOrder(linear, axis));
        const double cycles = cyclesOf(program, linear, mode, axis) + (forcesCopy(output) ? copyCycles(output) : 0);
        if (cycles < least) {
            least = cycles;
            best = {mode, axis};
        }
    };
    for (int axis = 0; axis < std::ssize(linear.shape) && !linear.weights; ++axis)
        if (axis != linear.channelAxis && pulseExtent(linear.shape[axis]) > 1 &&
            std::ranges::all_of(linear.terms, [&](const Linear::Term& term) { return term.steps[axis] == 1; }))
            consider(Lanes::Positions, axis);
    consider(Lanes::Channels, linear.channelAxis);
    if (isDepthwise(linear))
        consider(Lanes::Depthwise, linear.channelAxis);
    return best;
}

} // namespace tactus::pulse
