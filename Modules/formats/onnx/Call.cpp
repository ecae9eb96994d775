#include "formats/onnx/Call.h"

#include <algorithm>
#include <cmath>

namespace tactus::formats::onnx {
namespace {

/// Far above any real attribute, and low enough that the product of two cannot overflow.
int64_t bounded(int64_t value, Text name) {
    constexpr int64_t largest = int64_t{1} << 30;
    if (value > largest || value < -largest)
        throw ModelError("its attribute " + inQuotes(name) + " is out of range: " + std::to_string(value));
    return value;
}

[[noreturn]] void refuseMissing(Text name) {
    throw ModelError("its attribute " + inQuotes(name) + " is missing");
}

} // namespace

const Value& Call::value(size_t input) const {
    if (!has(input))
        throw ModelError("its input " + std::to_string(input + 1) + " is missing");
    return inputs[input];
}

Wire Call::weights(size_t input) const {
    const Tensor* known = builder.constantOf(in(input));
    scope.context.spend(known ? std::ssize(known->data) / 256 : 0);
    if (known && std::ranges::any_of(known->data, [](double weight) { return !std::isfinite(weight); }))
        throw ModelError("its weights are not all finite, as after training that diverged");
    return in(input);
}

Shape Call::shape(size_t input) const {
    return builder.shape(value(input).symbolic ? value(input).wire : in(input));
}

Dim Call::size(size_t input) const {
    const std::vector<Dim> all = sizes(input);
    if (all.size() != 1)
        throw ModelError("its input " + std::to_string(input + 1) + " must be a single number");
    return all[0];
}

std::vector<Dim> Call::list(Text attributeName, size_t input) const {
    if (const Attribute* found = attribute(attributeName)) {
        scope.context.spend(std::ssize(found->integers));
        return toShape(found->integers);
    }
    return has(input) ? sizes(input) : std::vector<Dim>{};
}

int64_t Call::integer(Text name, std::optional<int64_t> fallback) const {
    if (const Attribute* found = attribute(name))
        return found->integers.empty() ? 0 : bounded(found->integers[0], name);
    if (!fallback)
        refuseMissing(name);
    return *fallback;
}

double Call::real(Text name, double fallback) const {
    const Attribute* found = attribute(name);
    if (found && !found->reals.empty() && std::isnan(found->reals[0]))
        throw ModelError("its attribute " + inQuotes(name) + " is NaN");
    return !found ? fallback : found->reals.empty() ? 0 : found->reals[0];
}

Extents Call::integers(Text name, size_t count, int64_t fallback) const {
    const Attribute* found = attribute(name);
    Extents all(count, fallback);
    if (!found || found->integers.empty())
        return all;
    if (found->integers.size() != count)
        throw ModelError("its attribute " + inQuotes(name) + " must have " + std::to_string(count) + " values");
    std::ranges::transform(found->integers, all.begin(), [&](int64_t each) { return bounded(each, name); });
    return all;
}

Text Call::choice(Text name, std::initializer_list<Text> choices) const {
    const Attribute* found = attribute(name);
    if (!found || found->text.empty())
        return *choices.begin();
    if (std::ranges::find(choices, found->text) == choices.end())
        throw ModelError("its " + inQuotes(name) + " is " + inQuotes(found->text) + ", which is not supported");
    return found->text;
}

const GraphProto& Call::subgraph(Text name) const {
    const Attribute* found = attribute(name);
    if (!found || !found->graph)
        refuseMissing(name);
    return *found->graph;
}

std::vector<int> Call::axes(size_t input, int ofRank) const {
    std::vector<int> all;
    for (const Dim& each : list("axes", input)) {
        const int next = axisOf(each.value(), ofRank);
        if (std::ranges::find(all, next) != all.end())
            throw ModelError("it names the axis " + std::to_string(next) + " twice");
        all.push_back(next);
    }
    return all;
}

int Call::axisOf(int64_t axis, int ofRank) {
    if (axis < -ofRank || axis >= ofRank)
        throw ModelError("there is no axis " + std::to_string(axis) + " among " + std::to_string(ofRank));
    return static_cast<int>(axis < 0 ? axis + ofRank : axis);
}

std::optional<int64_t> Call::exportedLength(const Dim& size) const {
    const auto& fixed = scope.context.fixedLength;
    return fixed && !size.isConstant() ? std::optional(fixed->samples) : std::nullopt;
}

Dim Call::settled(const Dim& size) const {
    return size.grows() ? size : Dim(size.at(exportedLength(size).value_or(0)));
}

} // namespace tactus::formats::onnx
