#include "graph/Tensor.h"

#include "graph/Error.h"
#include "graph/Limits.h"

#include <algorithm>

namespace tactus::graph {

int64_t elementCount(const Extents& extents) {
    double count = 1;
    for (const int64_t extent : extents)
        count *= static_cast<double>(extent);
    return static_cast<int64_t>(std::clamp(count, -0x1p62, 0x1p62));
}

void requireWithinLimits(const Extents& extents) {
    if (std::ssize(extents) > limits::rank)
        throw ModelError("a tensor has more than the limit of " + std::to_string(limits::rank) + " axes");
    Extents nonEmpty;
    for (const int64_t extent : extents) {
        if (extent < 0)
            throw ModelError("a tensor has a negative size: " + text(toShape(extents)));
        nonEmpty.push_back(std::max<int64_t>(extent, 1));
    }
    if (elementCount(nonEmpty) > limits::tensorElements)
        throw ModelError("a tensor of shape " + text(toShape(extents)) + " has more than the limit of " +
                         std::to_string(limits::tensorElements) + " elements");
}

Extents rowMajorStrides(const Extents& extents) {
    Extents strides(extents.size(), 1);
    for (size_t axis = extents.size(); axis > 1; --axis)
        strides[axis - 2] = strides[axis - 1] * extents[axis - 1];
    return strides;
}

bool nextIndex(Extents& index, const Extents& extents) {
    for (size_t axis = extents.size(); axis-- > 0;) {
        if (++index[axis] < extents[axis])
            return true;
        index[axis] = 0;
    }
    return false;
}

} // namespace tactus::graph
