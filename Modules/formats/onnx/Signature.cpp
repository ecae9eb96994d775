#include "formats/onnx/Signature.h"

#include "formats/Model.h"
#include "graph/Limits.h"

#include <algorithm>

namespace tactus::formats::onnx {
namespace {

/// The words and numbers of a name, in lower case.
std::vector<std::string> wordsOf(Text name) {
    auto kind = [](char c) {
        return c >= 'a' && c <= 'z' ? 1 : c >= 'A' && c <= 'Z' ? 2 : c >= '0' && c <= '9' ? 3 : 0;
    };
    std::vector<std::string> words;
    int before = 0;
    for (const char c : printable(name)) {
        if (kind(c) != 0 && kind(c) != before && !(kind(c) == 1 && before == 2))
            words.emplace_back();
        if (kind(c) != 0)
            words.back() += kind(c) == 2 ? static_cast<char>(c - 'A' + 'a') : c;
        before = kind(c);
    }
    return words;
}

bool mentions(Text name, const std::set<std::string>& vocabulary) {
    return std::ranges::any_of(wordsOf(name), [&](const std::string& word) { return vocabulary.contains(word); });
}

/// What is left of a state's name without the words that tell its input from its output; empty if only numbers are.
std::string stateKey(Text name) {
    static const std::set<std::string> directions{"in",      "input",   "out",     "output", "new",
                                                  "next",    "old",     "prev",    "past",   "previous",
                                                  "present", "updated", "initial", "final"};
    std::string key;
    for (const std::string& word : wordsOf(name))
        if (!directions.contains(word))
            key += word + ".";
    return key.find_first_not_of("0123456789.") == std::string::npos ? "" : key;
}

bool hasSymbolicAxis(const ValueInfo& info) {
    return info.shape && std::ranges::any_of(*info.shape, [](const ValueInfo::Axis& axis) { return !axis.size; });
}

/// The symbolic axis that is time, if any is.
std::optional<int> symbolicTime(const GraphProto& graph, const AudioLayout& layout) {
    constexpr int64_t mostLikelyChannels = 8;
    const std::vector<ValueInfo::Axis>& axes = *graph.inputs[0].shape;
    std::optional<int> last;
    for (int i = 0; i < std::ssize(axes); ++i) {
        if (axes[i].size || i == layout.binAxis ||
            mentions(axes[i].name, {"batch", "batchsize", "b", "bs", "channel", "channels", "c"}))
            continue;
        if (mentions(axes[i].name, {"t", "time", "samples", "frames", "length", "len", "seq", "sequence", "steps"}))
            return i;
        last = i;
    }
    const bool looksLikeBatch =
        axes.size() > 1 && (std::ranges::max(layout.shape) > mostLikelyChannels ||
                            std::any_of(graph.inputs.begin() + 1, graph.inputs.end(), hasSymbolicAxis));
    return last == 0 && looksLikeBatch ? std::nullopt : last;
}

std::string describe(const ValueInfo& input) {
    std::string sizes;
    for (const ValueInfo::Axis& axis : *input.shape)
        sizes += (sizes.empty() ? "" : ", ") + (axis.size           ? std::to_string(*axis.size)
                                                : axis.name.empty() ? "?"
                                                                    : printable(axis.name));
    return "the input " + inQuotes(input.name) + " of shape [" + sizes + "]";
}

/// The last of the axes, other than `taken`, that have `size`; or -1.
int findAxis(const Extents& shape, int64_t size, int taken = -1) {
    for (int axis = static_cast<int>(shape.size()); axis-- > 0;)
        if (shape[axis] == size && axis != taken)
            return axis;
    return -1;
}

void refuseUndescribedSpectrum(const ValueInfo& input, const Extents& shape) {
    if (shape.size() != 4 || findAxis(shape, 2) < 0)
        return;
    int64_t bins = 0;
    for (const int64_t size : shape)
        if (size > 2 && size % 2 == 1 && (bins == 0 || ((bins - 1) % 8 != 0 && (size - 1) % 8 == 0)))
            bins = size;
    if (bins == 0)
        return;
    const int64_t size = 2 * (bins - 1);
    const std::string sidecar = std::string(R"({"sample_rate": )") + (size > 512 ? "48000" : "16000") +
                                R"(, "stft": {"size": )" + std::to_string(size) + R"(, "hop": )" +
                                std::to_string(size / 2) + R"(, "window": "sqrt-hann"}})";
    throw NeedsSidecar(describe(input) + " is a spectrum of " + std::to_string(size) +
                           " samples, and the file does not say at which sample rate, hop and window it was trained; "
                           "describe them in a sidecar",
                       sidecar, size);
}

void findSpectrumAxes(const ValueInfo& input, const Sidecar::Stft& stft, AudioLayout& layout) {
    const int64_t bins = stft.size / 2 + 1;
    Extents& shape = layout.shape;
    if (shape.size() == 4 && !(*input.shape)[1].size && !(*input.shape)[2].size)
        shape[1] = bins;
    layout.partAxis = findAxis(shape, 2);
    layout.binAxis = shape.size() > 1 && shape[1] == bins ? 1 : findAxis(shape, bins, layout.partAxis);
    if (layout.partAxis < 0 || layout.binAxis < 0 || layout.partAxis == layout.binAxis || shape.size() < 3)
        throw ModelError("the sidecar's 'stft' of size " + std::to_string(stft.size) + " makes spectra of [1, " +
                         std::to_string(bins) + ", frames, 2], which do not fit " + describe(input));
}

/// The longest axis; of equal ones the last.
int fixedTime(const AudioLayout& layout) {
    int longest = -1;
    for (int axis = 0; axis < std::ssize(layout.shape); ++axis)
        if (axis != layout.binAxis && axis != layout.partAxis &&
            (longest < 0 || layout.shape[axis] >= layout.shape[longest]))
            longest = axis;
    return layout.binAxis < 0 && layout.shape == Extents{1, 2, 1} ? 2 : longest;
}

size_t indexOf(const std::vector<ValueInfo>& all, const std::string& name, const std::string& role) {
    const auto found = std::ranges::find(all, Text(name), &ValueInfo::name);
    if (found == all.end())
        throw ModelError("the sidecar's 'state' names " + inQuotes(name) + ", which is not an " + role +
                         " of the model");
    return found - all.begin();
}

/// Pairs in three rounds, each over what the earlier ones left.
class StatePairing {
public:
    StatePairing(const GraphProto& model, const Lowered& graph) : proto(model), lowered(graph) {
        for (size_t i = 1; i < proto.inputs.size(); ++i)
            inputs.insert(i);
        for (size_t i = 0; i < proto.outputs.size(); ++i)
            outputs.insert(i);
    }

