#include "pulse/Streaming.h"

#include "kernels/InstructionSet.h"
#include "runtime/Plan.h"

#include <algorithm>
#include <sstream>

namespace tactus::test {
namespace {

using namespace graph;
using runtime::Player;

constexpr double tolerance = 1e-4; ///< of the output's peak, or of 1

int64_t leadingNumbers(const Tensor& tensor, int axis) {
    const int64_t stride = rowMajorStrides(tensor.shape)[axis];
    int64_t count = tensor.shape[axis];
    for (int64_t i = 0; i < std::ssize(tensor.data); ++i)
        if (std::isnan(tensor.data[i]))
            count = std::min(count, i / stride % tensor.shape[axis]);
    return count;
}

void requireIdentical(const Channels& got, const Channels& wanted, const std::string& what) {
    if (got != wanted)
        throw Fault(what + " changes the output");
}

class Checker {
public:
    Checker(const Network& checked, uint64_t seed) : graph(checked.graph), random(seed) {
        const std::vector<std::string> sets = kernels::instructionSets();
        const bool batches = seed / sets.size() % 2 == 0;
        plan = pulse::pulse(checked, {sets[seed % sets.size()], true, batches}).plan;
        otherPlan = pulse::pulse(checked, {sets[seed % sets.size()], true, !batches}).plan;
        facts = runtime::factsOf(*plan);
        copies = random.among({1, 1, 2});
        knobs = noise(1, facts.knobCount, random)[0];
        // Long enough for every history to fill, and for the input to cross several pulses.
        samples = facts.receptiveFieldSamples + facts.latencySamples + facts.tailSamples + 2 * facts.periodSamples +
                  random.between(150, 300);
        while (!isLongEnough(samples))
            samples *= 2;
        input = noise(copies * facts.inputChannels, 2 * samples, random);
        if (checked.start == Start::Settled)
            silence = facts.recurrent ? 4096 : 2 * facts.receptiveFieldSamples;
    }

    Checked run() {
        Player player(plan, copies, knobs);
        Channels streamed;
        play(player, input, 0, samples, random.among({7, 64, 200, 2000}), random, streamed);
        requireOffline(streamed, 2 * samples, "the stream");

        const int64_t cut = random.between(0, samples);
        Channels resumed;
        player.reset();
        play(player, input, 0, cut, random.among({1, 100}), random, resumed);
        Channels continued = resumed;
        Player other(otherPlan, copies, knobs);
        other.restore(player.checkpoint());
        play(player, input, cut, samples, 300, random, continued);
        requireIdentical(continued, streamed, "a reset with other block sizes");
        play(other, input, cut, samples, random.among({50, 2000}), random, resumed);
        requireIdentical(resumed, streamed, "a checkpoint at sample " + std::to_string(cut));

        if (!knobs.empty() && !facts.recurrent)
            requireKnobsTakeOver(streamed);

        Checked checked{facts, facts.latencySamples == 0 || hasOutputThatNeedsAllLatency()};
        player.reset();
        for (const int64_t length : {samples, int64_t{0}, int64_t{random.between(1, 30)}})
            checked.exactEndings += checkEnding(player, length);
        if (facts.latencySamples > 0 && checked.latencyIsLeast)
            requireUnderflow(streamed);
        return checked;
    }

private:
    /// The offline network's inputs for the first `length` samples, with NaN from `poisonFrom` on.
    std::vector<Tensor> offlineInputs(int copy, int64_t length, int64_t poisonFrom) const {
        const int64_t lead = silence + facts.alignmentSamples;
        std::vector<Tensor> inputs{{Type::Float, {facts.inputChannels, lead + length}, {}}};
        for (int channel = 0; channel < facts.inputChannels; ++channel)
            for (int64_t i = -lead; i < length; ++i)
                inputs[0].data.push_back(i >= poisonFrom ? NAN
                                         : i < 0         ? 0
                                                         : input[copy * facts.inputChannels + channel][i]);
        if (graph.inputs.size() > 1)
            inputs.push_back({Type::Float, fixedExtents(graph.shape(graph.inputs[1])), {knobs.begin(), knobs.end()}});
        return inputs;
    }

