// If and Scan.
#include "formats/onnx/Lowering.h"

#include "graph/Composites.h"

#include <algorithm>

namespace tactus::formats::onnx {
namespace {

Results ifOperator(Call& call) {
    const Wire condition = asCondition(call.builder, call.value(0));
    auto branch = [&](bool taken) {
        return Scope(call.scope, call.builder).run(call.subgraph(taken ? "then_branch" : "else_branch"), {});
    };
    if (const auto known = knownTruth(call.builder, condition))
        return branch(*known);
    Values results = branch(true);
    const Values otherwise = branch(false);
    if (results.size() != otherwise.size())
        throw ModelError("its branches differ in their number of outputs");
    for (size_t i = 0; i < results.size(); ++i)
        results[i] = either(call.builder, condition, results[i], otherwise[i]);
    return results;
}

Results scan(Call& call) {
    Builder& builder = call.builder;
    const GraphProto& body = call.subgraph("body");
    const int64_t scannedCount = call.integer("num_scan_inputs"), carriedCount = std::ssize(call.inputs) - scannedCount;
    if (call.scope.opset < 9)
        throw ModelError("the Scan of opset 8 is not supported; export with opset 9 or later");
    if (scannedCount < 1 || carriedCount < 0 || carriedCount > std::ssize(body.outputs))
        throw ModelError("its inputs and its body do not match in number");
    const size_t stackedCount = body.outputs.size() - carriedCount;
    const Wires inputs = wiresOf(call.inputs);

    Wires scanned(inputs.begin() + carriedCount, inputs.end());
    const Extents inputAxes = call.integers("scan_input_axes", scannedCount, 0);
    const Extents inputsReversed = call.integers("scan_input_directions", scannedCount, 0);
    for (size_t i = 0; i < scanned.size(); ++i) {
        const Wire steps = builder.moveAxis(scanned[i], Call::axisOf(inputAxes[i], builder.rank(scanned[i])), 0);
        scanned[i] = inputsReversed[i] != 0 ? reversed(builder, steps, 0) : steps;
    }
    Wires results = recur(call.scope, {inputs.begin(), inputs.begin() + carriedCount}, scanned,
                          [&](Scope& inner, const Wires& x) { return wiresOf(inner.run(body, {x.begin(), x.end()})); });

    const Extents outputAxes = call.integers("scan_output_axes", stackedCount, 0);
    const Extents outputsReversed = call.integers("scan_output_directions", stackedCount, 0);
    for (size_t i = 0; i < stackedCount; ++i) {
        Wire& steps = results[carriedCount + i];
        steps = builder.moveAxis(outputsReversed[i] != 0 ? reversed(builder, steps, 0) : steps, 0,
                                 Call::axisOf(outputAxes[i], builder.rank(steps)));
    }
    return results;
}

} // namespace

OperatorTable controlOperators() {
    return {{"If", {ifOperator}}, {"Scan", {scan}}};
}

} // namespace tactus::formats::onnx
