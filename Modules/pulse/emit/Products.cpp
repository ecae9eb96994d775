#include "pulse/emit/Products.h"

#include <algorithm>
#include <cmath>

namespace tactus::pulse {

using kernels::Lanes;

/// The taps of a term that one cursor reaches.
struct Reading {
    size_t term;
    View window;        ///< the output's axes, then one for each of the term's Taps
    Extents tapOffsets; ///< in the window
    Extents tapIndices; ///< in the term's weights
};

struct Product::Task {
    Linear linear;
    Lanes mode;
    int laneAxis;
    std::vector<Reading> readings;
    View output;
    std::optional<View> summand, sum;
    std::shared_ptr<Task> follower;
};

namespace {

// The choice of lanes is the same for every instruction set, so that checkpoints carry between machines.
constexpr int64_t plannedLanes = 16;
/// Taps that are further apart in time than this are read through cursors of their own, which keeps the mirror short.
constexpr int64_t longestSharedSpan = 64;
/// The most channels that any instruction set keeps in one tile.
constexpr int64_t widestFollowed = 8;

int64_t tapCount(const Linear::Term& term) {
    int64_t count = 1;
    for (const Linear::Taps& taps : term.taps)
        count *= taps.count;
    return count;
}

int64_t inputsPerGroup(const Linear& linear, const Linear::Term& term) {
    return term.source.shape[linear.channelAxis].value() / term.groups;
}

bool isDepthwise(const Linear& linear) {
    return !linear.weights && linear.channels() > 1 && std::ranges::all_of(linear.terms, [&](const Linear::Term& term) {
        return term.groups == linear.channels() && inputsPerGroup(linear, term) == 1;
    });
}

Order outputOrder(const Linear& linear, int laneAxis) {
    return withInnermost(withInnermost(linear.terms[0].source.order(), linear.channelAxis, linear.shape), laneAxis,
                         linear.shape);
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
        double inputs = static_cast<double>(inputsPerGroup(linear, term) * tapCount(term));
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

void addReadings(Product::Task& task, size_t termIndex) {
    const Linear& linear = task.linear;
    const Linear::Term& term = linear.terms[termIndex];
    View window = term.source;
    int partedAxis = -1;
    Extents counts;
    for (const Linear::Taps& taps : term.taps) {
        if (term.source.shape[taps.axis].grows() && taps.dilation > 1 &&
            (taps.count - 1) * taps.dilation > longestSharedSpan)
            partedAxis = window.rank();
        window.shape.emplace_back(taps.count);
        window.strides.push_back(term.source.strides[taps.axis] * taps.dilation);
        counts.push_back(taps.count);
    }
    const int rank = term.source.rank();
    for (int axis = 0; axis < rank; ++axis)
        if (axis != linear.channelAxis)
            window = window.sliced(axis, 0, linear.shape[axis], term.steps[axis]);

    const size_t first = task.readings.size();
    for (int64_t part = 0; part < (partedAxis < 0 ? 1 : counts[partedAxis - rank]); ++part)
        task.readings.push_back({termIndex, partedAxis < 0 ? window : window.sliced(partedAxis, part, 1)});
    Extents tap(counts.size(), 0);
    int64_t index = 0;
    do {
        Reading& reading = task.readings[first + (partedAxis < 0 ? 0 : tap[partedAxis - rank])];
        int64_t offset = 0;
        for (int axis = rank; axis < window.rank(); ++axis)
            offset += axis == partedAxis ? 0 : tap[axis - rank] * window.strides[axis];
        reading.tapOffsets.push_back(offset);
        reading.tapIndices.push_back(index++);
    } while (graph::nextIndex(tap, counts));
}

/// Packs the weights and input offsets of some adjacent output channels.
class PanelPacker {
public:
    PanelPacker(Linker& into, const Product::Task& of, const kernels::PanelLayout& layout, int64_t firstChannel,
                int64_t channels)
        : linker(into), task(of), first(firstChannel), count(channels),
          stride((channels + layout.channelMultiple - 1) / layout.channelMultiple * layout.channelMultiple),
          run(layout.runnerFor(static_cast<int>(channels))) {
        addRow([&](int64_t channel) { return task.linear.biases[channel]; });
        addRow([&](int64_t channel) { return task.linear.slopes.empty() ? 0 : task.linear.slopes[channel]; });
    }

    void addReading(const Reading& reading, kernels::Operand input) {
        const Linear& linear = task.linear;
        const Linear::Term& term = linear.terms[reading.term];
        const int64_t taps = tapCount(term), groupInputs = inputsPerGroup(linear, term),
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
                linker.arena().keepAll(weights, runtime::Arena::cacheLineBytes).data(), run};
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
    decltype(kernels::Panel::run) run;
    std::vector<float> weights;
    std::vector<kernels::Term> terms;
};

/// Panels are as even as they can be, and with positions in the lanes none crosses a group.
std::vector<kernels::Panel> packPanels(Linker& linker, const Product::Task& task,
                                       std::span<const kernels::Operand> inputs) {
    const kernels::PanelLayout layout = kernels::panelLayout(linker.instructionSet(), task.mode);
    const int64_t channels = task.linear.channels();
    const int64_t groups =
        task.mode == Lanes::Positions ? std::ranges::max(task.linear.terms, {}, &Linear::Term::groups).groups : 1;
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
    std::vector<Loop> loops = loopsOver(positions);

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
        product.panels = linker.arena().keepAll(packPanels(linker, task, std::span(at).subspan(1)));
        product.positions = along.count();
        product.mayOverwriteLanes = inLanes && linear.shape[task.laneAxis].grows();
        product.activation = linear.activation;
        const bool follows = task.follower && product.panels.size() == 1;
        if (follows)
            product.follower = packFollower(linker, *task.follower);
        product.output = {at[0], (task.follower && !follows) || linker.isReadLater(task.output)};
        size_t next = 1 + task.readings.size();
        for (const auto& extra : extras)
            if (extra.first)
                extra.second = {at[next++], true};
        linker.addStep(kernels::erased<kernels::Product, kernels::product>, product);
    });
    if (task.follower && product.follower.channels == 0)
        linkProduct(linker, *task.follower);
}

} // namespace

