#include "pulse/emit/Indexing.h"

#include "graph/Lattice.h"
#include "pulse/emit/Maps.h"
#include "pulse/emit/Moves.h"

#include <algorithm>

namespace tactus::pulse {
namespace {

using graph::Lattice;

void linkIndexed(Linker& linker, kernels::Kernel kernel, const View& table, const View& indices, const View& list,
                 int axis, kernels::Function combine) {
    const int64_t width = floatsPer(list.type);
    std::vector<Loop> loops = linker.loopsOver({list.withoutAxis(axis), table.withoutAxis(axis)});
    const bool adjacent = !loops.empty() && !loops.back().perFrame && loops.back().strides == Extents{width, width};
    const Loop lanes = takeLoop(loops, adjacent ? std::ssize(loops) - 1 : -1, 2);
    const Dim& entries = list.shape[axis];
    const Loop rows{
        entries.grows() ? 1 : entries.value(), entries.grows(), 1, {list.strides[axis], table.strides[axis]}};

    linker.nest(loops, rows, {list, table}, [&](const Linker::Operands& at) {
        const kernels::Operand index = linker.rowsOf(indices, 0);
        linker.addStep(kernel, kernels::Indexed{static_cast<int32_t>(table.shape[axis].value()),
                                                static_cast<int32_t>(lanes.size * width), rows.count(), at[1], index,
                                                at[0], combine, list.type == Type::Int});
    });
}

/// `axis` is cut to size 1, and the lattice's axes are added at the end.
View onLattice(const View& view, int axis, const Lattice& lattice) {
    View result = view.sliced(axis, lattice.first, 1);
    for (size_t i = 0; i < lattice.counts.size(); ++i) {
        result.shape.emplace_back(lattice.counts[i]);
        result.strides.push_back(view.strides[axis] * lattice.steps[i]);
    }
    return result;
}

/// The list's entries, in the shape that `onLattice` gives the table.
View inTurn(const View& list, int axis, const Lattice& lattice) {
    return onLattice(list, axis, {0, lattice.counts, graph::rowMajorStrides(lattice.counts)});
}

} // namespace

View emitGather(Program& program, const View& data, const View& indices, const graph::Tensor* known, int axis,
                const Shape& shape) {
    const Order natural = naturalOrder(data);
    const View list = program.allocate(data.type, shape, withInnermost(natural, natural.back(), shape));
    if (const auto lattice = known ? asLattice(*known, data.shape[axis].value()) : std::nullopt) {
        program.emit({data}, {list}, [=](Linker& linker) {
            linkCopy(linker, onLattice(data, axis, *lattice), inTurn(list, axis, *lattice));
        });
        return list;
    }
    program.emit({data, indices}, {list}, [=](Linker& linker) {
        linkIndexed(linker, kernels::erased<kernels::Indexed, kernels::gather>, data, indices, list, axis, {});
    });
    return list;
}

View emitScatter(Program& program, const View& data, const View& indices, const graph::Tensor* known,
                 const View& updates, const graph::Scatter& scatter, bool inPlace) {
    if (updates.isEmpty())
        return data;
    const int axis = scatter.axis;
    const bool replaces = scatter.combine == graph::Function::Cast;
    auto lattice = known && replaces ? asLattice(*known, data.shape[axis].value()) : std::nullopt;
    // Where one place is written twice, the order matters.
    if (lattice && !lattice->distinct)
        lattice.reset();
    const View table = inPlace ? data : program.allocate(data.type, data.shape, naturalOrder(data));

    std::vector<View> reads{data, updates};
    if (!lattice)
        reads.push_back(indices);
    program.emit(reads, {table}, [=](Linker& linker) {
        if (!inPlace)
            linkCopy(linker, data, table);
        if (lattice)
            linkCopy(linker, inTurn(updates, axis, *lattice), onLattice(table, axis, *lattice));
        else
            linkIndexed(linker, kernels::erased<kernels::Indexed, kernels::scatter>, table, indices, updates, axis,
                        kernelFunction(scatter.combine, Type::Float));
    });
    return table;
}

} // namespace tactus::pulse
