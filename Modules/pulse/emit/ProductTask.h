#pragma once

#include "pulse/emit/Products.h"

/// What the files that make a Product share.
namespace tactus::pulse {

/// The taps of a term that one cursor reaches.
struct Reading {
    size_t term;
    View window;        ///< the output's axes, then one for each of the term's Taps
    Extents tapOffsets; ///< in the window
    Extents tapIndices; ///< in the term's weights
};

struct Product::Task {
    Linear linear;
    kernels::Lanes mode;
    int laneAxis;
    std::vector<Reading> readings;
    View output;
    std::optional<View> summand, sum;
    std::shared_ptr<Task> follower;
};

/// What to put in the lanes, and which axis that is.
std::pair<kernels::Lanes, int> cheapestLanes(const Program& program, const Linear& linear,
                                             const ForcesCopy& forcesCopy);
Order outputOrder(const Linear& linear, int laneAxis);

void linkProduct(Linker& linker, const Product::Task& task);

} // namespace tactus::pulse
