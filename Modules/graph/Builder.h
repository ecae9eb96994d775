#pragma once

#include "graph/Error.h"
#include "graph/Graph.h"

#include <span>

namespace tactus::graph {

/// Makes a Graph, deriving each wire's shape. Operators are described in Ops.h; axes are never negative.
/// A call whose arguments do not fit, or that passes a limit, throws ModelError; the caller adds which
/// node it was. A call that would change nothing returns its input. References that the builder returns
/// are invalid after the next node is added, which is why `shape` returns a copy.
class Builder {
public:
    /// Computes a node whose inputs are all constant.
    using Folder = std::vector<Tensor> (*)(const Graph&, const Node&, std::span<const Tensor* const> inputs);

    /// With a folder, a node of constant inputs and fixed shapes becomes a constant at once.
    explicit Builder(Folder constantFolder = nullptr);
    /// A builder for a Scan or Loop body, which shares this one's folder, origin and limits.
    Builder nested() const;

    /// Labels the nodes added from now on.
    void setOrigin(Origin next) { origin = std::move(next); }
    const Origin& currentOrigin() const { return origin; }

    const Graph& graph() const { return built; }
    Shape shape(Wire wire) const { return built.shape(wire); }
    Dim size(Wire wire, int axis) const;
    int rank(Wire wire) const { return static_cast<int>(built.shape(wire).size()); }
    Type type(Wire wire) const { return built.type(wire); }
    const Tensor* constantOf(Wire wire) const { return built.constant(wire); } ///< stays valid until `finish`

    Wire input(Type type, Shape shape);
    Wire constant(Tensor tensor);
    Wire scalar(double value, Type type = Type::Float) { return constant({type, {}, {value}}); }

    /// Broadcasts as NumPy does. Lengths of time must agree.
    Wire elementwise(Function function, std::vector<Wire> inputs);
    Wire cast(Wire x, Type to);
    Wire add(Wire a, Wire b) { return elementwise(Function::Add, {a, b}); }
    Wire sub(Wire a, Wire b) { return elementwise(Function::Sub, {a, b}); }
    Wire mul(Wire a, Wire b) { return elementwise(Function::Mul, {a, b}); }
    Wire div(Wire a, Wire b) { return elementwise(Function::Div, {a, b}); }

    Wire transpose(Wire x, std::vector<int> order);
    Wire moveAxis(Wire x, int from, int to);
    Wire reshape(Wire x, Shape to);
    Wire insertAxis(Wire x, int axis);
    Wire removeAxis(Wire x, int axis);
    Wire broadcast(Wire x, Shape to); ///< may add leading axes
    Wire slice(Wire x, int axis, const Dim& begin, const Dim& count, int64_t step = 1);
    Wire concat(std::vector<Wire> parts, int axis);
    /// A negative amount crops.
    Wire pad(Wire x, int axis, const Dim& before, const Dim& after, PadMode mode = PadMode::Constant, double value = 0);
    Wire window(Wire x, Window op);
    /// Indices of any shape take the place of `axis`. Evenly spaced constant ones become a Slice.
    Wire gather(Wire data, Wire indices, int axis);
    Wire scatter(Wire data, Wire indices, Wire updates, Scatter op);

    /// Empty strides or dilations are all 1.
    Wire conv(Wire x, Wire weights, Conv op = {});
    Wire convTranspose(Wire x, Wire weights, ConvTranspose op = {});
    Wire matMul(Wire a, Wire b); ///< ranks of 2 or more, which need not be equal
    Wire reduce(Wire x, Reduction reduction, std::vector<int> axes);
    Wire dft(Wire x, Dft op);
    /// States of a broadcastable shape are expanded to [batch, H].
    std::vector<Wire> recurrent(Recurrent op, std::vector<Wire> inputs);
    std::vector<Wire> scan(Scan op, std::vector<Wire> inputs);
    std::vector<Wire> loop(Loop op, std::vector<Wire> inputs);

    /// Adds a node of another graph, reading `inputs`, which have the facts of its own inputs.
    std::vector<Wire> copyNode(const Graph& source, const Node& node, std::vector<Wire> inputs);
    /// Adds an operator whose one output is known to have this type and shape.
    Wire appendOne(Op op, std::vector<Wire> inputs, Type type, Shape shape);
    /// Adds all of `source`, reading `inputs` in place of its inputs, and returns its outputs.
    std::vector<Wire> inlineGraph(const Graph& source, const std::vector<Wire>& inputs);

    /// Drops the nodes that no output depends on, but for inputs. The rest are put in an order that follows from
    /// their connections alone, whichever was added first.
    Graph finish(const std::vector<Wire>& outputs) &&;

private:
    struct Spent {
        int64_t nodes = 0, constantElements = 0, grownElements = 0;
        double foldingWork = 0;
    };

    std::vector<Wire> append(Op op, std::vector<Wire> inputs, std::vector<Fact> outputs);
    std::vector<Wire> foldLastNode();
    Wire withRank(Wire x, int rank);
    void requireRoomFor(int64_t constantElements) const;
    void requireAxis(Wire x, int axis) const;
    void requireBodyFits(const Graph& body, const std::vector<Fact>& inputs, size_t carriedCount) const;

    Graph built;
    Origin origin;
    Folder folder;
    std::shared_ptr<Spent> spent;
    int depth = 0;
};

/// The size that broadcasting gives two axes; throws ModelError if they do not fit.
Dim broadcastSize(const Dim& a, const Dim& b);

} // namespace tactus::graph
