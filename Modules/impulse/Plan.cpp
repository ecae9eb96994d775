#include "impulse/Impulse.h"

#include "graph/Builder.h"
#include "pulse/Pulse.h"

namespace tactus::impulse {
namespace {

std::shared_ptr<const runtime::Plan> planOf(std::span<const float> taps) {
    using namespace graph;
    const int64_t length = std::ssize(taps);
    Builder builder;
    builder.setOrigin({"impulse response", "Conv"});
    const Wire input = builder.input(Type::Float, {1, Dim::streamLength()});
    const Wire weights = builder.constant({Type::Float, {1, 1, length}, {taps.rbegin(), taps.rend()}});
    const Wire padded = builder.pad(builder.insertAxis(input, 0), 2, length - 1, 0);
    const Wire output = builder.removeAxis(builder.conv(padded, weights), 0);
    return pulse::pulse({.graph = std::move(builder).finish({output})}).plan;
}

} // namespace

std::vector<std::shared_ptr<const runtime::Plan>> plansOf(std::span<const float> taps) {
    std::vector<std::shared_ptr<const runtime::Plan>> plans;
    for (size_t first = 0; first < taps.size(); first += segmentTaps)
        plans.push_back(planOf(taps.subspan(first, std::min<size_t>(taps.size() - first, segmentTaps))));
    return plans;
}

} // namespace tactus::impulse
