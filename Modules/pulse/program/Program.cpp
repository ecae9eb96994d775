#include "pulse/program/Program.h"

#include "graph/Error.h"
#include "graph/Limits.h"

#include <algorithm>
#include <cstring>
#include <numeric>

namespace tactus::pulse {

using runtime::Dependency;

View Program::allocate(Type type, const Shape& shape, const Order& order) {
    View view = denseView(type, shape, order);
    view.buffer = static_cast<int>(buffers.size());
    Buffer& buffer = buffers.emplace_back();
    buffer.frameSize = floatsPer(type);
    for (auto axis = order.rbegin(); axis != order.rend(); ++axis) {
        if (shape[*axis].grows())
            buffer.frames = shape[*axis];
        else
            (buffer.frames ? buffer.rows : buffer.frameSize) *= std::max<int64_t>(shape[*axis].value(), 1);
    }
    return view;
}

View Program::source(const Shape& shape) {
    const View view = allocate(Type::Float, shape, rowMajor(2));
    stages.push_back({Dim::streamLength()});
    buffers[view.buffer].level = Level::Stream;
    buffers[view.buffer].stage = 0;
    return view;
}

View Program::knobInput(const Shape& shape) {
    knobInputs.push_back(allocate(Type::Float, shape, rowMajor(static_cast<int>(shape.size()))));
    buffers.back().level = Level::Knob;
    return knobInputs.back();
}

View Program::constant(const graph::Tensor& tensor) {
    const View view =
        allocate(tensor.type, graph::toShape(tensor.shape), rowMajor(static_cast<int>(tensor.shape.size())));
    std::vector<float>& contents = buffers.back().contents;
    if (tensor.type == Type::Int && !tensor.data.empty()) {
        contents.resize(2 * tensor.data.size());
        std::memcpy(contents.data(), tensor.data.data(), contents.size() * sizeof(float));
    } else {
        contents.assign(tensor.data.begin(), tensor.data.end());
    }
    return view;
}

View Program::scannedSlice(const View& whole) {
    View slice = whole.withoutAxis(0);
    slice.buffer = static_cast<int>(buffers.size());
    slice.offset = 0;
    buffers.emplace_back().scannedFrom = whole.buffer;
    return slice;
}

std::optional<View> Program::brakeFor(const View& view) {
    const Dim length = view.shape[view.timeAxis()];
    const std::vector<Dependency> source = dependenciesOf({view});
    if (!mayHoldBack || source.empty() || (framesAllowedBy(source[0]) - length).greatest() <= 0)
        return {};
    heldBack = true;
    View ticks = allocate(Type::Float, {length}, {0});
    emit({}, {ticks}, [](Linker&) {});
    return ticks;
}

void Program::setOutput(const View& view) {
    output = view;
    const auto operation = std::make_shared<Operation>(Operation{{view}, {}, [](Linker&) {}, Level::Stream});
    operation->stage = stageFor(dependenciesOf({view}), false);
    stages[operation->stage].operations.push_back(operation);
}

std::vector<Dependency> Program::dependenciesOf(const std::vector<View>& reads) const {
    std::vector<Dependency> dependencies;
    for (const View& view : reads) {
        const Buffer& buffer = buffers[view.buffer];
        if (!buffer.frames || view.isEmpty())
            continue;
        const auto [first, end] = view.columns();
        if (std::max({-first, end, view.advance()}) > limits::stateElements)
            throw ModelError("it keeps more than the limit of " + std::to_string(limits::stateElements) + " values");
        const int64_t unit = std::gcd(buffer.frameSize, view.advance());
        Dependency dependency{buffer.stage, buffer.frameSize / unit, view.advance() / unit,
                              ceil(divide(Dim(end), unit)).value()};
        if (first < 0 && buffer.start.mode == runtime::Edge::Mode::Repeat)
            dependency.opensAtFrame = 1;
        if (first < 0 && buffer.start.mode == runtime::Edge::Mode::Reflect)
            dependency.opensAtFrame = buffer.start.frames + 1;
        dependencies.push_back(dependency);
    }
    return dependencies;
}

Dim Program::framesAllowedBy(const Dependency& on) const {
    const Dim spare = stages[on.stage].frames * on.supply - on.reach;
    return (on.demand == 1 ? spare : floorDivide(spare, on.demand)) + 1;
}

void Program::addDependency(int stage, const Dependency& added) {
    if (added.stage == stage)
        return;
    std::vector<Dependency>& known = stages[stage].dependencies;
    const auto same = std::ranges::find(known, added.stage, &Dependency::stage);
    if (same == known.end())
        return known.push_back(added);
    same->reach = std::max(same->reach, added.reach);
    same->opensAtFrame = std::max(same->opensAtFrame, added.opensAtFrame);
}

int Program::stageFor(const std::vector<Dependency>& dependencies, bool mayJoin) {
    Dim frames = framesAllowedBy(dependencies.front());
    for (const Dependency& dependency : dependencies) {
        const Dim allowed = framesAllowedBy(dependency);
        if (allowed != frames)
            frames = min(frames, allowed);
        mayJoin = mayJoin && dependency.opensAtFrame == 0;
        anyStageWaits = anyStageWaits || dependency.opensAtFrame > 0;
    }
    const int latest = std::ranges::max(dependencies, {}, &Dependency::stage).stage;
    int stage = static_cast<int>(stages.size());
    // Stage 0 only stands for the input. An unrelated stage that waits for an edge would hold the newcomer back.
    for (const int candidate : {anyStageWaits ? latest : stage - 1, latest})
        if (mayJoin && candidate > 0 && stages[candidate].frames == frames)
            stage = candidate;
    if (stage == std::ssize(stages))
        stages.push_back({frames});
    for (const Dependency& dependency : dependencies)
        addDependency(stage, dependency);
    return stage;
}

/// Paces a wire that has no stream behind it (a ramp, say) . Held back, it is always as long as it is offline;
/// otherwise it stays ahead of the streams that it may be joined with.
Dependency Program::onTheClock(const Dim& frames) {
    int64_t firstRise = 1;
    while (frames.at(firstRise) <= frames.at(firstRise - 1))
        ++firstRise;
    const int periods = stageFor({{0, 1, frames.period(), firstRise}}, true);
    const auto growth = static_cast<int64_t>(frames.growthPerPeriod());
    const int64_t exact = (frames - stages[periods].frames * growth).greatest();
    heldBack = heldBack || mayHoldBack;
    return {periods, growth, 1,
            1 - (mayHoldBack ? exact : std::max<int64_t>(exact, 0) + growth + runtime::pulseSamples)};
}

void Program::use(const Operation& operation, const View& view, bool writes) {
    Buffer& buffer = buffers[view.buffer];
    if (writes && (buffer.level != Level::Body || operation.level != Level::Body)) {
        buffer.level = operation.level;
        buffer.stage = operation.stage;
        buffer.body = operation.body;
    }
    if (buffer.firstUse < 0)
        buffer.firstUse = operation.time;
    buffer.lastUse = std::max(buffer.lastUse, operation.time);
}

std::shared_ptr<Operation> Program::emit(std::vector<View> reads, std::vector<View> writes,
                                         std::function<void(Linker&)> link, Level atLeast) {
    const auto operation =
        std::make_shared<Operation>(Operation{std::move(reads), std::move(writes), std::move(link), atLeast});
    operation->time = clock++;
    for (const View& view : operation->reads)
        operation->level = std::max(operation->level, buffers[view.buffer].level);
    const auto timed = std::ranges::find_if(operation->writes, [](const View& view) { return view.timeAxis() >= 0; });

    if (timed != operation->writes.end()) {
        std::vector<Dependency> dependencies = dependenciesOf(operation->reads);
        if (dependencies.empty())
            dependencies.push_back(onTheClock(timed->shape[timed->timeAxis()]));
        operation->level = Level::Stream;
        operation->stage = stageFor(dependencies, true);
        stages[operation->stage].operations.push_back(operation);
    } else if (operation->level >= Level::Stream) {
        operation->level = Level::Body;
        operation->body = bodies.back().id;
        bodies.back().operations.push_back(operation);
    } else {
        const Level level = operation->level;
        (level == Level::Constant ? constantOperations
         : level == Level::Knob   ? knobOperations
                                  : startOperations)
            .push_back(operation);
    }
    for (const View& view : operation->reads)
        use(*operation, view, false);
    for (const View& view : operation->writes)
        use(*operation, view, true);
    return operation;
}

bool Program::extend(Operation& operation, const std::vector<View>& reads, const View& write) {
    if (operation.level != Level::Stream)
        return false;
    const Dim frames = stages[operation.stage].frames;
    const std::vector<Dependency> dependencies = dependenciesOf(reads);
    const auto keepsUp = [&](const Dependency& on) {
        return on.stage <= operation.stage && on.opensAtFrame == 0 && min(framesAllowedBy(on), frames) == frames;
    };
    // The input has no writer, so its first use may be this very operation.
    const auto isWritten = [&](const View& view) {
        return buffers[view.buffer].stage == 0 || buffers[view.buffer].firstUse < operation.time;
    };
    if (!std::ranges::all_of(dependencies, keepsUp) || !std::ranges::all_of(reads, isWritten))
        return false;

    for (const Dependency& dependency : dependencies)
        addDependency(operation.stage, dependency);
    for (const View& view : reads) {
        operation.reads.push_back(view);
        use(operation, view, false);
    }
    operation.writes.push_back(write);
    use(operation, write, true);
    return true;
}

void Program::beginBody(const std::vector<View>& changing, const std::vector<View>& filled) {
    bodies.push_back({++bodyCount, clock++, {}});
    for (const View& view : filled)
        buffers[view.buffer].firstUse = bodies.back().beganAt;
    for (const View& view : changing) {
        Buffer& buffer = buffers[view.buffer];
        buffer.level = Level::Body;
        buffer.body = bodies.back().id;
        buffer.firstUse = bodies.back().beganAt;
    }
}

Operations Program::endBody() {
    Body body = std::move(bodies.back());
    bodies.pop_back();
    return std::move(body.operations);
}

bool Program::belongsToBody(int index) const {
    const Buffer& buffer = buffers[index];
    return !bodies.empty() && buffer.level == Level::Body && buffer.body == bodies.back().id && buffer.scannedFrom < 0;
}

} // namespace tactus::pulse