    void bySidecar(const Sidecar& sidecar) {
        for (const Sidecar::Knob& knob : sidecar.knobs)
            std::erase_if(inputs, [&](size_t input) { return knob.input && proto.inputs[input].name == *knob.input; });
        if (!sidecar.state)
            return;
        for (const auto& [inputName, outputName] : *sidecar.state) {
            const size_t input = indexOf(proto.inputs, inputName, "input"),
                         output = indexOf(proto.outputs, outputName, "output");
            lowered.require(output);
            if (!inputs.contains(input))
                throw ModelError("the sidecar's 'state' names " + inQuotes(inputName) +
                                 ", which is the audio or a knob");
            if (!holdsAsMany(input, output))
                throw ModelError("the sidecar's 'state' pairs " + inQuotes(inputName) + " of shape " +
                                 text(inputShape(input)) + " with " + inQuotes(outputName) + " of shape " +
                                 text(lowered.outputShape(output)));
            pair(input, output);
        }
        if (sidecar.state->empty())
            inputs.clear();
    }

    void byName() {
        std::multimap<std::string, size_t> named;
        for (const size_t output : outputs)
            named.emplace(stateKey(proto.outputs[output].name), output);
        for (const size_t input : std::set(inputs)) {
            const std::string key = stateKey(proto.inputs[input].name);
            if (key.empty() || named.count(key) != 1)
                continue;
            const size_t output = named.find(key)->second;
            lowered.require(output);
            if (outputs.contains(output) && holdsAsMany(input, output))
                pair(input, output);
        }
    }

