#include "pulse/Timing.h"

#include <algorithm>
#include <cmath>

namespace tactus::pulse {
namespace {

using namespace graph;

/// Counts of a wire's frames after T samples of input.
struct Progress {
    Dim ready;             ///< that depend on no later sample
    Dim touched;           ///< up to the last that depends on any of those samples
    double startDelay = 0; ///< samples for which its first frames wait, if they are a reflection of later ones
};

double rateOf(const Dim& frames) {
    return frames.growthPerPeriod() / static_cast<double>(frames.period());
}

int64_t delayOf(const Progress& progress) {
    return (Dim::streamLength() - progress.ready * Dim::real(1 / rateOf(progress.ready))).greatest();
}

/// Output frame j reads the input from frame `j * step + first` to frame `j * step + last`.
Progress sliding(const Progress& in, int64_t step, int64_t first, int64_t last) {
    return {floorDivide(in.ready - last - 1, step) + 1, floorDivide(in.touched - first - 1, step) + 1, in.startDelay};
}

struct Advance {
    const Graph& graph;
    const Node& node;
    const Progress& in;
    int time; ///< of the first input

    int64_t span(int64_t dilation) const { return (graph.shape(node.inputs[1])[time].value() - 1) * dilation; }
    Progress padded(int64_t frames, bool reflects = false) const {
        const double samples = static_cast<double>(frames) / rateOf(in.ready);
        return {in.ready + frames, in.touched + frames,
                reflects ? std::max(in.startDelay, static_cast<double>(delayOf(in))) + samples
                         : in.startDelay - samples};
    }

    Progress operator()(const auto&) const { return in; }
    Progress operator()(const Slice& op) const {
        return op.axis == time ? sliding(in, op.step, op.begin.value(), op.begin.value()) : in;
    }
    Progress operator()(const Pad& op) const {
        return op.axis == time ? padded(op.before.value(), op.mode == PadMode::Reflect) : in;
    }
    Progress operator()(const Window& op) const {
        return op.axis == time ? sliding(in, op.shift, 0, (op.size - 1) * op.stride) : in;
    }
    Progress operator()(const Conv& op) const {
        return time < 2 ? in : sliding(in, op.strides[time - 2], 0, span(op.dilations[time - 2]));
    }
    Progress operator()(const ConvTranspose& op) const {
        if (time < 2)
            return in;
        return {in.ready * op.strides[time - 2],
                (in.touched - 1) * op.strides[time - 2] + span(op.dilations[time - 2]) + 1, in.startDelay};
    }
    Progress operator()(const Concat& op) const {
        int64_t before = 0;
        for (const Wire part : node.inputs) {
            if (graph.shape(part)[op.axis].grows())
                return padded(before);
            before += graph.shape(part)[op.axis].at(0);
        }
        return in;
    }
    Progress operator()(const Reshape&) const {
        const auto frameSize = [](const Shape& shape) {
            return elementCount(extentsAt({shape.begin() + timeAxis(shape) + 1, shape.end()}, 0));
        };
        const int64_t from = frameSize(graph.shape(node.inputs[0])), to = frameSize(graph.shape(node.outputs[0]));
        return from == to
                   ? in
                   : Progress{floorDivide(in.ready * from, to), ceil(divide(in.touched * from, to)), in.startDelay};
    }
};

double multiplyAdds(const Graph& graph, const Node& node, int64_t length) {
    const auto ofBody = [](const Graph& body) {
        double total = 0;
        for (const Node& inner : body.nodes)
            total += multiplyAdds(body, inner, 0);
        return total;
    };
    if (const auto* scan = std::get_if<Scan>(&node.op))
        return ofBody(*scan->body) * graph.shape(node.inputs[scan->carriedCount])[0].realAt(length);
    if (const auto* loop = std::get_if<Loop>(&node.op))
        return ofBody(*loop->body) * static_cast<double>(loop->maxIterations);
    const bool multiplies = std::holds_alternative<Conv>(node.op) || std::holds_alternative<ConvTranspose>(node.op) ||
                            std::holds_alternative<MatMul>(node.op) || std::holds_alternative<Recurrent>(node.op);
    return multiplies ? workOf(graph, node, length) : 0;
}

bool carriesState(const Graph& graph, const Node& node) {
    if (const auto* scan = std::get_if<Scan>(&node.op))
        return scan->carriedCount > 0 && graph.shape(node.inputs[scan->carriedCount])[0].grows();
    return std::holds_alternative<Recurrent>(node.op) && graph.shape(node.inputs[0])[0].grows();
}

} // namespace

int64_t alignmentOf(const Graph& graph) {
    return std::max<int64_t>(0, -(graph.shape(graph.outputs[0])[1] - Dim::streamLength()).greatest());
}

std::vector<NodeTiming> traceTiming(const Graph& graph, runtime::PlanFacts& facts) {
    const Dim samples = Dim::streamLength();
    std::vector<std::optional<Progress>> progress(graph.facts.size());
    std::vector<int64_t> delays(graph.facts.size());
    std::vector<NodeTiming> timings;
    for (int index = 0; index < std::ssize(graph.nodes); ++index) {
        const Node& node = graph.nodes[index];
        std::optional<Progress> joined;
        std::optional<int64_t> latest;
        if (node.outputs[0] == graph.inputs[0])
            joined = {samples, samples};
        for (const Wire wire : node.inputs)
            if (const auto& in = progress[wire]) {
                joined = joined ? Progress{min(joined->ready, in->ready), max(joined->touched, in->touched),
                                           std::max(joined->startDelay, in->startDelay)}
                                : *in;
                latest = std::max(latest.value_or(delays[wire]), delays[wire]);
            }
        if (!joined || timeAxis(graph.shape(node.outputs.front())) + timeAxis(graph.shape(node.outputs.back())) == -2)
            continue;

        const int time = node.inputs.empty() ? -1 : timeAxis(graph.shape(node.inputs[0]));
        const Progress out = std::visit(Advance{graph, node, *joined, time}, node.op);
        const double samplesPerFrame = 1 / rateOf(out.ready);
        const int64_t delay =
            out.startDelay > 0 ? std::max<int64_t>(delayOf(out), std::llround(out.startDelay)) : delayOf(out);
        for (const Wire wire : node.outputs) {
            progress[wire] = out;
            delays[wire] = delay;
        }
        // The difference between two long inputs leaves out the edges.
        const int64_t stretch = out.ready.period() << 24;
        const double work = (multiplyAdds(graph, node, 2 * stretch) - multiplyAdds(graph, node, stretch)) /
                            static_cast<double>(stretch);
        timings.push_back({index, samplesPerFrame, delay, delay - latest.value_or(0), work});
        facts.multiplyAddsPerSample += work;
        facts.recurrent = facts.recurrent || carriesState(graph, node);
    }

    if (const auto& out = progress[graph.outputs[0]]) {
        for (int64_t length = 0; length < std::max(out->ready.period(), out->touched.period()); ++length)
            facts.receptiveFieldSamples =
                std::max(facts.receptiveFieldSamples, out->touched.at(length + 1) - out->ready.at(length));
        facts.tailSamples = std::max<int64_t>(0, (out->touched - samples).greatest() + facts.alignmentSamples);
    }
    return timings;
}

} // namespace tactus::pulse
