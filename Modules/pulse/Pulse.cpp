#include "pulse/Pulse.h"

#include "graph/Limits.h"
#include "pulse/Streamable.h"
#include "pulse/Timing.h"
#include "pulse/emit/Moves.h"
#include "pulse/rewrite/Rewrite.h"
#include "pulse/translate/Translator.h"
#include "runtime/Checkpoint.h"

namespace tactus::pulse {
namespace {

int audioChannels(const graph::Graph& graph, const std::vector<graph::Wire>& wires, const std::string& side) {
    if (wires.empty() || graph.type(wires[0]) != Type::Float || graph.shape(wires[0]).size() != 2 ||
        graph::timeAxis(graph.shape(wires[0])) != 1)
        throw ModelError("the network has no audio " + side + " with a streaming axis");
    const int64_t channels = graph.shape(wires[0])[0].value();
    if (channels < 1 || channels > limits::audioChannels)
        throw ModelError("the " + side + " has " + std::to_string(channels) + " channels; from 1 to " +
                         std::to_string(limits::audioChannels) + " can be played");
    return static_cast<int>(channels);
}

int64_t withinLatencyLimit(int64_t samples, const std::string& what) {
    if (samples < 0 || samples > limits::latencySamples)
        throw ModelError("the " + what + " is " + std::to_string(samples) + " samples; from 0 to " +
                         std::to_string(limits::latencySamples) + " can be played");
    return samples;
}

/// Of the weights, as float32, and of each node's operator and size. Names do not count.
uint64_t fingerprintOf(const graph::Graph& graph, uint64_t hash) {
    const auto add = [&](auto value) {
        hash = runtime::hashBytes({reinterpret_cast<const char*>(&value), sizeof value}, hash);
    };
    for (const graph::Node& node : graph.nodes) {
        add(static_cast<uint8_t>(node.op.index()));
        add(graph::elementCount(graph::extentsAt(graph.shape(node.outputs[0]), limits::latencySamples)));
        for (const graph::Wire input : node.inputs)
            add(static_cast<int32_t>(input));
        if (const auto* op = std::get_if<graph::Elementwise>(&node.op))
            add(static_cast<uint8_t>(op->function));
        if (const auto* op = std::get_if<graph::Constant>(&node.op))
            for (const double value : op->tensor->data)
                add(static_cast<float>(value));
        if (const auto* op = std::get_if<graph::Scan>(&node.op))
            hash = fingerprintOf(*op->body, hash);
        if (const auto* op = std::get_if<graph::Loop>(&node.op))
            hash = fingerprintOf(*op->body, hash);
    }
    return hash;
}

Program programOf(const graph::Graph& lowered, const PulseOptions& options, bool holdBack) {
    Program program(kernels::findInstructionSet(options.instructionSet), holdBack);
    std::vector<View> inputs{program.source(lowered.shape(lowered.inputs[0]))};
    for (size_t i = 1; i < lowered.inputs.size(); ++i)
        inputs.push_back(program.knobInput(lowered.shape(lowered.inputs[i])));
    const View output = Translator::translate(program, lowered, inputs)[0];
    program.setOutput(output.strides[1] == 1 ? output : copyOf(program, output, rowMajor(2)));
    return program;
}

/// Holding frames back keeps the ending exact for networks that crop their end and then pad it. The least
/// latency comes first, though.
std::shared_ptr<runtime::Plan> planOf(const graph::Graph& lowered, const PulseOptions& options,
                                      const runtime::PlanFacts& facts) {
    const auto link = [&](const Program& program) {
        auto plan = std::make_shared<runtime::Plan>();
        plan->facts = facts;
        Linker::link(program, options.batchEveryStage, *plan);
        return plan;
    };
    const Program careful = programOf(lowered, options, true);
    auto exact = link(careful);
    auto eager = careful.hasHeldBack() ? link(programOf(lowered, options, false)) : exact;
    return eager->facts.latencySamples < exact->facts.latencySamples ? eager : exact;
}

} // namespace

Pulsed pulse(const graph::Network& network, const PulseOptions& options) {
    const graph::Graph& graph = network.graph;
    const graph::Graph simplified = simplify(graph);
    requireStreamable(simplified);

    runtime::PlanFacts facts;
    facts.inputChannels = audioChannels(graph, graph.inputs, "input");
    facts.outputChannels = audioChannels(graph, graph.outputs, "output");
    const Dim outputLength = graph.shape(graph.outputs[0])[1];
    if (graph.shape(graph.inputs[0])[1] != Dim::streamLength() || (outputLength - Dim::streamLength()).grows())
        throw ModelError("the output has another sample rate than the input (" + outputLength.text() +
                         " samples for T); end the network at the rate that it starts with");
    facts.declaredDelaySamples = withinLatencyLimit(network.declaredDelay, "declared delay");
    facts.alignmentSamples = withinLatencyLimit(network.alignment.value_or(alignmentOf(graph)), "alignment");

    std::vector<NodeTiming> timings = traceTiming(graph, facts);
    const uint64_t fingerprint = fingerprintOf(graph, runtime::hashBytes(std::to_string(facts.alignmentSamples)));
    const auto planFrom = [=, start = network.start](const graph::Graph& form) {
        const auto plan = planOf(lower(form), options, facts);
        plan->facts.knobCount = static_cast<int>(plan->knobOffsets.size());
        plan->outputSamplesForLength = [outputLength](int64_t length) {
            return std::max<int64_t>(outputLength.at(length), 0);
        };
        plan->fingerprint = fingerprint;
        plan->startsSettled = start == graph::Start::Settled;
        plan->poisonsScratch = options.poisonScratch;
        return plan;
    };
    try {
        if (const std::optional<graph::Graph> faster = streamline(simplified)) {
            const auto plan = planFrom(*faster);
            plan->planOfVersion1 = [planFrom, simplified] { return planFrom(simplified); };
            return {plan, std::move(timings)};
        }
    } catch (const ModelError&) { // NOLINT(bugprone-empty-catch): only the plain form is held to the limits
    }
    return {planFrom(simplified), std::move(timings)};
}

} // namespace tactus::pulse