    void byOrder(const std::function<bool(size_t)>& isMeter) {
        if (inputs.empty() || outputs.empty())
            return;
        // An output that could not be made might have been the state of an input that would pass for a knob.
        for (const size_t output : outputs)
            lowered.require(output);
        if (isFixed(inputShape(0)))
            outputs.erase(outputs.begin()); // the audio
        while (!inputs.empty()) {
            const size_t first = *inputs.begin();
            std::vector<size_t> takers, givers;
            std::ranges::copy_if(inputs, std::back_inserter(takers), [&](size_t input) {
                return inputShape(input) == inputShape(first) && inputType(input) == inputType(first);
            });
            std::ranges::copy_if(outputs, std::back_inserter(givers), [&](size_t output) {
                return isFixed(inputShape(first)) && lowered.outputShape(output) == inputShape(first) &&
                       holdsAsMany(first, output) && !lowered.graph.constant(lowered.graph.outputs[output]) &&
                       (!isMeter(output) || feedsDirectly(first, output));
            });
            if (!givers.empty() && givers.size() != takers.size())
                throw ModelError(std::to_string(takers.size()) + " inputs, such as " +
                                 inQuotes(proto.inputs[first].name) + ", and " + std::to_string(givers.size()) +
                                 " outputs have the shape " + text(inputShape(first)) +
                                 ", so it is not clear which are state; pair them under 'state' in a sidecar");
            for (size_t i = 0; i < takers.size(); ++i) {
                inputs.erase(takers[i]);
                if (givers.empty())
                    continue;
                // One number in and one out are as likely to be a knob and a reading.
                if (elementCount(fixedExtents(inputShape(first))) == 1 && !isCopied(givers[i]) &&
                    (!feedsDirectly(takers[i], givers[i]) || isMeter(givers[i])))
                    throw ModelError("it is not clear whether the input " + inQuotes(proto.inputs[takers[i]].name) +
                                     " is a knob, or state that the output " + inQuotes(proto.outputs[givers[i]].name) +
                                     " feeds; list it under 'knobs' or pair it under 'state' in a sidecar");
                pair(takers[i], givers[i]);
            }
        }
    }

    StatePairs pairs;

private:
    const Shape& inputShape(size_t input) const { return lowered.graph.shape(lowered.graph.inputs[input]); }
    Type inputType(size_t input) const { return lowered.graph.type(lowered.graph.inputs[input]); }

    bool holdsAsMany(size_t input, size_t output) const {
        const Shape &taken = inputShape(input), &given = lowered.outputShape(output);
        return isFixed(taken) && isFixed(given) &&
               inputType(input) == lowered.graph.type(lowered.graph.outputs[output]) &&
               elementCount(fixedExtents(taken)) == elementCount(fixedExtents(given));
    }

    /// Whether the input reaches the output through single numbers alone, as a counter or an envelope does.
    bool feedsDirectly(size_t input, size_t output) const {
        const Graph& graph = lowered.graph;
        std::vector<bool> reached(graph.facts.size());
        reached[graph.inputs[input]] = true;
        for (const Node& node : graph.nodes)
            if (std::ranges::any_of(node.inputs, [&](Wire wire) { return reached[wire]; }))
                for (const Wire wire : node.outputs)
                    reached[wire] = graph.shape(wire) == Shape(graph.shape(wire).size(), 1);
        return reached[graph.outputs[output]];
    }

    /// Whether the output is only a part of an input, as a delay's is.
    bool isCopied(size_t output) const {
        const Graph& graph = lowered.graph;
        Wire wire = graph.outputs[output];
        while (graph.madeBy<Reshape>(wire) || graph.madeBy<Slice>(wire) || graph.madeBy<Transpose>(wire) ||
               graph.madeBy<Concat>(wire))
            wire = graph.producer(wire).inputs.back();
        return graph.madeBy<Input>(wire) != nullptr;
    }

    void pair(size_t input, size_t output) {
        pairs[input] = output;
        inputs.erase(input);
        outputs.erase(output);
    }

