// Packs a product's weights and makes its steps.
#include "pulse/emit/ProductTask.h"

#include <algorithm>

namespace tactus::pulse {
namespace {

using kernels::Lanes;

/// Packs the weights and input offsets of some adjacent output channels.
class PanelPacker {
public:
    PanelPacker(Linker& into, const Product::Task& of, const kernels::PanelLayout& layout, int64_t firstChannel,
                int64_t channels)
        : linker(into), task(of), first(firstChannel), count(channels),
          stride((channels + layout.channelMultiple - 1) / layout.channelMultiple * layout.channelMultiple) {
        addRow([&](int64_t channel) { return task.linear.biases[channel]; });
        addRow([&](int64_t channel) { return task.linear.slopes.empty() ? 0 : task.linear.slopes[channel]; });
    }

    void addReading(const Reading& reading, kernels::Operand input) {
        const Linear& linear = task.linear;
        const Linear::Term& term = linear.terms[reading.term];
        const int64_t taps = term.tapCount(), groupInputs = linear.inputsPerGroup(term),
                      groupOutputs = linear.channels() / term.groups;
        const bool depthwise = task.mode == Lanes::Depthwise;
        const int64_t begin = first / groupOutputs * groupInputs;
        const int64_t end = depthwise ? begin + 1 : ((first + count - 1) / groupOutputs + 1) * groupInputs;

        std::vector<int32_t> offsets;
        for (size_t tap = 0; tap < reading.tapOffsets.size(); ++tap)
            for (int64_t in = begin; in < end; ++in) {
                const int64_t firstReader = in / groupInputs * groupOutputs,
                              column = in % groupInputs * taps + reading.tapIndices[tap];
                const auto weightOf = [&](int64_t out) {
                    const bool reads = depthwise || (out >= firstReader && out < firstReader + groupOutputs);
                    return reads ? term.weights[out * groupInputs * taps + column] : 0;
                };
                if (linear.weights || addRowUnlessZero(weightOf))
                    offsets.push_back(linker.distance(reading.window, in * reading.window.strides[linear.channelAxis] +
                                                                          reading.tapOffsets[tap]));
            }
        if (!offsets.empty())
            terms.push_back({input, static_cast<int32_t>(offsets.size()), linker.arena().keepAll(offsets).data()});
    }

    kernels::Panel finish() {
        return {static_cast<int32_t>(first), static_cast<int32_t>(count), linker.arena().keepAll(terms),
                linker.keepWeights(weights)};
    }

private:
    template <class ValueOf>
    void addRow(ValueOf valueOf) {
        for (int64_t i = 0; i < stride; ++i)
            weights.push_back(i < count ? static_cast<float>(valueOf(first + i)) : 0);
    }

    template <class ValueOf>
    bool addRowUnlessZero(ValueOf valueOf) {
        addRow(valueOf);
        const bool needed =
            std::any_of(weights.end() - stride, weights.end(), [](float weight) { return weight != 0; });
        if (!needed)
            weights.resize(weights.size() - stride);
        return needed;
    }

