// Chooses how a model meets the stream: all at once, a step at a time, or in a batch of windows.
#include "formats/onnx/Onnx.h"

#include "formats/onnx/Lowering.h"
#include "formats/onnx/Wrapper.h"
#include "formats/sidecar/Framing.h"
#include "offline/Evaluator.h"

#include <algorithm>
#include <utility>

namespace tactus::formats {
namespace onnx {
namespace {

constexpr int64_t oldestOpset = 6;
constexpr size_t mostInputsOrOutputs = 1024;

class Importer {
public:
    Importer(const ModelProto& parsed, const ExternalData& weights, const Sidecar& description)
        : model(parsed), externalData(weights), sidecar(description), layout(audioLayout(parsed.graph, description)) {}

    Network run() const {
        const bool mayHaveState = model.graph.inputs.size() > 1 && model.graph.outputs.size() > 1;
        const bool takesSteps = sidecar.window || (!layout.anyLength && layout.length() == 1);
        // A spectral model with caches is meant to take a frame at a time, even if it could take more.
        if (takesSteps || (mayHaveState && (!layout.anyLength || sidecar.stft))) {
            const Lowered step = lower(layout.with(0, layout.shape[0] * layout.windowsAtOnce));
            const StatePairs state = findState(step);
            if (sidecar.window && (layout.anyBatch || layout.windowsAtOnce > 1) && state.empty())
                if (auto network = windowsAsBatch(step))
                    return std::move(*network);
            if (takesSteps || !state.empty())
                return stepByStep(step, state);
        }
        return layout.anyLength ? wholeStream(lower(streamShape())) : anyLengthOfFixedExport();
    }

private:
    /// Symbolic axes of the further inputs are 1, unless they are named as the audio's time axis is.
    Shape shapeOfInput(const ValueInfo& input, const Shape& audio) const {
        if (!input.shape)
            throw ModelError("the input " + inQuotes(input.name) + " is no tensor with a stated shape");
        const Text time = (*model.graph.inputs[0].shape)[layout.timeAxis].name;
        Shape shape;
        for (const ValueInfo::Axis& axis : *input.shape)
            shape.push_back(!axis.size && !time.empty() && axis.name == time ? audio[layout.timeAxis]
                                                                             : axis.size.value_or(1));
        return shape;
    }

    Lowered lower(const Shape& audio, std::optional<FixedLength> fixedLength = {}) const {
        Builder builder = offline::foldingBuilder();
        Context context{model, externalData, fixedLength};
        Values inputs;
        for (const ValueInfo& input : model.graph.inputs) {
            builder.setOrigin({printable(input.name), "input"});
            const Shape shape = inputs.empty() ? audio : shapeOfInput(input, audio);
            inputs.emplace_back(builder.input(graphType(input.type), shape));
        }
        const Wire placeholder = builder.constant({Type::Bool, {0}, {}});
        Wires outputs;
        std::vector<std::string> failures;
        for (const Value& output : Scope(context, builder).run(model.graph, inputs)) {
            outputs.push_back(output.isPlain() ? output.wire : placeholder);
            failures.push_back(output.failure ? *output.failure : "");
        }
        return {std::move(builder).finish(outputs), std::move(failures)};
    }

    StatePairs findState(const Lowered& lowered) const {
        std::optional<Lowered> stream;
        return pairState(model.graph, lowered, sidecar, [&](size_t output) {
            if (!isFixed(lowered.graph.shape(lowered.graph.inputs[0])))
                return isReducedOverTime(lowered.graph, lowered.graph.outputs[output]);
            if (layout.length() == 1 && !layout.anyLength)
                return false;
            if (!stream)
                stream = lower(streamShape(),
                               layout.anyLength ? std::nullopt : std::optional(FixedLength{exportedSamples()}));
            return isReducedOverTime(stream->graph, stream->graph.outputs[output]);
        });
    }

