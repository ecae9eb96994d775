#pragma once

#include "graph/Builder.h"

namespace tactus::formats::onnx {

/// A wire with its builder, so that an operator's formula reads as its specification does.
/// A number in a formula takes the type of the term beside it.
struct Term {
    Term(graph::Builder& owner, graph::Wire value) : builder(&owner), wire(value) {}

    Term like(double number) const { return {*builder, builder->scalar(number, builder->type(wire))}; }
    Term like(Term other) const { return other; }
    Term as(graph::Type type) const { return {*builder, builder->cast(wire, type)}; }

    Term apply(graph::Function function) const { return {*builder, builder->elementwise(function, {wire})}; }
    Term apply(graph::Function function, auto other) const {
        return {*builder, builder->elementwise(function, {wire, like(other).wire})};
    }
    Term reduce(graph::Reduction reduction, std::vector<int> axes) const {
        return {*builder, builder->reduce(wire, reduction, std::move(axes))};
    }
    /// Of a condition.
    Term select(Term ifTrue, auto ifFalse) const {
        return {*builder,
                builder->elementwise(graph::Function::Select, {wire, ifTrue.wire, ifTrue.like(ifFalse).wire})};
    }

    Term operator+(auto other) const { return apply(graph::Function::Add, other); }
    Term operator-(auto other) const { return apply(graph::Function::Sub, other); }
    Term operator*(auto other) const { return apply(graph::Function::Mul, other); }
    Term operator/(auto other) const { return apply(graph::Function::Div, other); }
    Term operator<(auto other) const { return apply(graph::Function::Less, other); }
    Term operator>(auto other) const { return like(other) < *this; }
    Term equals(auto other) const { return apply(graph::Function::Equal, other); }
    Term atLeast(auto other) const { return apply(graph::Function::Max, other); }
    Term atMost(auto other) const { return apply(graph::Function::Min, other); }
    /// Leaves out a factor of 1.
    Term scaled(double factor) const { return factor == 1 ? *this : *this * factor; }

    graph::Builder* builder;
    graph::Wire wire;
};

} // namespace tactus::formats::onnx