    Linker& linker;
    const Product::Task& task;
    int64_t first, count, stride;
    std::vector<float> weights;
    std::vector<kernels::Term> terms;
};

/// With positions in the lanes, no panel crosses a group.
int64_t groupsOfPanels(const Product::Task& task) {
    return task.mode == Lanes::Positions ? std::ranges::max(task.linear.terms, {}, &Linear::Term::groups).groups : 1;
}

kernels::PanelLayout quickestLayout(kernels::InstructionSet set, const Product::Task& task, bool mayOverwriteLanes) {
    int64_t inputs = 0;
    for (const Linear::Term& term : task.linear.terms)
        inputs += task.linear.inputsPerGroup(term) * term.tapCount();
    const auto inTwoPasses = kernels::twoPassLayout(set, task.linear.channels() / groupsOfPanels(task), inputs);
    return inTwoPasses && mayOverwriteLanes ? *inTwoPasses : kernels::panelLayout(set, task.mode);
}

/// Panels are as even as they can be.
std::vector<kernels::Panel> packPanels(Linker& linker, const Product::Task& task, const kernels::PanelLayout& layout,
                                       std::span<const kernels::Operand> inputs) {
    const int64_t channels = task.linear.channels(), groups = groupsOfPanels(task);
    const int64_t groupChannels = channels / groups,
                  units = (groupChannels + layout.channelMultiple - 1) / layout.channelMultiple;
    const int64_t count = (groupChannels + layout.mostChannels - 1) / layout.mostChannels;

    std::vector<kernels::Panel> panels;
    for (int64_t group = 0; group < groups; ++group)
        for (int64_t i = 0; i < count; ++i) {
            const int64_t begin = units * i / count * layout.channelMultiple;
            const int64_t end = std::min(groupChannels, units * (i + 1) / count * layout.channelMultiple);
            PanelPacker packer(linker, task, layout, group * groupChannels + begin, end - begin);
            for (size_t r = 0; r < task.readings.size(); ++r)
                packer.addReading(task.readings[r], inputs[r]);
            panels.push_back(packer.finish());
        }
    return panels;
}

kernels::Product::Follower packFollower(Linker& linker, const Product::Task& task) {
    const Linear& linear = task.linear;
    const std::vector<double>& matrix = linear.terms[0].weights;
    const int64_t inputs = std::ssize(matrix) / linear.channels();
    std::vector<float> weights;
    for (int64_t channel = 0; channel < linear.channels(); ++channel) {
        weights.push_back(static_cast<float>(linear.biases[channel]));
        weights.insert(weights.end(), matrix.begin() + channel * inputs, matrix.begin() + (channel + 1) * inputs);
    }
    return {static_cast<int32_t>(linear.channels()),
            linker.arena().keepAll(weights).data(),
            linker.rowsOf(task.output, linear.channelAxis),
            {linear.addend ? linker.rowsOf(*linear.addend, linear.channelAxis) : kernels::Operand(),
             linear.addend.has_value()}};
}

} // namespace

void linkProduct(Linker& linker, const Product::Task& task) {
    const Linear& linear = task.linear;
    kernels::Product product{};
    const std::pair<const std::optional<View>&, kernels::Product::Optional&> extras[] = {
        {linear.addend, product.addend}, {linear.factor, product.factor}, {linear.residual, product.residual},
        {task.summand, product.summand}, {task.sum, product.sum},         {linear.weights, product.weights}};

    std::vector<View> views{task.output};
    for (const Reading& reading : task.readings)
        views.push_back(reading.window);
    for (const auto& extra : extras)
        if (extra.first)
            views.push_back(*extra.first);
    std::vector<View> positions = views;
    positions[0].shape[linear.channelAxis] = 1;
    std::vector<Loop> loops = linker.loopsOver(positions);

    // Run-time weights must stay the same from one position of a tile to the next.
    const auto tileable = [&](const Loop& loop) {
        return linear.weights && loop.strides.back() != 0 ? 0 : loop.extent;
    };
    const auto longest = std::ranges::max_element(loops, {}, tileable);
    const bool inLanes = task.mode == Lanes::Positions;
    const Loop along = takeLoop(loops,
                                inLanes                                        ? std::ssize(loops) - 1
                                : longest != loops.end() && tileable(*longest) ? longest - loops.begin()
                                                                               : -1,
                                views.size());
    Loop rows = along;
    for (size_t i = 0; i < views.size() && inLanes; ++i)
        rows.strides[i] = views[i].strides[linear.channelAxis];
    if (linear.weights)
        rows.strides.back() = linear.weights->strides.back();

    linker.nest(loops, rows, views, [&](const Linker::Operands& at) {
        product.mayOverwriteLanes = inLanes && linear.shape[task.laneAxis].grows();
        const kernels::PanelLayout layout = quickestLayout(linker.instructionSet(), task, product.mayOverwriteLanes);
        const std::vector<kernels::Panel> panels = packPanels(linker, task, layout, std::span(at).subspan(1));
        product.positions = along.count();
        product.activation = linear.activation;
        const bool follows = task.follower && panels.size() == 1 && !layout.secondKernelFor;
        if (follows)
            product.follower = packFollower(linker, *task.follower);
        product.output = {at[0], (task.follower && !follows) || linker.isReadLater(task.output)};
        size_t next = 1 + task.readings.size();
        for (const auto& extra : extras)
            if (extra.first)
                extra.second = {at[next++], true};
        for (const kernels::Panel& panel : panels) {
            product.panel = panel;
            linker.addStep(layout.kernelFor(panel.channels), product);
            if (const kernels::Kernel second = layout.secondKernelFor ? layout.secondKernelFor(product) : nullptr)
                linker.addStepWithSameArguments(second);
        }
    });
    if (task.follower && product.follower.channels == 0)
        linkProduct(linker, *task.follower);
}

} // namespace tactus::pulse
