// Loop. Whatever runs while playing has a bound that is known at load.
#include "formats/onnx/Lowering.h"

#include <algorithm>

namespace tactus::formats::onnx {
namespace {

void requireNoExit(bool goesOn) {
    if (!goesOn)
        throw ModelError("it may leave early, so the number of its results is not known at load");
}

/// The body maps (iteration, condition, carried...) to (condition, carried..., stacked...).
class LoopLowering {
public:
    explicit LoopLowering(Call& loop) : call(loop), builder(loop.builder), body(loop.subgraph("body")) {
        if (call.inputs.size() > 2)
            initial.assign(call.inputs.begin() + 2, call.inputs.end());
        if (body.outputs.size() <= initial.size())
            throw ModelError("its body returns fewer values than it carries");
        stackedCount = body.outputs.size() - initial.size() - 1;
        entry = call.has(1) ? asCondition(builder, call.value(1)) : builder.scalar(1, Type::Bool);
        if (call.has(0) && (call.value(0).symbolic || builder.constantOf(call.in(0))))
            trips = max(call.size(0), 0);
        else if (call.has(0))
            limitWhilePlaying(builder.reshape(call.in(0), {}));
        if (knownTruth(builder, entry) == false)
            trips = 0;
    }

    Values lower() const {
        // Failures in the forms that were tried and dropped are not the model's.
        const int64_t failures = call.scope.context.failures;
        Values results = inBestForm();
        call.scope.context.failures = failures;
        return results;
    }

private:
    /// Exporters give a `while` loop the largest integer as its trip count.
    static constexpr int64_t unbounded = INT32_MAX;

    Values inBestForm() const {
        constexpr int64_t fewTrips = 8;
        const bool enters = knownTruth(builder, entry) == true;
        if (trips && !trips->isConstant()) {
            requireNoExit(enters);
            return loopOverTime(call, trips);
        }
        if (trips == Dim(0) && stackedCount == 0)
            return initial;
        const bool bounded = trips && trips->value() < unbounded;
        if (enters && (!bounded || call.scope.context.fixedLength))
            if (auto results = ifOverTime(bounded))
                return std::move(*results);
        if (!bounded || (trips->value() > 0 && trips->value() <= fewTrips))
            return unrolled();
        try {
            try {
                return asScan();
            } catch (const ModelError&) {
                return asLoop();
            }
        } catch (const ModelError&) {
            // Unrolling also allows streams, sequences and sizes that change from one iteration to the next.
            if (trips == Dim(0))
                throw;
            return unrolled();
        }
    }

    /// Without a trip count that grows, only the body can show whether the loop runs over time.
    std::optional<Values> ifOverTime(bool bounded) const {
        try {
            return loopOverTime(call, bounded ? trips : std::nullopt);
        } catch (const ModelError&) {
            return {};
        }
    }

    /// A trip count that is computed while playing has a bound if it was last clipped to a constant.
    void limitWhilePlaying(Wire count) {
        playedTrips = count;
        entry = (Term(builder, count) > 0).atMost(Term(builder, entry)).wire;
        for (const Graph& graph = builder.graph(); !trips;) {
            const Wires& operands = graph.producer(count).inputs;
            const auto* op = graph.madeBy<Elementwise>(count);
            if (op && op->function == Function::Min)
                for (const Wire operand : operands)
                    if (const Tensor* most = graph.constant(operand); most && most->data.size() == 1)
                        trips = max(floor(Dim::real(most->data[0])), 0);
            if (!graph.madeBy<Reshape>(count) && !(op && op->function == Function::Cast))
                return;
            count = operands[0];
        }
    }

    /// One iteration. Its first result is whether another follows, apart from `trips`.
    Values iterate(Scope& inner, Wire iteration, Values arguments) const {
        Builder& target = inner.builder;
        const Wire yes = target.scalar(1, Type::Bool);
        arguments.insert(arguments.begin(), {iteration, yes});
        Values results = inner.run(body, arguments);
        requireMade(results);
        Term again(target, call.has(1) ? asCondition(target, results[0]) : yes);
        if (playedTrips && knownTruth(target, again.wire) != false)
            again = again.atMost(Term(target, iteration) + 1 < Term(target, inner.capture(*playedTrips).wire));
        results[0] = again.wire;
        return results;
    }

