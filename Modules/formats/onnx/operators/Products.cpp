// Matrix products.
#include "formats/onnx/Lowering.h"
#include "formats/onnx/TimeAxis.h"

#include <algorithm>
#include <cmath>

namespace tactus::formats::onnx {
namespace {

Wire swapLastAxes(Builder& builder, Wire x) {
    return builder.moveAxis(x, builder.rank(x) - 1, builder.rank(x) - 2);
}

Wire multiply(Builder& builder, Wire a, Wire b) {
    if (builder.rank(b) != 2 || !isFixed(builder.shape(b)) || builder.size(a, builder.rank(a) - 1).grows())
        return builder.matMul(a, b);
    return withTimeApart(builder, {a}, [&](const Wires& x) { return builder.matMul(x[0], b); });
}

Results matMul(Call& call) {
    Builder& builder = call.builder;
    const bool rowVector = call.rank(0) == 1, columnVector = call.rank(1) == 1;
    const Wire a = call.weights(0), b = call.weights(1);
    Wire y = multiply(builder, rowVector ? builder.insertAxis(a, 0) : a, columnVector ? builder.insertAxis(b, 1) : b);
    if (rowVector)
        y = builder.removeAxis(y, builder.rank(y) - 2);
    return columnVector ? builder.removeAxis(y, builder.rank(y) - 1) : y;
}

Results gemm(Call& call) {
    Builder& builder = call.builder;
    auto factor = [&](size_t input, Text flag) {
        return call.flag(flag) ? swapLastAxes(builder, call.weights(input)) : call.weights(input);
    };
    const Wire a = factor(0, "transA"), b = factor(1, "transB");
    Wires terms{multiply(builder, a, b)};
    if (call.has(2))
        terms.push_back(call.weights(2));
    return withTimeApart(builder, terms, [&](const Wires& x) {
        const Term y = Term(builder, x[0]).scaled(call.real("alpha", 1));
        return (call.has(2) ? y + Term(builder, x[1]).scaled(call.real("beta", 1)) : y).wire;
    });
}

/// An Einsum's operand, with a letter for each axis.
struct Labelled {
    Wire wire;
    std::string labels;

