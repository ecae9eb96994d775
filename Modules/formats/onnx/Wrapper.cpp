#include "formats/onnx/Wrapper.h"

#include "formats/onnx/Lowering.h"
#include "formats/sidecar/Framing.h"
#include "graph/Limits.h"
#include "offline/Evaluator.h"

#include <algorithm>

namespace tactus::formats::onnx {

Wrapper::Wrapper(const GraphProto& proto, const Sidecar& description, const AudioLayout& audio, const Lowered& lowered,
                 const StatePairs& state)
    : builder(offline::foldingBuilder()), sidecar(description), layout(audio) {
    const Origin input{printable(proto.inputs[0].name), "input"};
    builder.setOrigin(input);
    source = builder.input(Type::Float, {layout.channels(), Dim::streamLength()});
    for (size_t i = 1; i < proto.inputs.size(); ++i) {
        const Fact& fact = lowered.graph.facts[lowered.graph.inputs[i]];
        builder.setOrigin({printable(proto.inputs[i].name), "input"});
        furtherInputs.push_back(state.contains(i) ? zeros(builder, fact.type, fact.shape)
                                                  : addKnobs(proto.inputs[i].name, fact));
    }
    describeKnobs();
    builder.setOrigin(sidecar.stft ? Origin{"analysis", "STFT"} : sidecar.window ? Origin{"window", "Window"} : input);
    if (sidecar.stft)
        source = analyse(builder, source, *sidecar.stft);
}

Wire Wrapper::addKnobs(Text inputName, const Fact& fact) {
    Shape shape = fact.shape;
    std::ranges::replace_if(shape, &Dim::grows, 1);
    const int64_t count = product(shape).value();
    if (count + std::ssize(knobs) > limits::knobs)
        throw ModelError("the input " + inQuotes(inputName) + " of shape " + text(fact.shape) +
                         " pairs with no output, and has more values than the limit of " +
                         std::to_string(limits::knobs) + " knobs; if it is state, pair it under 'state' in a sidecar");
    const std::string name = printable(inputName);
    for (int64_t i = 0; i < count; ++i)
        knobs.push_back({name + "." + std::to_string(i), count == 1 ? name : name + " " + std::to_string(i + 1)});
    const Term values(builder, builder.input(Type::Float, shape));
    return fact.type == Type::Float ? values.wire : values.apply(Function::Round).as(fact.type).wire;
}

void Wrapper::describeKnobs() {
    const std::string firstInput = knobs.empty() ? "" : knobs[0].id.substr(0, knobs[0].id.rfind('.'));
    for (const Sidecar::Knob& given : sidecar.knobs) {
        const std::string id = (given.input ? printable(*given.input) : firstInput) + "." + std::to_string(given.index);
        const auto knob = std::ranges::find(knobs, id, &Knob::id);
        if (knob == knobs.end())
            throw ModelError("the sidecar's 'knobs' describes " + inQuotes(id) + ", which is not a knob of the model");
        *knob = {id, given.name ? printable(*given.name) : knob->name, given.min, given.max, given.defaultValue};
    }
}

/// Takes the model's axes to channels and time or, for a spectrum, to batch, time, bins and parts.
std::vector<int> Wrapper::canonicalOrder(int rank, int time) const {
    const std::vector<int> last = sidecar.stft ? std::vector{time, layout.binAxis, layout.partAxis} : std::vector{time};
    std::vector<int> order = axisRange(0, rank);
    std::erase_if(order, [&](int axis) { return std::ranges::find(last, axis) != last.end(); });
    order.insert(order.end(), last.begin(), last.end());
    return order;
}

/// Lays out `x`, which is in canonical order after `leading` axes, as the model's input of `shape`.
Wire Wrapper::toModel(Wire x, int leading, const Shape& shape) {
    const std::vector<int> order = canonicalOrder(static_cast<int>(shape.size()), layout.timeAxis);
    Shape canonical = builder.shape(x);
    canonical.resize(leading);
    std::vector<int> inverse = axisRange(0, leading + static_cast<int>(shape.size()));
    for (int i = 0; i < std::ssize(order); ++i) {
        canonical.push_back(shape[order[i]]);
        inverse[leading + order[i]] = leading + i;
    }
    return builder.transpose(builder.reshape(x, canonical), inverse);
}

Wire Wrapper::stream(const Shape& shape) {
    return toModel(source, 0, shape);
}

Wire Wrapper::steps() {
    const int64_t length = layout.length();
    const Wire windows = slidingWindows(builder, source, sidecar.window.value_or(Sidecar::Window{length, length, 1}));
    const Wire listed = builder.moveAxis(builder.moveAxis(windows, builder.rank(windows) - 1, 2), 1, 0);
    return toModel(listed, 1, toShape(layout.shape));
}

Network Wrapper::finish(Wire y, int time) && {
    const Dim length = builder.size(y, time);
    if (std::ranges::count_if(builder.shape(y), &Dim::grows) > 1)
        throw ModelError("the model has no audio output: it gives a tensor of shape " + text(builder.shape(y)));
    y = builder.transpose(y, canonicalOrder(builder.rank(y), time));
    y = builder.reshape(y, sidecar.stft ? Shape{1, length, layout.shape[layout.binAxis], 2}
                                        : Shape{product(builder.shape(y), 0, builder.rank(y) - 1), length});
    if (const Dim given = sidecar.stft ? frameCount(*sidecar.stft, Dim::streamLength()) : Dim::streamLength();
        (length - given).grows())
        throw ModelError("the model has no audio output at the input's rate: it gives a length of " + length.text() +
                         " for " + given.text());
    if (sidecar.stft) {
        builder.setOrigin({"synthesis", "inverse STFT"});
        y = synthesise(builder, y, *sidecar.stft, Dim::streamLength());
    }
    if (const int64_t count = builder.size(y, 0).value(); count < 1 || count > limits::audioChannels)
        throw ModelError("the model has no audio output: it gives " + std::to_string(count) +
                         " channels, where the limit is " + std::to_string(limits::audioChannels));
    return {std::move(builder).finish({y}), std::move(knobs), Start::Padded, sidecar.delay, sidecar.alignment};
}

} // namespace tactus::formats::onnx