    const GraphProto& proto;
    const Lowered& lowered;
    std::set<size_t> inputs, outputs;
};

} // namespace

Shape AudioLayout::with(int axis, const Dim& size) const {
    Shape sizes = toShape(shape);
    sizes[axis] = size;
    return sizes;
}

AudioLayout audioLayout(const GraphProto& graph, const Sidecar& sidecar) {
    if (graph.inputs.empty())
        throw ModelError("the model has no audio input");
    const ValueInfo& input = graph.inputs[0];
    if (!input.shape || input.shape->empty() || graphType(input.type) != Type::Float)
        throw ModelError("the first input, " + inQuotes(input.name) +
                         ", is not audio: it must be floating-point, with a stated shape that has a time axis");
    AudioLayout layout;
    for (const ValueInfo::Axis& axis : *input.shape)
        layout.shape.push_back(axis.size.value_or(1));
    requireWithinLimits(layout.shape);
    if (sidecar.stft)
        findSpectrumAxes(input, *sidecar.stft, layout);
    else if (!sidecar.window)
        refuseUndescribedSpectrum(input, layout.shape);

    const auto symbolic = symbolicTime(graph, layout);
    layout.anyLength = symbolic.has_value();
    layout.timeAxis = symbolic.value_or(fixedTime(layout));
    if (sidecar.window) {
        if (const int stated = findAxis(layout.shape, sidecar.window->size);
            stated >= 0 && (!symbolic || sidecar.window->size > 2))
            layout.timeAxis = stated;
        else if (!symbolic)
            throw ModelError("the sidecar's 'window' of " + std::to_string(sidecar.window->size) +
                             " samples does not fit " + describe(input));
        layout.shape[layout.timeAxis] = sidecar.window->size;
        layout.anyLength = false;
        if (layout.timeAxis != 0)
            std::swap(layout.windowsAtOnce, layout.shape[0]);
    }
    layout.anyBatch = layout.timeAxis != 0 && !(*input.shape)[0].size;

    const int64_t perFrame = elementCount(fixedExtents(layout.with(layout.timeAxis, 1)));
    if (sidecar.stft ? perFrame != layout.shape[layout.binAxis] * 2 : perFrame > limits::audioChannels)
        throw ModelError(
            describe(input) + " is neither a waveform of up to " + std::to_string(limits::audioChannels) +
            " channels nor one complex spectrum, [1, bins, frames, 2]; a batch of windows needs 'window' in a sidecar");
    return layout;
}

void Lowered::require(size_t output) const {
    if (!failures[output].empty())
        throw ModelError(failures[output]);
}

StatePairs pairState(const GraphProto& graph, const Lowered& lowered, const Sidecar& sidecar,
                     const std::function<bool(size_t)>& isMeter) {
    StatePairing pairing(graph, lowered);
    pairing.bySidecar(sidecar);
    pairing.byName();
    pairing.byOrder(isMeter);
    return pairing.pairs;
}

bool isReducedOverTime(const Graph& graph, Wire output) {
    std::vector<bool> reduced(graph.facts.size());
    for (const Node& node : graph.nodes) {
        const bool sumsUp = std::holds_alternative<Reduce>(node.op) || std::holds_alternative<MatMul>(node.op);
        const bool reads = std::ranges::any_of(
            node.inputs, [&](Wire input) { return reduced[input] || (sumsUp && !isFixed(graph.shape(input))); });
        for (const Wire wire : node.outputs)
            reduced[wire] = reads && isFixed(graph.shape(wire));
    }
    return reduced[output];
}

bool keepsFramesApart(const Graph& graph, const Dim& frames) {
    return std::ranges::all_of(graph.nodes, [&](const Node& node) {
        const bool readsStream =
            std::ranges::any_of(node.inputs, [&](Wire wire) { return !isFixed(graph.shape(wire)); });
        const Shape& shape = graph.shape(node.outputs[0]);
        const int time = timeAxis(shape);
        if (time < 0)
            return !readsStream;
        const auto* slice = std::get_if<Slice>(&node.op);
        const bool along = (slice && slice->axis == time) || (std::holds_alternative<Recurrent>(node.op) && time == 0);
        return shape[time] == frames && !along;
    });
}

} // namespace tactus::formats::onnx
