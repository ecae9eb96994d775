#pragma once

#include "graph/Tensor.h"

#include <optional>

namespace tactus::graph {

/// Indices that are `first` plus nested, evenly spaced runs, as those of a sliced assignment or an unfold are.
struct Lattice {
    int64_t first = 0;
    Extents counts, steps; ///< outermost first
    bool distinct = true;
};

/// Nothing if there are no indices, if they follow no such pattern, or if one lies outside an axis of `size`.
std::optional<Lattice> asLattice(const Tensor& indices, int64_t size);

} // namespace tactus::graph
