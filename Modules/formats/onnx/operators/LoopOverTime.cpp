// A Loop that runs once for each frame is a Scan: the streams that its body reads at t are scanned, and what it
// returns, appends to a list or writes to a stream at t is stacked. PyTorch writes such a loop for
// `for t in range(x.size(-1))`, and tf2onnx for a recurrent layer that it does not recognise.
#include "formats/onnx/Lowering.h"
#include "formats/onnx/TimeAxis.h"

#include <algorithm>

namespace tactus::formats::onnx {
namespace {

/// What a value that the body returns is for.
enum class Role { State, Invariant, Counter, List, Stream, Stacked };

/// The node of `body` that makes `name`, looking through Identity, which also changes `name`. Null for an input.
const NodeProto* maker(Context& context, const GraphProto& body, Text& name) {
    context.spend(std::ssize(body.nodes) / 8);
    for (auto node = body.nodes.rbegin(); node != body.nodes.rend(); ++node) {
        if (node->outputs.empty() || node->outputs[0] != name)
            continue;
        if (node->operatorName != "Identity" || node->inputs.empty())
            return &*node;
        name = node->inputs[0];
    }
    return nullptr;
}

Role guessRole(Call& call, const GraphProto& body, size_t index) {
    if (index + 2 >= call.inputs.size())
        return Role::Stacked;
    const Value& initial = call.inputs[index + 2];
    const Text input = body.inputs[index + 2].name;
    Text output = body.outputs[index + 1].name;
    if (!maker(call.scope.context, body, output) && output == input)
        return Role::Invariant;
    if (initial.sequence) {
        if (!initial.sequence->empty() || std::ranges::any_of(body.nodes, [&](const NodeProto& node) {
                return std::ranges::count(node.inputs, input) > 0 &&
                       (node.operatorName != "SequenceInsert" || node.inputs.size() != 2);
            }))
            throw ModelError("a loop over time can only append to a list that starts empty");
        return Role::List;
    }
    const Builder& builder = call.builder;
    if (!isFixed(builder.shape(wireOf(initial))))
        return Role::Stream;
    const bool mayCount =
        builder.constantOf(initial.wire) && builder.type(initial.wire) == Type::Int && builder.rank(initial.wire) == 0;
    return mayCount ? Role::Counter : Role::State;
}

/// The body, lowered for one guess of the roles.
class Body {
public:
    Body(Call& loop, const std::vector<Role>& guessed)
        : call(loop), outer(loop.builder), proto(loop.subgraph("body")), roles(guessed), builder(outer.nested()),
          scope(loop.scope, builder) {
        Values arguments = call.inputs;
        for (size_t k = 0; k < roles.size(); ++k)
            if (roles[k] == Role::State) {
                carried.push_back(initial(k).wire);
                arguments[k + 2] = builder.input(outer.type(initial(k).wire), outer.shape(initial(k).wire));
            }
        overTime.iteration = builder.input(Type::Int, {});
        scope.loopOverTime = &overTime;
        arguments[0] = overTime.iteration;
        arguments[1] = builder.scalar(1, Type::Bool);
        for (size_t k = 0; k + 2 < arguments.size(); ++k)
            if (roles[k] != Role::State)
                arguments[k + 2] = roles[k] == Role::Counter
                                       ? builder.add(overTime.iteration, scope.capture(initial(k)).wire)
                                       : scope.capture(initial(k));
        results = scope.run(proto, arguments);
    }

    bool countsUp(size_t index) { return leadOf(results[index + 1]) == call.size(index + 2) + 1; }

    Values scan(std::optional<Dim> trips) && {
        Wires outputs;
        std::vector<size_t> places(roles.size()); // among the Scan's outputs, which has its state first
        for (const bool state : {true, false})
            for (size_t k = 0; k < roles.size(); ++k)
                if ((roles[k] == Role::State) == state && roles[k] != Role::Invariant && roles[k] != Role::Counter) {
                    places[k] = outputs.size();
                    outputs.push_back(eachFrame(k));
                }
        if (trips)
            trips = grown(*trips);
        if (call.has(1))
            limit(proto.outputs[0].name, trips, 0);
        if (!trips || !trips->grows())
            throw ModelError("it does not run once for each frame");

        const Wires scanned = scanFrames(std::move(builder).finish(outputs), *trips);
        Values all;
        for (size_t k = 0; k < roles.size(); ++k)
            all.push_back(whole(k, scanned.empty() ? -1 : scanned[places[k]], *trips));
        return all;
    }

private:
    const Value& initial(size_t index) const { return call.inputs[index + 2]; }

    /// By how much `value` is ahead of the iteration, if it counts along with it.
    std::optional<Dim> leadOf(const Value& value) {
        const auto ramp = value.isPlain() ? asRamp({scope, builder, call.node, {}}, value.wire, 0) : std::nullopt;
        const auto lead =
            ramp && uniformValue(builder, ramp->step) == 1.0 ? uniformValue(builder, ramp->first) : std::nullopt;
        return lead ? std::optional(Dim::real(*lead)) : std::nullopt;
    }