    /// The first output that is not state and `fits`.
    size_t audioOutput(const Lowered& lowered, const StatePairs& state, const std::function<bool(const Shape&)>& fits,
                       const std::string& wanted) const {
        std::string shapes;
        for (size_t output = 0; output < lowered.failures.size(); ++output) {
            if (std::ranges::any_of(state, [&](const auto& pair) { return pair.second == output; }))
                continue;
            lowered.require(output);
            const Wire wire = lowered.graph.outputs[output];
            if (lowered.graph.type(wire) == Type::Float && fits(lowered.graph.shape(wire)))
                return output;
            if (shapes.empty())
                shapes = "; " + inQuotes(model.graph.outputs[output].name) + ", from " +
                         lowered.graph.producer(wire).origin.text() + ", has the shape " +
                         text(lowered.graph.shape(wire));
        }
        throw ModelError("the model has no audio output, which would be floating-point with " + wanted + shapes);
    }

    bool isSpectrum(const Shape& shape) const {
        return shape.size() == layout.shape.size() && shape == layout.with(layout.timeAxis, shape[layout.timeAxis]);
    }

    /// State starts as zeros and, in one endless run, is never fed back.
    Network wholeStream(const Lowered& lowered, std::optional<FixedLength> fixedLength = {}) const {
        const StatePairs state = fixedLength ? StatePairs{} : findState(lowered);
        for (const auto& [input, output] : state)
            if (isReducedOverTime(lowered.graph, lowered.graph.outputs[output]))
                throw ModelError("the output " + inQuotes(model.graph.outputs[output].name) +
                                 " is reduced over time, so as the state of " +
                                 inQuotes(model.graph.inputs[input].name) +
                                 " it would make the sound depend on the block size; export for a fixed length or, if "
                                 "that input is a knob, give an empty 'state' in a sidecar");
        const size_t output = audioOutput(
            lowered, state,
            [&](const Shape& shape) { return timeAxis(shape) >= 0 && (!sidecar.stft || isSpectrum(shape)); },
            sidecar.stft ? "the shape of the input's spectrum" : "a time axis");
        Wrapper wrapper(model.graph, sidecar, layout, lowered, state);
        Builder& builder = wrapper.builder;
        Wires inputs{wrapper.stream(lowered.graph.shape(lowered.graph.inputs[0]))};
        for (const Wire input : wrapper.furtherInputs)
            inputs.push_back(builder.broadcast(input, lowered.graph.shape(lowered.graph.inputs[inputs.size()])));
        const Wire y = builder.inlineGraph(lowered.graph, inputs)[output];
        builder.setOrigin({printable(model.graph.outputs[output].name), "output"});
        const int time = timeAxis(builder.shape(y));
        return std::move(wrapper).finish(y, time);
    }

    Network anyLengthOfFixedExport() const {
        auto attempt = [&](bool shortSlicesStream) {
            const FixedLength fixed{exportedSamples(), shortSlicesStream};
            return wholeStream(lower(streamShape(), fixed), fixed);
        };
        try {
            return attempt(false);
        } catch (const ModelError& error) {
            try {
                return attempt(true);
            } catch (const ModelError&) {
                if (const Lowered exported = lower(toShape(layout.shape)); !exported.failures.empty())
                    exported.require(0);
                throw ModelError(std::string(error.what()) + " (the model was exported for a fixed length of " +
                                 std::to_string(layout.length()) +
                                 "; if it maps one window at a time, describe that under 'window' in a sidecar)");
            }
        }
    }

    /// The model's input for audio of T samples.
    Shape streamShape() const {
        const Dim samples = Dim::streamLength();
        return layout.with(layout.timeAxis, sidecar.stft ? frameCount(*sidecar.stft, samples) : samples);
    }

    /// A length of audio for which `streamShape` is the exported shape.
    int64_t exportedSamples() const {
        return sidecar.stft ? std::max<int64_t>(layout.length() * sidecar.stft->hop - sidecar.stft->size + 1, 0)
                            : layout.length();
    }

