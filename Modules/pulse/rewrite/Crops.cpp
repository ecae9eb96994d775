// Each layer of a network without padding is shorter than the one before, and so would run as a stage of its own, with
// a tape for every wire. Here all layers get the same length, and the frames that this adds are cropped at the end.
#include "pulse/rewrite/Rewrite.h"

#include <algorithm>

namespace tactus::pulse {
namespace {

using namespace graph;

/// A stream without its first `frames`.
struct Cropped {
    Wire whole;
    int64_t frames = 0;
};

Cropped asCropped(const Graph& graph, Wire wire) {
    const int time = timeAxis(graph.shape(wire));
    Cropped cropped{wire};
    while (const auto* slice = graph.madeBy<Slice>(cropped.whole)) {
        const Wire source = graph.producer(cropped.whole).inputs[0];
        if (slice->axis != time || slice->step != 1 || !slice->begin.isConstant() ||
            graph.shape(cropped.whole)[time] + slice->begin != graph.shape(source)[time])
            break;
        cropped = {source, cropped.frames + slice->begin.value()};
    }
    return cropped;
}

Wire crop(Builder& builder, Wire wire, int64_t frames) {
    return builder.pad(wire, timeAxis(builder.shape(wire)), -frames, 0);
}

/// By how many frames a convolution shortens a stream that was not padded for it alone; else 0.
int64_t framesLost(const Graph& graph, const Op& op, const std::vector<Wire>& in) {
    const auto* conv = std::get_if<Conv>(&op);
    const int time = conv ? timeAxis(graph.shape(in[0])) : -1;
    if (time < 2 || conv->strides[time - 2] != 1)
        return 0;
    const int64_t span = (graph.shape(in[1])[time].value() - 1) * conv->dilations[time - 2];
    const auto* pad = graph.madeBy<Pad>(in[0]);
    return pad && pad->axis == time && pad->before.value() <= span ? 0 : span;
}

bool padsAlongTime(const Graph& graph, const Node& node) {
    const int time = timeAxis(graph.shape(node.outputs[0]));
    const auto* pad = std::get_if<Pad>(&node.op);
    const auto* concat = std::get_if<Concat>(&node.op);
    return (pad && pad->axis == time) || (concat && concat->axis == time) ||
           std::holds_alternative<ConvTranspose>(node.op);
}

/// Padding must adjoin the real frames, so a crop before it would cost a copy.
bool gainsFromLateCrops(const Graph& graph) {
    std::vector<bool> shortened(graph.facts.size());
    int convolutions = 0;
    for (const Node& node : graph.nodes) {
        const bool follows = std::ranges::any_of(node.inputs, [&](Wire wire) { return shortened[wire]; });
        if (follows && padsAlongTime(graph, node))
            return false;
        const bool shortens = framesLost(graph, node.op, node.inputs) > 0;
        convolutions += shortens;
        for (const Wire wire : node.outputs)
            shortened[wire] = follows || shortens;
    }
    return convolutions > 1;
}

Replacement padConvolution(const Match& match) {
    Builder& builder = match.builder;
    const int64_t span = framesLost(builder.graph(), match.op, match.in);
    if (span == 0)
        return {};
    const auto [whole, frames] = asCropped(builder.graph(), match.in[0]);
    const Wire padded = builder.pad(whole, timeAxis(builder.shape(whole)), span, 0);
    return crop(builder, builder.conv(padded, match.in[1], *match.as<Conv>()), frames + span);
}

/// A node that keeps the length and has no state works frame by frame, so the crop that its inputs share can follow it.
Replacement cropAfterwards(const Match& match) {
    Builder& builder = match.builder;
    Shape shape = match.result.shape;
    const int time = timeAxis(shape);
    if (time < 0 || match.as<Recurrent>() || match.as<Scan>())
        return {};
    std::optional<int64_t> shared;
    for (const Wire wire : match.in)
        if (const int axis = timeAxis(builder.shape(wire)); axis >= 0) {
            const bool keepsLength = builder.size(wire, axis) == shape[time];
            shared = std::min(shared.value_or(INT64_MAX), keepsLength ? asCropped(builder.graph(), wire).frames : 0);
        }
    if (shared.value_or(0) == 0)
        return {};

    std::vector<Wire> longer = match.in;
    for (Wire& wire : longer)
        if (timeAxis(builder.shape(wire)) >= 0) {
            const auto [whole, frames] = asCropped(builder.graph(), wire);
            wire = crop(builder, whole, frames - *shared);
        }
    shape[time] = shape[time] + *shared;
    return crop(builder, builder.appendOne(match.op, std::move(longer), match.result.type, shape), *shared);
}

} // namespace

std::optional<Graph> withLateCrops(const Graph& graph) {
    constexpr Rule rules[] = {padConvolution, cropAfterwards};
    return gainsFromLateCrops(graph) ? std::optional(rewrite(graph, rules)) : std::nullopt;
}

} // namespace tactus::pulse
