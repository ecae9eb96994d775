#pragma once

#include "graph/Dim.h"

namespace tactus::graph {

/// Float plays as float32. Int is exact up to 2^53 and does not wrap. Bool is 0 or 1.
enum class Type { Float, Int, Bool };

/// A row-major array. Every type is held as double.
struct Tensor {
    Type type = Type::Float;
    Extents shape;
    std::vector<double> data;
};

/// The product of the sizes, saturating at 2^62.
int64_t elementCount(const Extents& extents);
/// Throws ModelError for a negative size, or more elements or axes than the limits allow.
void requireWithinLimits(const Extents& extents);
Extents rowMajorStrides(const Extents& extents);
/// Steps `index` to the next element in row-major order. Returns false after the last one.
bool nextIndex(Extents& index, const Extents& extents);

} // namespace tactus::graph
