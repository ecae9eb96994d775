#pragma once

#include "pulse/Pulse.h"

namespace tactus::pulse {

/// The least amount by which the output is shorter than the input, and at least 0.
int64_t alignmentOf(const graph::Graph& graph);

/// Follows each wire of a streamable graph through time. Fills in the receptive field, the tail, whether there
/// is a recurrence, and the multiply-adds; `facts` must have the alignment.
std::vector<NodeTiming> traceTiming(const graph::Graph& graph, runtime::PlanFacts& facts);

} // namespace tactus::pulse