bool isPlainMix(const Linear& linear, int axis) {
    const Linear::Term& term = linear.terms[0];
    return linear.channelAxis == axis && linear.terms.size() == 1 && term.taps.empty() && term.groups == 1 &&
           std::ranges::max(term.steps) == 1 && !linear.weights && linear.activation == kernels::Activation::None &&
           !linear.factor && !linear.residual;
}

Product::Product(Program& program, Linear toEmit, const ForcesCopy& forcesCopy) {
    const auto [mode, laneAxis] = cheapestLanes(program, toEmit, forcesCopy);
    task = std::make_shared<Task>(Task{std::move(toEmit), mode, laneAxis});
    Linear& linear = task->linear;
    const Order order = outputOrder(linear, laneAxis);

    // What was written first is summed first, so that the sum can start while the step before is still finishing.
    const auto writtenAt = [&](const Linear::Term& term) { return program.buffers[term.source.buffer].firstUse; };
    for (auto term = linear.terms.begin(); term != linear.terms.end(); ++term)
        std::rotate(std::ranges::upper_bound(linear.terms.begin(), term, writtenAt(*term), {}, writtenAt), term,
                    term + 1);

    std::vector<View> reads;
    for (size_t index = 0; index < linear.terms.size(); ++index) {
        View& source = linear.terms[index].source;
        // A window of taps over what is the same at every moment needs more than one pulse of it.
        if (mode != Lanes::Channels && source.strides[laneAxis] == 0 && source.shape[laneAxis].grows())
            source = copyOf(program, source, order);
        else if (mode != Lanes::Channels)
            source = adjacentAlong(program, source, laneAxis, order);
        addReadings(*task, index);
    }
    for (const Reading& reading : task->readings)
        reads.push_back(reading.window);
    for (std::optional<View>* operand : {&linear.addend, &linear.factor, &linear.residual, &linear.weights})
        if (*operand) {
            *operand =
                adjacentAlong(program, **operand, laneAxis, operand == &linear.weights ? (*operand)->order() : order);
            reads.push_back(**operand);
        }
    task->output = program.allocate(Type::Float, linear.shape, order);
    operation = program.emit(reads, {task->output}, [shared = task](Linker& linker) { linkProduct(linker, *shared); });
}

const View& Product::output() const {
    return task->output;
}

std::optional<View> Product::addSum(Program& program, const View& summand) {
    if (task->sum || summand.shape != task->output.shape || !summand.isAdjacentAlong(task->laneAxis))
        return {};
    const View sum = program.allocate(Type::Float, summand.shape,
                                      withInnermost(task->output.order(), task->laneAxis, summand.shape));
    if (!program.extend(*operation, {summand}, sum))
        return {};
    task->summand = summand;
    return task->sum = sum;
}

std::optional<View> Product::addFollower(Program& program, const Linear& next) {
    const View& mixed = task->output;
    const Extents extents = pulseExtents(mixed.shape);
    const bool narrow = task->mode == Lanes::Positions && task->linear.channels() <= widestFollowed &&
                        graph::elementCount(extents) == task->linear.channels() * extents[task->laneAxis];
    const bool onlyMixes = isPlainMix(next, task->linear.channelAxis) && next.terms[0].source == mixed &&
                           next.shape[task->laneAxis] == mixed.shape[task->laneAxis];
    if (task->follower || !narrow || !onlyMixes || (next.addend && !next.addend->isAdjacentAlong(task->laneAxis)))
        return {};
    const View result = program.allocate(Type::Float, next.shape, outputOrder(next, task->laneAxis));
    if (!program.extend(*operation, next.addend ? std::vector{*next.addend} : std::vector<View>(), result))
        return {};
    task->follower = std::make_shared<Task>(Task{next, Lanes::Positions, task->laneAxis, {}, result});
    addReadings(*task->follower, 0);
    return result;
}

} // namespace tactus::pulse
