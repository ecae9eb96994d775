#include "pulse/Streamable.h"

#include "graph/Limits.h"

#include <algorithm>

namespace tactus::pulse {
namespace {

using namespace graph;

constexpr const char* backwards = "it reads the audio backwards, so its first output needs the last input. Make it run "
                                  "forwards only (for a recurrent layer: bidirectional=False)";
constexpr const char* fromTheEnd = "it takes a part whose place depends on the length of the audio, which a stream "
                                   "does not have. Crop and pad the start by fixed amounts";
constexpr const char* finalState =
    "its state at the end of the audio is used, and a stream has no end. Use its output for each step";

/// Each operator gives the reason why it cannot stream, or null.
struct Obstacle {
    const Graph& graph;
    const Node& node;
    const std::vector<bool>& isRead;

    const Shape& in(size_t index) const { return graph.shape(node.inputs[index]); }
    bool onTime(size_t index, size_t axis) const { return in(index)[axis].grows(); }
    bool usesOutputs(size_t begin, size_t end) const {
        return std::any_of(node.outputs.begin() + begin, node.outputs.begin() + end,
                           [&](Wire wire) { return isRead[wire]; });
    }

    const char* operator()(const auto&) const { return nullptr; }

    const char* operator()(const Reshape&) const {
        const auto before = [](const Shape& shape) {
            return elementCount(extentsAt({shape.begin(), shape.begin() + std::max(timeAxis(shape), 0)}, 0));
        };
        return before(in(0)) == before(graph.shape(node.outputs[0]))
                   ? nullptr
                   : "it lays whole channels end to end along time, so the second would have to wait for the end of "
                     "the first. Transpose time to the front before reshaping";
    }
    const char* operator()(const Slice& op) const {
        if (onTime(0, op.axis) && op.step < 0)
            return backwards;
        if (onTime(0, op.axis) && !graph.shape(node.outputs[0])[op.axis].grows())
            return "it takes a fixed number of frames from the whole of the audio, so nothing streams after it. Keep "
                   "the time axis";
        return op.begin.isConstant() ? nullptr : fromTheEnd;
    }
    const char* operator()(const Concat& op) const {
        if (!graph.shape(node.outputs[0])[op.axis].grows())
            return nullptr;
        const auto varying = std::ranges::count_if(node.inputs, [&](Wire wire) { return !graph.constant(wire); });
        return varying == 1 ? nullptr
                            : "it joins parts end to end in time, and a stream has no end. Only constants can come "
                              "before or after the audio";
    }
    const char* operator()(const Pad& op) const {
        const Dim growth = graph.shape(node.outputs[0])[op.axis] - in(0)[op.axis];
        if (onTime(0, op.axis) && op.mode == PadMode::Wrap)
            return "it pads the start with the end of the audio. Pad with a constant, the edge or a reflection";
        return op.before.isConstant() && !growth.grows() ? nullptr : fromTheEnd;
    }
    const char* operator()(const MatMul&) const {
        return in(0).back().grows() ? "it sums over all of time, so it would have to wait for the end of the audio. "
                                      "Use a convolution or a recurrence"
                                    : nullptr;
    }
    const char* operator()(const Reduce& op) const {
        return std::ranges::any_of(op.axes, [&](int axis) { return onTime(0, axis); })
                   ? "it takes a statistic over all of time, so it would have to wait for the end of the audio. Take "
                     "it over channels, a sliding window or the past only (CumSum), or use BatchNormalization"
                   : nullptr;
    }
    const char* indexing(int axis) const {
        return onTime(0, axis) ? "it picks moments of the audio by index, so it could need any of them at any time. "
                                 "Use a slice, padding or a convolution"
                               : nullptr;
    }
    const char* operator()(const Gather& op) const { return indexing(op.axis); }
    const char* operator()(const Scatter& op) const {
        return onTime(1, 0)
                   ? "it collects all of the audio into one tensor. Scatter inside a Scan or with explicit state"
                   : indexing(op.axis);
    }
    const char* operator()(const Recurrent& op) const {
        if (!graph.constant(node.inputs[1]) || (op.cell == Cell::Gru && !graph.constant(node.inputs[3])))
            return "its recurrent weights are not constant";
        return !onTime(0, 0)                         ? nullptr
               : op.reverse                          ? backwards
               : usesOutputs(1, node.outputs.size()) ? finalState
                                                     : nullptr;
    }
    const char* operator()(const Scan& op) const {
        requireStreamable(*op.body);
        return onTime(op.carriedCount, 0) && usesOutputs(0, op.carriedCount) ? finalState : nullptr;
    }
    const char* operator()(const Loop& op) const {
        requireStreamable(*op.body);
        return nullptr;
    }
};

const char* shapeObstacle(const Shape& shape) {
    if (std::ranges::count_if(shape, &Dim::grows) > 1)
        return "it relates every moment of the audio to every other, so it would have to wait for the end. Attend over "
               "a cache of fixed length instead";
    const auto wobbles = [](const Dim& size) { return !size.isConstant() && !size.grows(); };
    return std::ranges::any_of(shape, wobbles) ? fromTheEnd : nullptr;
}

void requireTimeWithinLimits(const Shape& shape) {
    const int time = timeAxis(shape);
    if (time < 0)
        return;
    const Dim& frames = shape[time];
    const double rate = frames.growthPerPeriod() / static_cast<double>(frames.period());
    if (rate > static_cast<double>(limits::periodSamples) ||
        std::abs(frames.realAt(0)) > static_cast<double>(limits::latencySamples) * rate + 1)
        throw ModelError("it stretches or shifts time by more than the limit of " +
                         std::to_string(limits::latencySamples) + " samples");
}

} // namespace

void requireStreamable(const Graph& graph) {
    std::vector<bool> isRead(graph.facts.size());
    for (const Node& node : graph.nodes)
        for (const Wire wire : node.inputs)
            isRead[wire] = true;
    for (const Wire wire : graph.outputs)
        isRead[wire] = true;

    for (const Node& node : graph.nodes)
        blaming(node.origin, [&] {
            const char* reason = std::visit(Obstacle{graph, node, isRead}, node.op);
            for (const Wire wire : node.outputs) {
                reason = reason ? reason : shapeObstacle(graph.shape(wire));
                requireTimeWithinLimits(graph.shape(wire));
            }
            if (reason)
                throw ModelError(std::string("cannot stream: ") + reason);
        });
}

} // namespace tactus::pulse