    int64_t samplesPerStep() const { return sidecar.window ? sidecar.window->shift : layout.length(); }

    /// The axis of one step's output that holds its samples or frames; -1 if none does.
    int timeOfStep(const Shape& shape) const {
        if (sidecar.stft)
            return shape == toShape(layout.shape) ? layout.timeAxis : -1;
        const int64_t samples = samplesPerStep();
        if (layout.timeAxis < std::ssize(shape) && shape[layout.timeAxis] == samples)
            return layout.timeAxis;
        const auto found = std::ranges::find(shape, Dim(samples));
        return found == shape.end() ? -1 : static_cast<int>(found - shape.begin());
    }

    /// Joins a list of the model's outputs.
    Network endSteps(Wrapper wrapper, Wire listed, size_t output) const {
        Builder& builder = wrapper.builder;
        builder.setOrigin({printable(model.graph.outputs[output].name), "output"});
        const Shape all = builder.shape(listed);
        Shape joined = withLeadingAxis({all.begin() + 1, all.end()});
        const int time = timeOfStep(joined);
        Shape each = joined;
        each.insert(each.begin(), all[0]);
        joined[time] = joined[time] * all[0];
        const Wire y = builder.reshape(builder.moveAxis(builder.reshape(listed, each), 0, time), joined);
        return std::move(wrapper).finish(y, time);
    }

    /// A step of one sample may leave out its time axis.
    Shape withLeadingAxis(Shape shape) const {
        if (!sidecar.stft && timeOfStep(shape) < 0)
            shape.insert(shape.begin(), 1);
        return shape;
    }

    size_t stepOutput(const Lowered& step, const StatePairs& state) const {
        return audioOutput(
            step, state,
            [&](Shape shape) {
                if (layout.windowsAtOnce > 1 && (shape.empty() || std::exchange(shape[0], 1) != layout.windowsAtOnce))
                    return false;
                return timeOfStep(withLeadingAxis(shape)) >= 0;
            },
            sidecar.stft
                ? "the shape of the input's spectrum"
                : std::to_string(samplesPerStep()) + " samples a step (a sidecar's 'window' sets another 'shift')");
    }

    Network stepByStep(const Lowered& step, const StatePairs& state) const {
        if (const int64_t length = layout.length(); !sidecar.stft && !sidecar.window && length > 64 && length % 8 == 1)
            throw ModelError("the input " + inQuotes(model.graph.inputs[0].name) + " takes " + std::to_string(length) +
                             " values a step, like the magnitudes of a spectrum, but a spectral model must take and "
                             "return [1, bins, frames, 2]; if they are samples, say so under 'window' in a sidecar");
        const size_t output = stepOutput(step, state);
        Wrapper wrapper(model.graph, sidecar, layout, step, state);
        Builder& builder = wrapper.builder;
        const int64_t batch = layout.windowsAtOnce;
        Wire listed = wrapper.steps();
        if (batch > 1)
            listed = mergeAxes(
                builder, builder.moveAxis(builder.window(listed, {0, batch, batch, 1}), builder.rank(listed), 1), 1);
        Wires initial;
        for (const auto& [input, source] : state)
            initial.push_back(wrapper.furtherInputs[input - 1]);

        builder.setOrigin({"steps", "Scan"});
        Context context{model, externalData};
        Scope scope(context, builder);
        const Wires results = scanSteps(scope, initial, {listed}, [&](Scope& inner, const Wires& arguments) {
            Wires inputs{arguments.back()}, carried;
            auto next = arguments.begin();
            for (const Wire input : wrapper.furtherInputs)
                inputs.push_back(state.contains(inputs.size()) ? *next++ : inner.capture(input).wire);
            const Wires outputs = inner.builder.inlineGraph(step.graph, inputs);
            for (const auto& [input, source] : state)
                carried.push_back(inner.builder.reshape(outputs[source], inner.builder.shape(inputs[input])));
            carried.push_back(outputs[output]);
            return carried;
        });
        const Wire y = batch > 1 ? builder.insertAxis(mergeAxes(builder, results.back(), 0), 1) : results.back();
        return endSteps(std::move(wrapper), y, output);
    }

