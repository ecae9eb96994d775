#pragma once

#include "kernels/Kernel.h"

#include <array>

namespace tactus::kernels {

// clang-format off
/// As the graph's functions of the same names. True is 1 and false is 0.
enum class Function {
    Identity, Truncate, NonZero, Abs, Sign, Floor, Ceil, Round, Sqrt, Exp, Log, Sin, Cos, Tan, Asin, Acos, Atan, Sinh,
    Cosh, Asinh, Acosh, Atanh, Tanh, Sigmoid, Silu, Softplus, Erf,
    Add, Sub, Mul, Div, Pow, Mod, FMod, Min, Max, PRelu, Equal, Less, LessOrEqual,
    FractionalPow, ///< Pow with an exponent that is not a whole number
    Select, MulAdd
};
// clang-format on

/// Applies a function of up to three inputs to each element.
struct Map {
    struct Elements : Operand {
        int32_t laneStride = 0;
        bool whole = false; ///< whole numbers, held as doubles in two floats' room
    };

    Function function;
    Count rows, lanes;
    Elements output;
    std::array<Elements, 3> inputs;
};

/// For floats whose lane strides are 1, or for an input 0. Null if `function` has no vector form.
Kernel mapKernel(InstructionSet set, Function function);

/// For any function, strides and types, one element at a time and in order, so the output may be an input.
void mapScalars(const Map& arguments, const Context& context);

/// Moves the bits of `inputs[0]`, at any strides. It is quickest if the output's lane stride is 1, and so is
/// the input's lane or row stride.
Kernel copyKernel(InstructionSet set, const Map& arguments);

/// Combines `count` floats, `stride` apart, into each element of the output, and scales the result. Either
/// `stride` is 1 and there is one lane, or lanes are adjacent.
struct Reduce {
    Count rows, lanes;
    int32_t count, stride;
    float scale;
    Operand input, output;
};

/// `function` is Add, Mul, Min or Max.
Kernel reduceKernel(InstructionSet set, Function function, bool alongLanes);

/// Moves whole rows of adjacent floats by index. An index counts from the end if it is negative, and
/// touches nothing in `table` if it is out of range.
struct Indexed {
    int32_t tableRows, lanes;
    Count listRows;
    Operand table, indices, list;
    Function combine; ///< of the table's and the list's element when scattering; Identity replaces
    bool whole;
};

void gather(const Indexed& arguments, const Context& context);
void scatter(const Indexed& arguments, const Context& context);

} // namespace tactus::kernels
