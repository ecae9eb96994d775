#include "runtime/Step.h"

namespace tactus::runtime {

void runSteps(std::span<const Step> steps, const kernels::Context& context) noexcept {
    for (const Step& step : steps)
        step.kernel(step.arguments, context);
}

void repeat(const Repeat& arguments, const kernels::Context& context) {
    for (const Repeat::Move& move : arguments.moves)
        context.cursors[move.cursor] = context.cursors[move.startsAtCursor];
    for (int left = arguments.count.in(context); left > 0; --left) {
        runSteps(arguments.body, context);
        for (const Repeat::Move& move : arguments.moves)
            context.cursors[move.cursor] += move.stride;
    }
}

void repeatWhile(const RepeatWhile& arguments, const kernels::Context& context) {
    const float* condition = arguments.condition.in(context);
    for (int64_t i = 0; i < arguments.maxIterations && *condition != 0; ++i)
        runSteps(arguments.body, context);
}

} // namespace tactus::runtime