    /// With all windows as one batch, the kernels work on many at once. Empty if the graph does not allow that.
    std::optional<Network> windowsAsBatch(const Lowered& step) const {
        const size_t output = stepOutput(step, {});
        Wrapper wrapper(model.graph, sidecar, layout, step, {});
        Builder& builder = wrapper.builder;
        Wires inputs = wrapper.furtherInputs;
        inputs.insert(inputs.begin(), builder.removeAxis(wrapper.steps(), 1));
        try {
            const FixedLength fixed{layout.windowsAtOnce * sidecar.window->shift};
            const Lowered batch =
                lower(builder.shape(inputs[0]), layout.anyBatch ? std::nullopt : std::optional(fixed));
            Shape wanted = step.outputShape(output);
            if (wanted.empty() || wanted[0] != layout.windowsAtOnce)
                return {};
            wanted[0] = builder.size(inputs[0], 0);
            if (batch.outputShape(output) != wanted || !keepsFramesApart(batch.graph, wanted[0]))
                return {};
            const Wire listed = builder.insertAxis(builder.inlineGraph(batch.graph, inputs)[output], 1);
            return endSteps(std::move(wrapper), listed, output);
        } catch (const ModelError&) {
            return {};
        }
    }

    const ModelProto& model;
    const ExternalData& externalData;
    const Sidecar& sidecar;
    AudioLayout layout;
};

Network importNetwork(const ModelProto& model, const ExternalData& externalData, const Sidecar& sidecar) {
    if (model.opset < oldestOpset)
        throw ModelError(model.opset == 0
                             ? "the file states no opset: it is truncated, or is not an ONNX model"
                             : "opset " + std::to_string(model.opset) + " is too old; export with opset 9 or later");
    if (std::max(model.graph.inputs.size(), model.graph.outputs.size()) > mostInputsOrOutputs)
        throw ModelError("the model has more than the limit of " + std::to_string(mostInputsOrOutputs) +
                         " inputs or outputs");
    try {
        return Importer(model, externalData, sidecar).run();
    } catch (const NeedsSidecar&) {
        throw;
    } catch (const ModelError& error) {
        constexpr size_t longestList = 2000;
        std::string unknown;
        for (const std::string& name : unknownOperators(model))
            if (unknown.size() < longestList)
                unknown += (unknown.empty() ? "" : ", ") + name;
        if (unknown.empty())
            throw;
        throw ModelError(std::string(error.what()) + ". The model uses these unsupported operators: " + unknown +
                         "; export it without them");
    }
}

} // namespace
} // namespace onnx

Model importOnnx(const ModelFiles& files) {
    const onnx::ModelProto model = onnx::parseModel(files.bytes);
    auto entry = [&](onnx::Text key) { return model.metadata.contains(key) ? model.metadata.at(key) : onnx::Text(); };
    const Sidecar sidecar = files.sidecar              ? parseSidecar(*files.sidecar)
                            : !entry("tactus").empty() ? parseSidecar(entry("tactus"))
                                                       : Sidecar{};
    Model imported{onnx::importNetwork(model, files.externalData, sidecar), {}};
    Metadata& metadata = imported.metadata;
    metadata.format = "ONNX";
    metadata.architecture = "opset " + std::to_string(model.opset);
    metadata.name = onnx::printable(entry("name"));
    metadata.author = onnx::printable(entry("author"));
    metadata.sampleRate = sidecar.sampleRate;
    metadata.sampleRateStated = sidecar.sampleRate.has_value();
    metadata.spectral = sidecar.stft.has_value();
    return imported;
}

std::vector<std::string> externalDataLocations(std::string_view bytes) {
    const onnx::ModelProto model = onnx::parseModel(bytes);
    return {model.externalLocations.begin(), model.externalLocations.end()};
}

} // namespace tactus::formats
