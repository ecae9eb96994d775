// The operators that move elements without computing any.
#include "offline/Operators.h"

#include "graph/Error.h"

#include <algorithm>

namespace tactus::offline {

using namespace graph;

namespace {

constexpr int64_t signalElementLimit = int64_t{1} << 28;

/// Fills `out`, which has elements, from the places in `x` that `strides` lead to.
void copyStrided(const Tensor& x, Extents strides, Tensor& out) {
    Extents rows = out.shape;
    int64_t rowSize = 1, step = 0;
    if (!rows.empty()) {
        rowSize = rows.back();
        step = strides.back();
        rows.pop_back();
    }
    double* to = out.data.data();
    for (const int64_t offset : offsetsOf(rows, strides))
        for (int64_t i = 0; i < rowSize; ++i)
            *to++ = x.data[offset + i * step];
}

/// Slice j of `out` along `axis` is slice `source(j)` of `x`, or `fill` where there is no such slice.
template <class Source>
void pick(const Tensor& x, int axis, Tensor& out, Source source, double fill = 0) {
    const Around from(x.shape, axis), to(out.shape, axis);
    double* next = out.data.data();
    for (int64_t outer = 0; outer < to.outer; ++outer)
        for (int64_t j = 0; j < to.size; ++j) {
            const int64_t i = source(j);
            const bool exists = i >= 0 && i < from.size;
            for (int64_t k = 0; k < to.inner; ++k)
                *next++ = exists ? x.data[(outer * from.size + i) * from.inner + k] : fill;
        }
}

int64_t modulo(int64_t value, int64_t period) {
    return (value % period + period) % period;
}

int64_t paddedSource(PadMode mode, int64_t index, int64_t size) {
    if (mode == PadMode::Constant || size == 0 || (index >= 0 && index < size))
        return index;
    if (mode == PadMode::Edge || size == 1)
        return std::clamp<int64_t>(index, 0, size - 1);
    if (mode == PadMode::Wrap)
        return modulo(index, size);
    const int64_t phase = modulo(index, 2 * size - 2);
    return std::min(phase, 2 * size - 2 - phase);
}

} // namespace

Around::Around(const Extents& extents, int axis)
    : outer(elementCount({extents.begin(), extents.begin() + axis})), size(extents[axis]),
      inner(elementCount({extents.begin() + axis + 1, extents.end()})) {}

Tensor zeros(Type type, Extents extents) {
    const int64_t count = elementCount(extents);
    if (count > signalElementLimit)
        throw ModelError("a signal of shape " + text(toShape(extents)) + " is too large to evaluate offline");
    return {type, std::move(extents), std::vector<double>(static_cast<size_t>(count))};
}

std::vector<int64_t> offsetsOf(const Extents& extents, const Extents& strides) {
    std::vector<int64_t> offsets{0};
    for (size_t axis = 0; axis < extents.size(); ++axis) {
        std::vector<int64_t> finer;
        finer.reserve(offsets.size() * static_cast<size_t>(extents[axis]));
        for (const int64_t offset : offsets)
            for (int64_t i = 0; i < extents[axis]; ++i)
                finer.push_back(offset + i * strides[axis]);
        offsets = std::move(finer);
    }
    return offsets;
}

Extents broadcastStrides(const Extents& extents) {
    Extents strides = rowMajorStrides(extents);
    for (size_t axis = 0; axis < extents.size(); ++axis)
        if (extents[axis] == 1)
            strides[axis] = 0;
    return strides;
}

Tensor fitted(const Tensor& x, const Extents& extents) {
    Tensor out = zeros(x.type, extents);
    if (out.data.empty())
        return out;
    for (size_t axis = 0; axis < extents.size(); ++axis)
        if (x.shape[axis] != 1 && x.shape[axis] < extents[axis])
            throw ModelError("a tensor of shape " + text(toShape(x.shape)) + " is too small for " +
                             text(toShape(extents)));
    copyStrided(x, broadcastStrides(x.shape), out);
    return out;
}

int64_t resolveIndex(double index, int64_t size) {
    if (!(index >= static_cast<double>(-size) && index < static_cast<double>(size)))
        return -1;
    const auto whole = static_cast<int64_t>(index);
    return whole < 0 ? whole + size : whole;
}

void compute(const Transpose& op, const Call& call) {
    const Extents original = rowMajorStrides(call.in().shape);
    Extents strides(original.size());
    std::ranges::transform(op.order, strides.begin(), [&](int axis) { return original[axis]; });
    copyStrided(call.in(), std::move(strides), call.out());
}

void compute(const Reshape&, const Call& call) {
    // Where frames do not divide the stream, each of its rows loses its own last partial frame.
    const std::vector<double>& from = call.in().data;
    std::vector<double>& to = call.out().data;
    if (from.empty())
        return;
    const int64_t rows = call.timeAxis < 0 ? 1 : Around(call.in().shape, call.timeAxis).outer;
    const int64_t fromSize = std::ssize(from) / rows, toSize = std::ssize(to) / rows;
    if (fromSize == toSize || std::ssize(to) % rows != 0) {
        std::copy_n(from.begin(), std::min(from.size(), to.size()), to.begin());
        return;
    }
    for (int64_t row = 0; row < rows; ++row)
        std::copy_n(from.begin() + row * fromSize, std::min(fromSize, toSize), to.begin() + row * toSize);
}

void compute(const Broadcast&, const Call& call) {
    call.out() = fitted(call.in(), call.out().shape);
}

void compute(const Slice& op, const Call& call) {
    const int64_t begin = op.begin.at(call.length);
    pick(call.in(), op.axis, call.out(), [&](int64_t j) { return begin + j * op.step; });
}

void compute(const Concat& op, const Call& call) {
    Tensor& out = call.out();
    const Around to(out.shape, op.axis);
    int64_t filled = 0;
    for (const Tensor* input : call.inputs) {
        Extents extents = out.shape;
        const int64_t size = extents[op.axis] = std::min(input->shape[op.axis], to.size - filled);
        const Tensor part = fitted(*input, extents);
        for (int64_t outer = 0; outer < to.outer; ++outer)
            std::copy_n(part.data.begin() + outer * size * to.inner, size * to.inner,
                        out.data.begin() + (outer * to.size + filled) * to.inner);
        filled += size;
    }
}

void compute(const Pad& op, const Call& call) {
    const int64_t before = op.before.at(call.length), size = call.in().shape[op.axis];
    pick(call.in(), op.axis, call.out(), [&](int64_t j) { return paddedSource(op.mode, j - before, size); }, op.value);
}

void compute(const Window& op, const Call& call) {
    Extents strides = rowMajorStrides(call.in().shape);
    strides.push_back(strides[op.axis] * op.stride);
    strides[op.axis] *= op.shift;
    copyStrided(call.in(), std::move(strides), call.out());
}

void compute(const Gather& op, const Call& call) {
    const int64_t size = call.in().shape[op.axis];
    pick(call.in(), op.axis, call.out(), [&](int64_t j) { return resolveIndex(call.in(1).data[j], size); });
}

} // namespace tactus::offline