    void requireOffline(const Channels& streamed, int64_t length, const std::string& what) const {
        for (int copy = 0; copy < copies; ++copy) {
            const Tensor wanted = offline::evaluate(graph, offlineInputs(copy, length, length))[0];
            double peak = 1;
            for (const double value : wanted.data)
                peak = std::max(peak, std::abs(value));
            for (int channel = 0; channel < facts.outputChannels; ++channel) {
                const std::vector<float>& got = streamed[copy * facts.outputChannels + channel];
                for (int64_t i = 0; i < std::ssize(got); ++i) {
                    const int64_t j = i + silence - facts.latencySamples;
                    const double value = j < 0 ? 0 : wanted.data.at(channel * wanted.shape[1] + j);
                    if (!(std::abs(got[i] - value) <= tolerance * peak))
                        throw Fault(what + " has " + std::to_string(got[i]) + " for " + std::to_string(value) +
                                    " at sample " + std::to_string(i) + " of " + std::to_string(got.size()) +
                                    ", with a latency of " + std::to_string(facts.latencySamples));
                }
            }
        }
    }

    /// Whether ONNX would run the network on so few samples: no axis is negative, and each edge has its frames.
    bool isLongEnough(int64_t length) const {
        length += silence + facts.alignmentSamples;
        return std::ranges::all_of(graph.nodes, [&](const Node& node) {
            const Shape& shape = graph.shape(node.outputs[0]);
            const int time = timeAxis(shape);
            if (const auto* slice = std::get_if<Slice>(&node.op); slice && time < 0) {
                const int64_t first = slice->begin.at(length),
                              last = first + (shape[slice->axis].value() - 1) * slice->step;
                return std::min(first, last) >= 0 &&
                       std::max(first, last) < graph.shape(node.inputs[0])[slice->axis].at(length);
            }
            const auto* pad = std::get_if<Pad>(&node.op);
            if (!pad || pad->axis != time || pad->mode == PadMode::Constant)
                return time < 0 || shape[time].at(length) >= 0;
            const int64_t frames = graph.shape(node.inputs[0])[time].at(length), before = pad->before.value();
            return frames >
                   (pad->mode == PadMode::Edge ? 0 : std::max(before, shape[time].at(length) - frames - before));
        });
    }

    /// A network may crop real frames from the end and then pad in their place. A stream with the least latency
    /// has used those frames before it learns of the end, so it cannot end as the offline network does.
    bool padsOverCroppedFrames(int64_t length) const {
        Graph probe = graph;
        probe.outputs.clear();
        for (const Node& node : graph.nodes) {
            const int time = timeAxis(graph.shape(node.outputs[0]));
            const auto* pad = std::get_if<Pad>(&node.op);
            const auto* concat = std::get_if<Concat>(&node.op);
            if ((pad && pad->axis == time) || (concat && concat->axis == time) ||
                std::holds_alternative<ConvTranspose>(node.op))
                std::ranges::copy_if(node.inputs, std::back_inserter(probe.outputs),
                                     [&](Wire wire) { return !isFixed(graph.shape(wire)); });
        }
        const std::vector<Tensor> signals = offline::evaluate(probe, offlineInputs(0, 2 * samples, length));
        for (size_t i = 0; i < signals.size(); ++i) {
            const Shape& shape = graph.shape(probe.outputs[i]);
            if (leadingNumbers(signals[i], timeAxis(shape)) >
                shape[timeAxis(shape)].at(silence + facts.alignmentSamples + length))
                return true;
        }
        return false;
    }

    /// Returns whether the values could be checked as well as their number.
    bool checkEnding(Player& player, int64_t length) {
        Channels streamed;
        play(player, input, 0, length, 100, random, streamed);
        const Channels rest = player.finish();
        for (size_t channel = 0; channel < streamed.size(); ++channel)
            streamed[channel].insert(streamed[channel].end(), rest.at(channel).begin(), rest[channel].end());
        const std::string what = "the ending after " + std::to_string(length) + " samples";
        const int64_t offlineLength =
            extentsAt(graph.shape(graph.outputs[0]), silence + facts.alignmentSamples + length)[1];
        const int64_t wanted = facts.latencySamples + offlineLength - silence;
        if (std::ssize(streamed[0]) != std::max(length, wanted))
            throw Fault(what + " comes after " + std::to_string(streamed[0].size()) + " in all, not " +
                        std::to_string(wanted));
        if (wanted < length || !isLongEnough(length) || padsOverCroppedFrames(length))
            return false;
        requireOffline(streamed, length, what);
        return true;
    }

    /// Looks for an offline output that NaN reaches from as far ahead as the latency: in a period, then at the start.
    bool hasOutputThatNeedsAllLatency() const {
        for (int64_t attempt = -facts.periodSamples; attempt < 64; ++attempt) {
            const int64_t poisonFrom = attempt < 0 ? samples + attempt : facts.latencySamples + attempt;
            const Tensor output = offline::evaluate(graph, offlineInputs(0, 2 * samples, poisonFrom))[0];
            if (poisonFrom - (leadingNumbers(output, 1) - silence) >= facts.latencySamples)
                return true;
        }
        return false;
    }

