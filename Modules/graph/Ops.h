#pragma once

#include "graph/Tensor.h"

#include <variant>

/// The few operators that every format is lowered to. An operator's output shapes are stored on its
/// wires, so what they already say (a reshape's target, a slice's length) is not repeated here.
namespace tactus::graph {

struct Graph;

struct Input {};

struct Constant {
    std::shared_ptr<const Tensor> tensor;
};

// clang-format off
enum class Function {
    // One input. Round goes to the even neighbour. Cast converts to the output's type: to Int towards
    // zero (NaN gives 0), to Bool by `!= 0`.
    Cast, Abs, Sign, Floor, Ceil, Round, Sqrt, Exp, Log, Sin, Cos, Tan, Asin, Acos, Atan, Sinh, Cosh,
    Asinh, Acosh, Atanh, Tanh, Sigmoid, Softplus, Erf,
    // Two inputs of one type (Pow's exponent may differ). Int division goes towards zero. Mod takes the
    // divisor's sign and FMod the dividend's. Int Div, Mod and FMod by zero give 0. PRelu is (x, slope).
    Add, Sub, Mul, Div, Pow, Mod, FMod, Min, Max, PRelu,
    // Two inputs, giving Bool.
    Equal, Less, LessOrEqual,
    // (condition, if true, if false)
    Select
};
// clang-format on

/// Inputs have the output's rank; an axis of size 1 is broadcast.
struct Elementwise {
    Function function;
};

/// Output axis i is input axis `order[i]`.
struct Transpose {
    std::vector<int> order;
};

struct Reshape {};

/// Repeats axes of size 1. The rank stays.
struct Broadcast {};

/// Output element j along `axis` is input element `begin + j * step`. The step may be negative.
struct Slice {
    int axis;
    Dim begin;
    int64_t step;
};

struct Concat {
    int axis;
};

enum class PadMode { Constant, Edge, Reflect, Wrap };

/// Adds `before` elements at the start of `axis`, and the rest of the growth at its end.
struct Pad {
    int axis;
    Dim before;
    PadMode mode;
    double value;
};

/// Sliding windows. `axis` becomes the windows, `shift` apart, and a new last axis holds each window's
/// `size` elements, `stride` apart. A last partial window is dropped.
struct Window {
    int axis;
    int64_t size, shift, stride;
};

/// (x [batch, in, spatial...], weights [out, in / groups, taps...]), with no padding and no bias.
struct Conv {
    Extents strides, dilations;
    int64_t groups = 1;
};

/// (x [batch, in, spatial...], weights [in, out / groups, taps...]), with no crop and no bias.
struct ConvTranspose {
    Extents strides, dilations;
    int64_t groups = 1;
};

/// ([batch..., m, k], [batch..., k, n]) of equal rank; a batch axis of size 1 is broadcast.
struct MatMul {};

/// ArgMax and ArgMin take one axis, and give the first of equal elements as an Int.
enum class Reduction { Sum, Mean, Product, Max, Min, ArgMax, ArgMin };

/// The reduced axes (ascending) stay, with size 1.
struct Reduce {
    Reduction reduction;
    std::vector<int> axes;
};

/// (data, Int indices [n]) picks n slices along `axis`. A negative index counts from the end; one
/// out of range gives zeros.
struct Gather {
    int axis;
};

/// (data, Int indices [n], updates) writes n slices along `axis`, in order. A negative index counts
/// from the end; one out of range is skipped. `combine` is Add, Mul, Min or Max, or Cast to replace.
struct Scatter {
    int axis;
    Function combine;
};

/// The transform along the last axis but one; the last holds a real part, or real and imaginary.
/// Forward: [..., n, 1 or 2] to [..., n, 2], or to [..., n / 2 + 1, 2] if `oneSided`.
/// Inverse, scaled by 1 / n: [..., n, 1 or 2] to [..., n, 2], or [..., n / 2 + 1, 2] to [..., n, 1] if `oneSided`.
struct Dft {
    int64_t size; ///< n
    bool inverse, oneSided;
};

enum class Cell { Lstm, Gru };

/// A recurrence along axis 0, with H units. Its first input `gates` [steps, batch, G * H] is the
/// input projection with its biases, and `weights` [G * H, H] is constant. States are [batch, H].
/// Lstm: (gates, weights, h, c) to (y [steps, batch, H], h, c), with gates in the order i, f, g, o.
/// Gru: (gates, weights, h, constant bias [H]) to (y, h), with gates z, r, n:
/// n = tanh(gates_n + r * (weights_n h + bias)), and h = (1 - z) * n + z * h.
/// Any other recurrence is a Scan.
struct Recurrent {
    Cell cell;
    bool reverse; ///< runs from the last step to the first; y keeps the input's order
};

/// Runs `body`, whose shapes are fixed, once for each slice along axis 0 of the scanned inputs.
/// Inputs of the node and the body: (carried..., scanned..., invariant...). Outputs: (carried..., stacked...).
struct Scan {
    std::shared_ptr<const Graph> body;
    int carriedCount, scannedCount;
};

/// Runs `body`, whose shapes are fixed, while a scalar Bool holds, at most `maxIterations` times.
/// Inputs of the node and the body: (Bool, carried..., invariant...). Outputs: (Bool, carried...).
struct Loop {
    std::shared_ptr<const Graph> body;
    int64_t maxIterations;
};

using Op = std::variant<Input, Constant, Elementwise, Transpose, Reshape, Broadcast, Slice, Concat, Pad, Window, Conv,
                        ConvTranspose, MatMul, Reduce, Gather, Scatter, Dft, Recurrent, Scan, Loop>;

} // namespace tactus::graph
