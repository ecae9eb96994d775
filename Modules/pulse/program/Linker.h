#pragma once

#include "pulse/program/Placement.h"

#include <string_view>
#include <unordered_set>

namespace tactus::pulse {

/// One loop over the elements of several views of one shape.
struct Loop {
    int64_t size = 1; ///< for each frame, if `perFrame`
    bool perFrame = false;
    int64_t extent = 1; ///< in a full pulse
    Extents strides;    ///< of each view

    kernels::Count count() const;
};

/// Removes and returns the loop at `index`, or a loop of one round if there is none.
Loop takeLoop(std::vector<Loop>& loops, ptrdiff_t index, size_t viewCount);
Loop takeLongestLoop(std::vector<Loop>& loops, size_t viewCount);

/// Turns a Program into a Plan: it places the buffers, then lets each operation add its steps.
class Linker {
public:
    using Operands = std::vector<kernels::Operand>;

    /// Fills in all of `plan` that follows from the program, and the latency.
    static void link(const Program& program, bool batchEveryStage, runtime::Plan& plan);

    kernels::InstructionSet instructionSet() const { return program.instructionSet; }
    runtime::Arena& arena() { return plan.arena; }
    /// Keeps packed weights at the start of a cache line. Equal ones are kept once, and so share the cache.
    const float* keepWeights(const std::vector<float>& weights);

    /// The fewest loops that cover the views, outermost first, in the first view's order in memory.
    std::vector<Loop> loopsOver(const std::vector<View>& views) const;

    kernels::Operand operand(const View& view);
    /// An operand whose rows are along `axis`.
    kernels::Operand rowsOf(const View& view, int axis);
    /// Whether any operation but the one that first writes the view's buffer may read it.
    bool isReadLater(const View& view) const;
    /// A stride or distance within the view's buffer, in floats.
    int32_t distance(const View& view, int64_t stride) const;

    template <class Arguments>
    void addStep(kernels::Kernel kernel, const Arguments& arguments, bool takesTwin = false) {
        steps.push_back({kernel, plan.arena.keep(arguments), takesTwin});
    }
    void addStepWithSameArguments(kernels::Kernel kernel) { steps.push_back({kernel, steps.back().arguments}); }
    /// Calls `inner` once, to add the steps that run for each round of `outer`. Its operands have the row
    /// strides of `rows`.
    void nest(std::span<const Loop> outer, const Loop& rows, const std::vector<View>& views,
              const std::function<void(const Operands&)>& inner);
    /// Makes a slice of Program::scannedSlice stand for `operand`.
    void bind(const View& slice, kernels::Operand operand) { bound[slice.buffer] = operand; }
    void linkAll(const Operations& operations);
    /// The steps that `add` adds, kept apart from those so far.
    std::span<const runtime::Step> collect(const std::function<void()>& add);

private:
    Linker(const Program& toLink, runtime::Plan& into) : program(toLink), plan(into) {}

    void linkStage(int index);
    int32_t addCursor(const runtime::Tape* tape = nullptr, int64_t firstElement = 0, int64_t advance = 0);
    int32_t cursorOn(int tape, int64_t firstElement, int64_t advance);
    void repeat(std::span<const Loop> outer, const std::vector<View>& views, Operands operands,
                const std::function<void(const Operands&)>& inner);

    const Program& program;
    runtime::Plan& plan;
    std::vector<Place> places;
    int64_t stageFrames = 1; ///< the most that the stage being linked makes in one run
    std::vector<runtime::Step> steps;
    std::map<std::tuple<int, int64_t, int64_t>, int32_t> stageCursors;
    std::map<int, kernels::Operand> bound;
    std::unordered_set<std::string_view> keptWeights;
};

} // namespace tactus::pulse