    /// Once the histories have turned over, no trace is left of the knobs that a stream started with.
    void requireKnobsTakeOver(const Channels& streamed) {
        Player player(plan, copies, noise(1, facts.knobCount, random)[0]);
        Channels turned;
        play(player, input, 0, 30, 30, random, turned);
        player.setKnobs(knobs);
        play(player, input, 30, samples, 100, random, turned);
        if (!std::equal(turned.back().end() - 20, turned.back().end(), streamed.back().end() - 20))
            throw Fault("the knobs that the stream started with still sound");
    }

    /// Primes the output with one sample less. If nothing ran short, the output would be the same, one sample earlier.
    void requireUnderflow(Channels streamed) {
        --std::const_pointer_cast<runtime::Plan>(plan)->facts.latencySamples;
        Player hurried(plan, copies, knobs);
        Channels early;
        play(hurried, input, 0, samples - 1, 1, random, early);
        streamed[0].erase(streamed[0].begin());
        if (early[0] == streamed[0] &&
            std::ranges::adjacent_find(early[0].begin() + facts.latencySamples, early[0].end(),
                                       std::not_equal_to<>()) != early[0].end())
            throw Fault("one sample less latency does not underflow");
    }

    const Graph& graph;
    Random random;
    std::shared_ptr<const runtime::Plan> plan, otherPlan; ///< one of them takes frames in batches
    runtime::PlanFacts facts;
    int copies = 1;
    int64_t samples = 0, silence = 0; ///< `silence` comes first offline, for a network that starts settled
    std::vector<float> knobs;
    Channels input;
};

} // namespace

Checked checkStreaming(const Network& network, uint64_t seed) {
    return Checker(network, seed).run();
}

Channels noise(int channels, int64_t samples, Random& random) {
    Channels result(channels, std::vector<float>(samples));
    for (std::vector<float>& channel : result)
        std::ranges::generate(channel, [&] { return random.signedUnit(); });
    return result;
}

void play(Player& player, const Channels& input, int64_t begin, int64_t end, int largestBlock, Random& random,
          Channels& output) {
    output.resize(input.size() / player.facts().inputChannels * player.facts().outputChannels);
    for (std::vector<float>& channel : output)
        channel.resize(end, NAN);
    std::vector<const float*> from(input.size());
    std::vector<float*> to(output.size());
    while (begin < end) {
        const int count = random.between(0, std::min<int64_t>(largestBlock, end - begin));
        for (size_t i = 0; i < from.size(); ++i)
            from[i] = input[i].data() + begin;
        for (size_t i = 0; i < to.size(); ++i)
            to[i] = output[i].data() + begin;
        for (size_t i = 0; from.size() == to.size() && count % 2 == 1 && i < to.size(); ++i) // in place
            from[i] = std::copy_n(from[i], count, to[i]) - count;
        player.process(from.data(), to.data(), count);
        begin += count;
    }
}

std::string describe(const Graph& graph) {
    static constexpr const char* names[] = {"Input",     "Constant",      "Elementwise", "Transpose", "Reshape",
                                            "Broadcast", "Slice",         "Concat",      "Pad",       "Window",
                                            "Conv",      "ConvTranspose", "MatMul",      "Reduce",    "Gather",
                                            "Scatter",   "Dft",           "Recurrent",   "Scan",      "Loop"};
    static_assert(std::size(names) == std::variant_size_v<Op>);
    std::ostringstream out;
    for (const Node& node : graph.nodes) {
        if (std::holds_alternative<Constant>(node.op))
            continue;
        out << '%' << node.outputs[0] << ' ' << text(graph.shape(node.outputs[0])) << " = " << names[node.op.index()];
        for (const Wire wire : node.inputs)
            out << ' ' << (graph.constant(wire) ? text(graph.shape(wire)) : '%' + std::to_string(wire));
        std::visit(
            [&](const auto& op) {
                if constexpr (requires { op.axis; })
                    out << " axis " << op.axis;
                if constexpr (requires { op.function; })
                    out << " function " << static_cast<int>(op.function);
                if constexpr (requires { op.begin; })
                    out << " begin " << op.begin.text() << " step " << op.step;
                if constexpr (requires { op.before; })
                    out << " before " << op.before.text() << " mode " << static_cast<int>(op.mode);
                if constexpr (requires { op.shift; })
                    out << " shift " << op.shift << " stride " << op.stride;
                if constexpr (requires { op.strides; })
                    out << " strides " << text(toShape(op.strides)) << " dilations " << text(toShape(op.dilations));
            },
            node.op);
        out << '\n';
    }
    return out.str();
}

} // namespace tactus::test
