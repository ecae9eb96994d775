// Sequences and optionals, which exist only while a graph is lowered.
#include "formats/onnx/Lowering.h"

#include <algorithm>

namespace tactus::formats::onnx {
namespace {

const Values& itemsOf(const Call& call, size_t input = 0) {
    if (!call.value(input).sequence)
        throw ModelError("it is given a tensor in place of a sequence");
    if (call.value(input).ofFrames)
        throw ModelError("a list of all the frames of the audio can only be looped over or joined");
    call.scope.context.spend(std::ssize(*call.value(input).sequence) / 8);
    return *call.value(input).sequence;
}

Value sequenceOf(Values items) {
    if (!std::ranges::all_of(items, &Value::isTensor))
        throw ModelError("a sequence can only hold tensors");
    Value made;
    made.sequence = std::make_shared<const Values>(std::move(items));
    return made;
}

/// The position that `input` gives, up to `most`, which is also the default.
int64_t position(const Call& call, size_t input, int64_t most) {
    const int64_t given = call.has(input) ? call.size(input).value() : most;
    const int64_t index = given < 0 ? given + std::ssize(itemsOf(call)) : given;
    if (index < 0 || index > most)
        throw ModelError("a sequence of " + std::to_string(itemsOf(call).size()) + " has no position " +
                         std::to_string(given));
    return index;
}

Results insert(Call& call) {
    Values items = itemsOf(call);
    items.insert(items.begin() + position(call, 2, std::ssize(items)), call.value(1));
    return sequenceOf(std::move(items));
}

Results erase(Call& call) {
    Values items = itemsOf(call);
    items.erase(items.begin() + position(call, 1, std::ssize(items) - 1));
    return sequenceOf(std::move(items));
}

Results splitToSequence(Call& call) {
    const int axis = call.axis(0);
    if (call.shape()[axis].grows() && (!call.has(1) || (call.rank(1) == 0 && call.size(1) == 1))) {
        // PyTorch's unbind gives a size of 1 and still expects the axis to go.
        const Wire x = call.flag("keepdims", true) ? call.builder.insertAxis(call.in(0), axis + 1) : call.in(0);
        return frameSequence(call.builder.moveAxis(x, axis, 0));
    }
    std::vector<Dim> sizes;
    if (call.has(1) && call.rank(1) > 0)
        sizes = call.sizes(1);
    else {
        const Dim whole = call.shape()[axis], each = call.has(1) ? call.size(1) : 1;
        const int64_t count = std::max<int64_t>(ceil(divide(whole, each)).value(), 0);
        call.scope.context.spend(count);
        for (int64_t i = 0; i < count; ++i)
            sizes.push_back(min(each, whole - each * i));
    }
    Values items;
    for (const Wire part : split(call.builder, call.in(0), axis, sizes))
        items.emplace_back((call.has(1) && (call.rank(1) > 0 || call.size(1) != 1)) || call.flag("keepdims", true)
                               ? part
                               : call.builder.removeAxis(part, axis));
    return sequenceOf(std::move(items));
}

Wire framesOf(const Call& call) {
    return call.value(0).sequence->front().wire;
}

Results at(Call& call) {
    if (call.value(0).ofFrames)
        return gatherAxis(call, framesOf(call), call.in(1), 0);
    return itemsOf(call)[position(call, 1, std::ssize(itemsOf(call)) - 1)];
}

Results length(Call& call) {
    return call.scope.fromSizes(
        Type::Int, {}, {call.value(0).ofFrames ? call.builder.size(framesOf(call), 0) : std::ssize(itemsOf(call))});
}

Wire joinedFrames(Call& call) {
    Builder& builder = call.builder;
    const bool stacks = call.flag("new_axis");
    const int axis = Call::axisOf(call.integer("axis"), builder.rank(framesOf(call)) - !stacks);
    const Wire stacked = builder.moveAxis(framesOf(call), 0, axis);
    return stacks ? stacked : mergeAxes(builder, stacked, axis);
}

Results concatFromSequence(Call& call) {
    if (call.value(0).ofFrames)
        return joinedFrames(call);
    Wires parts;
    for (const Value& item : itemsOf(call))
        parts.push_back(wireOf(item));
    if (parts.empty())
        throw ModelError("its sequence is empty");
    const bool stacks = call.flag("new_axis");
    const int axis = Call::axisOf(call.integer("axis"), call.builder.rank(parts[0]) + stacks);
    return stacks ? stack(call.builder, parts, axis) : call.builder.concat(parts, axis);
}

Results sequenceMap(Call& call) {
    const GraphProto& body = call.subgraph("body");
    std::vector<Values> results(body.outputs.size());
    const size_t count = itemsOf(call).size();
    for (size_t i = 0; i < count; ++i) {
        Values arguments = call.inputs;
        for (Value& argument : arguments) {
            if (argument.sequence && argument.sequence->size() != count)
                throw ModelError("its sequences differ in length");
            argument = Value(argument.sequence ? (*argument.sequence)[i] : argument);
        }
        const Values outputs = Scope(call.scope, call.builder).run(body, arguments);
        requireMade(outputs);
        for (size_t k = 0; k < outputs.size(); ++k)
            results[k].push_back(outputs[k]);
    }
    Values sequences(results.size());
    std::ranges::transform(results, sequences.begin(), sequenceOf);
    return sequences;
}

} // namespace

OperatorTable sequenceOperators() {
    return {
        {"SequenceEmpty", {[](Call&) -> Results { return sequenceOf({}); }}},
        {"SequenceConstruct", {[](Call& call) -> Results { return sequenceOf(call.inputs); }}},
        {"SequenceAt", {at}},
        {"SequenceLength", {length}},
        {"SequenceInsert", {insert}},
        {"SequenceErase", {erase}},
        {"SequenceMap", {sequenceMap}},
        {"SplitToSequence", {splitToSequence}},
        {"ConcatFromSequence", {concatFromSequence}},
        {"Optional", {[](Call& call) -> Results { return call.has(0) ? call.value(0) : Value(); }}},
        {"OptionalGetElement", {[](Call& call) -> Results { return call.value(0); }}},
        {"OptionalHasElement", {[](Call& call) -> Results { return call.builder.scalar(call.has(0), Type::Bool); }}},
    };
}

} // namespace tactus::formats::onnx