    bool has(char label) const { return labels.find(label) != std::string::npos; }
    int axis(char label) const { return static_cast<int>(labels.find(label)); }
};

/// The axes of an ellipsis get the codes from `count` down to 1, so that they line up from the right.
std::string expandEllipsis(std::string labels, int64_t count) {
    const size_t at = labels.find("...");
    if (at == std::string::npos)
        return labels;
    labels.erase(at, 3);
    for (int64_t code = 1; code <= count; ++code)
        labels.insert(at, 1, static_cast<char>(code));
    return labels;
}

/// Transposes to the order of `labels`, with an axis of size 1 for each that `x` lacks.
Wire arranged(Builder& builder, const Labelled& x, const std::string& labels) {
    std::vector<int> order;
    Shape shape;
    for (const char label : labels) {
        if (x.has(label))
            order.push_back(x.axis(label));
        shape.push_back(x.has(label) ? builder.size(x.wire, x.axis(label)) : 1);
    }
    return builder.reshape(builder.transpose(x.wire, order), shape);
}

/// Takes the diagonal of each repeated label, and sums over the labels that `needed` lacks.
Labelled simplified(Call& call, Labelled x, const std::string& needed) {
    Builder& builder = call.builder;
    for (int axis = static_cast<int>(x.labels.size()); axis-- > 0;) {
        const int first = x.axis(x.labels[axis]);
        if (first == axis && needed.find(x.labels[axis]) != std::string::npos)
            continue;
        Term summed(builder, x.wire);
        if (first != axis) {
            const Wire positions = counter(call.scope, builder.size(x.wire, axis));
            const int rank = builder.rank(x.wire);
            summed = alongAxis(builder, positions, first, rank)
                         .equals(alongAxis(builder, positions, axis, rank))
                         .select(summed, 0);
        }
        x.wire = builder.removeAxis(summed.reduce(Reduction::Sum, {axis}).wire, axis);
        x.labels.erase(axis, 1);
    }
    return x;
}

/// Only the summed axes are merged: other free ones become batch axes, so that time stays an axis of its own.
Labelled contracted(Builder& builder, const Labelled& a, const Labelled& b, const std::string& needed) {
    std::string batch, summed, row = "<", column = ">";
    for (const char label : a.labels + b.labels) {
        if ((batch + summed).find(label) != std::string::npos)
            continue;
        (needed.find(label) == std::string::npos ? summed : batch) += label;
        if (a.has(label) != b.has(label))
            (a.has(label) ? row : column) = label;
    }
    if (summed.empty())
        return {builder.mul(arranged(builder, a, batch), arranged(builder, b, batch)), batch};
    std::erase(batch, row[0]);
    std::erase(batch, column[0]);
    auto matrix = [&](const Labelled& x, const std::string& free) {
        const Wire wire = arranged(builder, x, batch + free + summed);
        Shape shape = builder.shape(wire);
        shape[batch.size() + 1] = product(shape, batch.size() + 1);
        shape.resize(batch.size() + 2);
        return builder.reshape(wire, shape);
    };
    const Wire left = matrix(a, row), right = swapLastAxes(builder, matrix(b, column));
    return {builder.matMul(left, right), batch + row + column};
}

Results einsum(Call& call) {
    constexpr size_t longestEquation = 512;
    const Attribute* given = call.attribute("equation");
    std::string equation(given ? given->text.substr(0, longestEquation + 1) : "");
    auto refuse = [&] { throw ModelError("its equation " + inQuotes(equation) + " does not fit its inputs"); };
    if (equation.size() > longestEquation)
        refuse();
    std::erase(equation, ' ');
    const size_t arrow = equation.find("->");
    const std::string terms = equation.substr(0, arrow) + ",";

    std::vector<Labelled> operands;
    std::string all;
    int64_t ellipsisAxes = 0;
    for (size_t begin = 0; begin < terms.size(); begin = terms.find(',', begin) + 1) {
        const std::string term = terms.substr(begin, terms.find(',', begin) - begin);
        const size_t input = operands.size();
        const int64_t spare = call.rank(input) - std::ssize(expandEllipsis(term, 0));
        operands.push_back({call.weights(input), expandEllipsis(term, spare)});
        if (std::ssize(operands.back().labels) != call.rank(input) || term.find_first_of("<>") != std::string::npos)
            refuse();
        ellipsisAxes = std::max(ellipsisAxes, spare);
        all += expandEllipsis(term, 0);
    }
    std::ranges::sort(all);
    std::string once = "...";
    std::ranges::copy_if(all, std::back_inserter(once),
                         [&](char label) { return std::ranges::count(all, label) == 1; });
    const std::string output =
        expandEllipsis(arrow == std::string::npos ? once : equation.substr(arrow + 2), ellipsisAxes);

    auto neededAfter = [&](size_t done) {
        std::string needed = output;
        for (size_t i = done + 1; i < operands.size(); ++i)
            needed += operands[i].labels;
        return needed;
    };
    Labelled result = simplified(call, operands[0], neededAfter(0));
    for (size_t i = 1; i < operands.size(); ++i) {
        const Labelled next = simplified(call, operands[i], neededAfter(i) + result.labels);
        result = simplified(call, contracted(call.builder, result, next, neededAfter(i)), neededAfter(i));
    }
    if (!std::ranges::is_permutation(result.labels, output))
        refuse();
    return arranged(call.builder, result, output);
}

Results attention(Call& call) {
    Builder& builder = call.builder;
    if (call.has(6))
        throw ModelError("'nonpad_kv_seqlen' is not supported");
    auto byHead = [&](size_t input, Text heads) {
        const Shape x = call.shape(input);
        if (x.size() != 3 && x.size() != 4)
            throw ModelError("its queries, keys and values need three or four axes");
        if (x.size() == 4)
            return call.in(input);
        const int64_t count = call.integer(heads);
        return builder.moveAxis(builder.reshape(call.in(input), {x[0], x[1], count, floorDivide(x[2], count)}), 2, 1);
    };
    auto withPast = [&](size_t input, size_t past) {
        const Wire fresh = byHead(input, "kv_num_heads");
        return call.has(past) ? builder.concat({call.in(past), fresh}, 2) : fresh;
    };
    const Wire queries = byHead(0, "q_num_heads"), keys = withPast(1, 4), values = withPast(2, 5);
    auto forEachQueryHead = [&](Wire x) {
        return repeatEach(builder, x, 1, floorDivide(builder.size(queries, 1), builder.size(x, 1)).value());
    };
    Term scores = Term(builder, builder.matMul(queries, swapLastAxes(builder, forEachQueryHead(keys)))) *
                  call.real("scale", 1 / std::sqrt(builder.size(queries, 3).realAt(0)));
    if (const double cap = call.real("softcap", 0); cap > 0)
        scores = (scores / cap).apply(Function::Tanh) * cap;
    if (call.has(3))
        scores =
            builder.type(call.in(3)) == Type::Bool ? call.term(3).select(scores, -INFINITY) : scores + call.term(3);
    if (call.flag("is_causal")) {
        const Term ahead = alongAxis(builder, counter(call.scope, builder.size(keys, 2)), 3, 4) -
                           alongAxis(builder, counter(call.scope, builder.size(queries, 2)), 2, 4);
        scores = (ahead < (call.has(4) ? builder.size(call.in(4), 2).realAt(0) : 0) + 1).select(scores, -INFINITY);
    }
    Wire y = builder.matMul(softmax(scores, {3}).wire, forEachQueryHead(values));
    if (const Shape heads = builder.shape(y); call.rank() == 3)
        y = builder.reshape(builder.moveAxis(y, 1, 2), {heads[0], heads[2], heads[1] * heads[3]});
    return Wires{y, keys, values};
}

} // namespace

OperatorTable productOperators() {
    return {{"MatMul", {matMul}}, {"Gemm", {gemm}}, {"Einsum", {einsum}}, {"Attention", {attention}}};
}

} // namespace tactus::formats::onnx
