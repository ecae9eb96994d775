#pragma once

#include "pulse/program/View.h"
#include "runtime/Plan.h"

#include <functional>

namespace tactus::pulse {

class Linker;

/// When an operation runs, and so how often what it writes can change.
enum class Level {
    Constant, ///< once
    Knob,     ///< when a knob moves
    Start,    ///< once, to set recurrent state
    Stream,   ///< in a stage, on each pulse
    Body      ///< in each iteration of a Scan or Loop
};

struct Buffer {
    Level level = Level::Constant;
    int stage = -1; ///< of Level::Stream
    int body = 0;   ///< of Level::Body
    int64_t rows = 1;
    int64_t frameSize = 0; ///< floats in a row for each frame; all of them if it has no time axis
    std::optional<Dim> frames;
    std::vector<float> contents; ///< of a constant
    bool recurrent = false;      ///< keeps its contents from pulse to pulse
    int scannedFrom = -1;        ///< the buffer of which this is one iteration's slice
    runtime::Edge start, end;
    int firstUse = -1, lastUse = -1; ///< by the program's clock
};

/// Writes views from views. It becomes steps once the buffers have their places.
struct Operation {
    std::vector<View> reads, writes;
    std::function<void(Linker&)> link;
    Level level = Level::Constant;
    int stage = -1, body = 0, time = 0;
    int64_t barelyUsedWeights = 0; ///< those that a pulse uses too few times to hide the wait for them
};

using Operations = std::vector<std::shared_ptr<Operation>>;

/// A stream's buffers and operations before any has an address. It decides when each operation runs:
/// one that reads streams joins a stage that makes just as many frames, or opens a new one.
class Program {
public:
    struct Stage {
        Dim frames; ///< made from T samples of input, once the stream is under way
        std::vector<runtime::Dependency> dependencies;
        Operations operations;
    };

    /// With `holdBack`, frames that an ending would crop and replace with padding are not made early.
    Program(kernels::InstructionSet set, bool holdBack) : instructionSet(set), mayHoldBack(holdBack) {}

    View source(const Shape& shape);
    View knobInput(const Shape& shape);
    View constant(const graph::Tensor& tensor);
    /// A dense buffer, which takes its level from the operation that first writes it.
    View allocate(Type type, const Shape& shape, const Order& order);
    /// One iteration's slice of `whole` along axis 0, for the body being built.
    View scannedSlice(const View& whole);
    /// A view to read along with `view` so as never to pass its offline length, if it would and the program holds back.
    std::optional<View> brakeFor(const View& view);
    bool hasHeldBack() const { return heldBack; }
    void setOutput(const View& view);

    /// `reads` must cover all that `link` reads. `atLeast` holds back an operation that could run earlier.
    std::shared_ptr<Operation> emit(std::vector<View> reads, std::vector<View> writes,
                                    std::function<void(Linker&)> link, Level atLeast = Level::Constant);
    /// Lets an earlier operation write one more view, if `reads` are ready by then; returns whether they are.
    bool extend(Operation& operation, const std::vector<View>& reads, const View& write);

    /// Until `endBody`, operations that depend on the `changing` views belong to a loop's body. The loop as
    /// a whole writes the `filled` ones.
    void beginBody(const std::vector<View>& changing, const std::vector<View>& filled);
    Operations endBody();
    /// Whether the buffer is written anew in each iteration of the present body, so that it may be overwritten.
    bool belongsToBody(int buffer) const;

    kernels::InstructionSet instructionSet;
    std::vector<Buffer> buffers;
    std::vector<Stage> stages;
    Operations constantOperations, knobOperations, startOperations;
    std::vector<View> knobInputs;
    View output;

private:
    struct Body {
        int id, beganAt;
        Operations operations;
    };

    std::vector<runtime::Dependency> dependenciesOf(const std::vector<View>& reads) const;
    Dim framesAllowedBy(const runtime::Dependency& dependency) const;
    int stageFor(const std::vector<runtime::Dependency>& dependencies, bool mayJoin);
    runtime::Dependency onTheClock(const Dim& frames);
    void addDependency(int stage, const runtime::Dependency& dependency);
    void use(const Operation& operation, const View& view, bool writes);

    std::vector<Body> bodies;
    int clock = 0, bodyCount = 0;
    bool mayHoldBack, heldBack = false, anyStageWaits = false;
};

} // namespace tactus::pulse