    /// In a fixed-length export, a count that is the length of a stream that the body reads.
    Dim grown(const Dim& count) const {
        for (const Wire wire : scope.captured())
            for (const Dim& size : outer.shape(wire))
                if (const auto length = call.exportedLength(size); length && count == size.at(*length))
                    return size;
        return count;
    }

    /// Lowers `trips` to where the body's condition, which may only compare counters with lengths, ends the loop.
    void limit(Text condition, std::optional<Dim>& trips, int depth) {
        constexpr int deepest = 8;
        if (const Value value = scope.lookUp(condition); value.isPlain() && uniformValue(builder, value.wire) == 1.0)
            return;
        const NodeProto* node = maker(scope.context, proto, condition);
        if (node && node->inputs.size() == 2 && node->operatorName == "And" && depth < deepest) {
            for (const Text part : node->inputs)
                limit(part, trips, depth + 1);
            return;
        }
        const bool compares = node && node->inputs.size() == 2 && node->operatorName == "Less";
        const auto lead = compares ? leadOf(scope.lookUp(node->inputs[0])) : std::nullopt;
        const std::vector<Dim> bound = lead ? scope.sizesOf(scope.lookUp(node->inputs[1])) : std::vector<Dim>{};
        if (bound.size() != 1)
            throw ModelError("it may leave before the audio ends, so the number of its results is not known at load");
        const Dim most = grown(bound[0]) - *lead + 1;
        trips = min(trips.value_or(most), most);
    }

    Wire eachFrame(size_t index) {
        const Value& result = results[index + 1];
        requireMade({result});
        if (roles[index] == Role::List && result.sequence && result.sequence->size() == 1)
            return wireOf(result.sequence->front());
        if (roles[index] == Role::Stream && overTime.written.contains(result.wire))
            return builder.removeAxis(presentFrame(scope, result.wire), timeAxis(builder.shape(result.wire)));
        if (roles[index] == Role::State || roles[index] == Role::Stacked)
            return wireOf(result);
        throw ModelError("a loop over time can only carry values of fixed size, append one item to a list, or write "
                         "frame t of a stream");
    }

    /// The Loop's output, from the Scan's.
    Value whole(size_t index, Wire scanned, const Dim& trips) const {
        switch (roles[index]) {
        case Role::Invariant:
            return initial(index);
        case Role::Counter:
            return call.scope.fromSizes(Type::Int, {}, {call.size(index + 2) + trips});
        case Role::List:
            return frameSequence(scanned);
        case Role::Stream:
            scanned = outer.moveAxis(scanned, 0, timeAxis(call.shape(index + 2)));
            if (outer.shape(scanned) != call.shape(index + 2))
                throw ModelError("a loop over time must write every frame of a stream");
            return scanned;
        default:
            return scanned;
        }
    }

    /// `step` takes (carried..., iteration, captured...), with one frame of each captured stream.
    Wires scanFrames(Graph step, const Dim& trips) const {
        for (const Fact& fact : step.facts)
            if (!isFixed(fact.shape))
                throw ModelError(step.nodes[fact.producer].origin.text() +
                                 ": each iteration of a loop over time can only use frame t of a stream, as x[..., t]");
        const Wires& captured = scope.captured();
        Wires inputs = carried, order(step.inputs.begin(), step.inputs.begin() + std::ssize(carried) + 1);
        inputs.push_back(counter(call.scope, trips));
        int scannedCount = 1;
        for (size_t i = 0; i < captured.size(); ++i) {
            const int time = timeAxis(outer.shape(captured[i]));
            const ptrdiff_t at = time < 0 ? std::ssize(inputs) : std::ssize(carried) + scannedCount++;
            order.insert(order.begin() + at, step.inputs[carried.size() + 1 + i]);
            inputs.insert(
                inputs.begin() + at,
                time < 0 ? captured[i]
                         : outer.slice(outer.moveAxis(outer.insertAxis(captured[i], time + 1), time, 0), 0, 0, trips));
        }
        step.inputs = order;
        return outer.scan(
            {std::make_shared<const Graph>(std::move(step)), static_cast<int>(carried.size()), scannedCount}, inputs);
    }

    Call& call;
    Builder& outer;
    const GraphProto& proto;
    const std::vector<Role>& roles;
    Builder builder;
    Scope scope;
    LoopOverTime overTime;
    Wires carried;
    Values results;
};

} // namespace

Values loopOverTime(Call& call, const std::optional<Dim>& trips) {
    const GraphProto& body = call.subgraph("body");
    if (body.inputs.size() != call.inputs.size() || body.inputs.size() < 2)
        throw ModelError("its inputs and its body do not match in number");
    std::vector<Role> roles(body.outputs.size() - 1);
    for (size_t k = 0; k < roles.size(); ++k)
        roles[k] = guessRole(call, body, k);
    while (true) {
        Body lowered(call, roles);
        bool guessedWell = true;
        for (size_t k = 0; k < roles.size(); ++k)
            if (roles[k] == Role::Counter && !lowered.countsUp(k)) {
                roles[k] = Role::State;
                guessedWell = false;
            }
        if (guessedWell)
            return std::move(lowered).scan(trips);
    }
}

} // namespace tactus::formats::onnx
