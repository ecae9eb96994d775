#pragma once

#include "kernels/InstructionSet.h"

#include <cstddef>
#include <cstdint>

/// The arithmetic of the audio thread. A kernel works on rows of lanes in one stream's memory, as its
/// arguments describe; the arguments are immutable, so all streams of a model share them.
///
/// A kernel may read up to `overreach` floats past the last lane of a row, and never uses what it finds.
namespace tactus::kernels {

using std::ptrdiff_t;

inline constexpr int overreach = 16;
/// What a usual first-level cache holds.
inline constexpr int cachedFloats = 8192;

struct Context {
    float* memory;
    int32_t* cursors; ///< offsets into `memory` that move with the stream; cursor 0 is always 0
    int32_t frames;   ///< in this pulse
    float* twin;      ///< the memory of a second stream in step with this one, for kernels that take two; or null
};

using Kernel = void (*)(const void* arguments, const Context&) noexcept;

/// Rows in a stream's memory.
struct Operand {
    int32_t cursor = 0, offset = 0;
    int32_t rowStride = 0;

    float* in(const Context& context) const noexcept { return context.memory + context.cursors[cursor] + offset; }
};

/// A size that is fixed, or in proportion to the pulse.
struct Count {
    int32_t fixed = 0, perFrame = 0;

    int32_t in(const Context& context) const noexcept { return fixed + perFrame * context.frames; }
};

/// Adapts a function of typed arguments to a Kernel.
template <class Arguments, void (*function)(const Arguments&, const Context&)>
void erased(const void* arguments, const Context& context) noexcept {
    function(*static_cast<const Arguments*>(arguments), context);
}

} // namespace tactus::kernels
