#pragma once

#include "pulse/program/Linker.h"

/// Operations that only move elements.
namespace tactus::pulse {

/// Whether a result's readers would have to copy it if it lay as the view does.
using ForcesCopy = std::function<bool(const View&)>;

/// Roughly the cycles that a pulse spends on copying the view to another order.
double copyCycles(const View& view);

/// Adds the steps that copy one view to another of its shape.
void linkCopy(Linker& linker, const View& from, const View& to);
void emitCopy(Program& program, const View& from, const View& to, Level atLeast = Level::Constant);

/// A dense copy in a buffer of its own.
View copyOf(Program& program, const View& view, const Order& order);
/// The order to copy a view in when nothing asks for another.
Order naturalOrder(const View& view);

/// The same elements in `order`. Repeated axes stay repeated, and left padding stays free.
View relaid(Program& program, const View& view, const Order& order);
/// The view itself if it is adjacent along `axis`, else a copy that is.
View adjacentAlong(Program& program, const View& view, int axis, const Order& order);

/// The order in which `reshape` copies a view that cannot take the shape as it lies.
Order orderForReshape(const View& view, const Shape& to);
View reshape(Program& program, const View& view, const Shape& to);
/// Along any axis but time.
View concatenate(Program& program, const std::vector<View>& parts, int axis, const Shape& shape);

} // namespace tactus::pulse
