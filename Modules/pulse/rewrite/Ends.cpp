// Parts that are concatenated before or after a stream.
#include "pulse/rewrite/Rewrite.h"

#include <algorithm>

namespace tactus::pulse {
namespace {

using namespace graph;

/// A few frames of a stream: frame j is its frame `begin + j * step`.
struct Excerpt {
    Wire stream;
    Dim begin = 0;
    int64_t step = 1;
};

std::optional<Excerpt> asExcerpt(const Graph& graph, Wire part, int axis) {
    Excerpt excerpt{part};
    for (Wire& wire = excerpt.stream; !graph.shape(wire)[axis].grows(); wire = graph.producer(wire).inputs[0]) {
        const auto repeatsOneFrame = [&] {
            Shape one = graph.shape(wire);
            one[axis] = 1;
            const std::vector<Wire>& in = graph.producer(wire).inputs;
            return (graph.madeBy<Broadcast>(wire) || graph.madeBy<Concat>(wire)) && graph.shape(in[0]) == one &&
                   std::ranges::count(in, in[0]) == std::ssize(in) && graph.shape(wire)[axis] != 1;
        };
        if (const auto* slice = graph.madeBy<Slice>(wire); slice && slice->axis == axis)
            excerpt = {wire, slice->begin + excerpt.begin * slice->step, excerpt.step * slice->step};
        else if (repeatsOneFrame())
            excerpt = {wire, 0, 0};
        else
            return {};
    }
    return excerpt;
}

/// Attaches parts to either end of a stream, from the inside out.
class Ends {
public:
    Ends(Builder& into, Wire middle, int timeAxis) : builder(into), stream(middle), axis(timeAxis), whole(middle) {}

    void attach(Wire part, bool before) {
        const Dim count = builder.size(part, axis);
        const Dim front = before ? count : 0, back = before ? 0 : count;
        const auto value = uniformValue(builder.graph(), part);
        const auto excerpt = asExcerpt(builder.graph(), part, axis);
        const bool adjoins = !std::exchange(before ? hasStart : hasEnd, true);

        if (value)
            whole = builder.pad(whole, axis, front, back, PadMode::Constant, *value);
        else if (const auto mode = excerpt && adjoins ? paddingMode(*excerpt, count, before) : std::nullopt)
            whole = builder.pad(whole, axis, front, back, *mode);
        else if (!excerpt || !splice(*excerpt, front, back))
            whole = builder.concat(before ? std::vector{part, whole} : std::vector{whole, part}, axis);
    }

    Wire result() const { return whole; }

private:
    std::optional<PadMode> paddingMode(const Excerpt& excerpt, const Dim& count, bool before) const {
        const Dim last = builder.size(stream, axis) - 1;
        if (excerpt.stream == stream && (excerpt.step == 0 || count == 1) && excerpt.begin == (before ? Dim(0) : last))
            return PadMode::Edge;
        if (excerpt.stream == stream && (excerpt.step == -1 || count == 1) &&
            excerpt.begin == (before ? count : last - 1))
            return PadMode::Reflect;
        return {};
    }

    /// Runs the excerpt's own stream alongside, shifted into place, and switches to it for those frames.
    bool splice(const Excerpt& excerpt, const Dim& front, const Dim& back) {
        const Dim inner = builder.size(whole, axis), length = inner + front + back,
                  source = builder.size(excerpt.stream, axis);
        const bool before = front != 0, repeats = excerpt.step == 0;
        const Dim shift = (before ? repeats ? front - 1 : 0 : inner) - excerpt.begin;
        if (!shift.isConstant() || (length - source).grows() ||
            (repeats ? excerpt.begin != (before ? 0 : source - 1) : excerpt.step != 1))
            return false;
        const Wire aligned = builder.pad(excerpt.stream, axis, shift, length - source - shift,
                                         repeats ? PadMode::Edge : PadMode::Constant);
        Shape alongTime(builder.rank(whole), 1);
        alongTime[axis] = inner;
        const Wire inside = builder.pad(builder.broadcast(builder.scalar(1, Type::Bool), alongTime), axis, front, back);
        whole = builder.elementwise(Function::Select, {inside, builder.pad(whole, axis, front, back), aligned});
        return true;
    }

    Builder& builder;
    Wire stream;
    int axis;
    Wire whole;
    bool hasStart = false, hasEnd = false;
};

} // namespace

/// What is left as a Concat has one constant beside the stream, or cannot stream.
Replacement attachEndsOfStream(const Match& match) {
    const auto* op = match.as<Concat>();
    const auto streams = [&](Wire wire) { return match.builder.size(wire, op->axis).grows(); };
    if (!op || std::ranges::count_if(match.in, streams) != 1)
        return {};
    const auto stream = std::ranges::find_if(match.in, streams);
    Ends ends(match.builder, *stream, op->axis);
    for (auto part = stream; part != match.in.begin();)
        ends.attach(*--part, true);
    for (auto part = stream + 1; part != match.in.end(); ++part)
        ends.attach(*part, false);
    return ends.result();
}

} // namespace tactus::pulse
