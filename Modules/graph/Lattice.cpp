#include "graph/Lattice.h"

#include <cstdlib>

namespace tactus::graph {

std::optional<Lattice> asLattice(const Tensor& indices, int64_t size) {
    Extents points;
    for (const double index : indices.data) {
        if (!(index >= static_cast<double>(-size) && index < static_cast<double>(size)))
            return {};
        points.push_back(static_cast<int64_t>(index) + (index < 0 ? size : 0));
    }
    if (points.empty())
        return {};
    Lattice lattice{points[0]};
    for (int64_t reach = 0; points.size() > 1;) {
        const int64_t step = points[1] - points[0];
        size_t count = 2;
        while (count < points.size() && points[count] - points[count - 1] == step)
            ++count;
        if (points.size() % count != 0)
            return {};
        Extents starts;
        for (size_t i = 0; i < points.size(); ++i) {
            if (i % count == 0)
                starts.push_back(points[i]);
            else if (points[i] - points[i - 1] != step)
                return {};
        }
        lattice.counts.insert(lattice.counts.begin(), static_cast<int64_t>(count));
        lattice.steps.insert(lattice.steps.begin(), step);
        lattice.distinct = lattice.distinct && std::abs(step) > reach;
        reach += std::abs(step) * (static_cast<int64_t>(count) - 1);
        points = std::move(starts);
    }
    return lattice;
}

} // namespace tactus::graph
