#pragma once

#include "kernels/Kernel.h"

#include <span>

namespace tactus::runtime {

/// One call of a kernel.
struct Step {
    kernels::Kernel kernel;
    const void* arguments;
    bool takesTwin = false;
};

void runSteps(std::span<const Step> steps, const kernels::Context& context) noexcept;

/// Runs steps a number of times while cursors move: the outer axes of a kernel, or a Scan.
struct Repeat {
    struct Move {
        int32_t cursor, startsAtCursor, stride;
    };

    kernels::Count count;
    std::span<const Move> moves;
    std::span<const Step> body;
};

void repeat(const Repeat& arguments, const kernels::Context& context);

/// Runs steps while a value is not zero, at most `maxIterations` times.
struct RepeatWhile {
    kernels::Operand condition;
    int64_t maxIterations;
    std::span<const Step> body;
};

void repeatWhile(const RepeatWhile& arguments, const kernels::Context& context);

} // namespace tactus::runtime