    Values asScan() const {
        requireNoExit(knownTruth(builder, entry) == true || trips == Dim(0));
        const Wires results =
            scanSteps(call.scope, wiresOf(initial), {counter(call.scope, *trips)}, [&](Scope& inner, const Wires& x) {
                Wires outputs = wiresOf(iterate(inner, x.back(), {x.begin(), x.end() - 1}));
                requireNoExit(knownTruth(inner.builder, outputs[0]) == true || trips == Dim(0));
                outputs.erase(outputs.begin());
                return outputs;
            });
        return {results.begin(), results.end()};
    }

    Values asLoop() const {
        requireNoExit(stackedCount == 0);
        Wires inputs = wiresOf(initial);
        inputs.insert(inputs.begin(), {entry, builder.scalar(0, Type::Int)});
        Builder nested = builder.nested();
        Scope inner(call.scope, nested);
        Values arguments;
        for (const Wire input : inputs)
            arguments.emplace_back(nested.input(builder.type(input), builder.shape(input)));
        Wires outputs = wiresOf(iterate(inner, arguments[1].wire, {arguments.begin() + 2, arguments.end()}));
        outputs.insert(outputs.begin() + 1, (Term(nested, arguments[1].wire) + 1).wire);
        inputs.insert(inputs.end(), inner.captured().begin(), inner.captured().end());
        const Wires results =
            builder.loop({std::make_shared<const Graph>(std::move(nested).finish(outputs)), trips->value()}, inputs);
        return {results.begin() + 2, results.end()};
    }

    /// Iterations after an exit that is only known while playing are computed and ignored. Their counters stay
    /// constant, so a condition such as `i < 10 && error > tolerance` still ends the unrolling.
    Values unrolled() const {
        constexpr int64_t mostUncertainTrips = 1024, mostTrips = 16384;
        Values carried = initial, results = initial;
        std::vector<Wires> stacks(stackedCount);
        Wire running = entry;
        for (int64_t i = 0; knownTruth(builder, running) != false && (!trips || i < trips->value()); ++i) {
            const bool certain = knownTruth(builder, running).has_value();
            if (i >= (certain ? mostTrips : mostUncertainTrips))
                throw ModelError(trips && trips->value() < unbounded
                                     ? "its " + trips->text() +
                                           " iterations are more than the limit, and could stall the audio; give it a "
                                           "lower trip count"
                                     : "it has no bound that is known at load, so it could stall the audio; give it a "
                                       "constant trip count");
            requireNoExit(certain || stackedCount == 0);
            Scope inner(call.scope, builder);
            const Values outputs = iterate(inner, builder.scalar(static_cast<double>(i), Type::Int), carried);
            for (size_t k = 0; k < carried.size(); ++k) {
                carried[k] = outputs[1 + k];
                results[k] = certain ? carried[k] : either(builder, running, carried[k], results[k]);
            }
            for (size_t k = 0; k < stackedCount; ++k)
                stacks[k].push_back(wireOf(outputs[1 + carried.size() + k]));
            const Wire again = outputs[0].wire;
            running = certain || knownTruth(builder, again) == false
                          ? again
                          : builder.elementwise(Function::Min, {running, again});
        }
        for (const Wires& parts : stacks)
            results.emplace_back(stack(builder, parts, 0));
        return results;
    }

    Call& call;
    Builder& builder;
    const GraphProto& body;
    Values initial;
    size_t stackedCount;
    Wire entry;
    std::optional<Dim> trips;
    std::optional<Wire> playedTrips;
};

} // namespace

OperatorTable loopOperators() {
    return {{"Loop", {[](Call& call) -> Results { return LoopLowering(call).lower(); }}}};
}

} // namespace tactus::formats::onnx
