#include "Plugin/Rig.h"

#include "audiofile/Reader.h"
#include "library/Factory.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace tactus::plugin {
namespace {

using stream::Parameter;

uint64_t bitOf(Parameter parameter) {
    return uint64_t{1} << static_cast<int>(parameter);
}

int programOf(const ModelSource& source) {
    const auto models = library::factoryModels();
    return static_cast<int>(std::ranges::find(models, source.factoryId, &library::FactoryModel::id) - models.begin());
}

bool isSameKnob(const stream::Knob& a, const stream::Knob& b) {
    return a.id == b.id && a.name == b.name && a.min == b.min && a.max == b.max;
}

std::string cannotLoad(const std::string& fileName) {
    return "Cannot load " + fileName;
}

} // namespace

Rig::Rig(std::function<void()> onChange)
    : loader(
          [this] {
              followProgramAndSize();
              measureTail();
          },
          [this, report = std::move(onChange)] {
              engine.collectGarbage();
              const uint64_t revision = status().revision;
              if (std::exchange(reportedRevision, revision) != revision)
                  report();
          }) {
    for (const stream::ParameterInfo& info : stream::parameters)
        store(info.parameter, info.defaultValue);
    attempt(cannotLoad("the default model"), [this] { loadModel(factoryModelSource(0), {}); });
    movedParameters = 0;
    reportedRevision = current.revision;
    editsWhileNew = current.edits;
    loader.start();
}

void Rig::set(Parameter parameter, float value) noexcept {
    if (std::isnan(value) || value == get(parameter))
        return;
    touchedParameters |= bitOf(parameter);
    store(parameter, value);
}

void Rig::store(Parameter parameter, float value) noexcept {
    const stream::ParameterInfo& info = stream::infoOf(parameter);
    value = std::clamp(value, info.min, info.max);
    values[static_cast<size_t>(parameter)] = value;
    engine.set(parameter, info.choices.empty() ? value : std::round(value));
}

void Rig::move(Parameter parameter, float value) noexcept {
    if (value == get(parameter))
        return;
    store(parameter, value);
    movedParameters |= bitOf(parameter);
}

int Rig::programCount() noexcept {
    return static_cast<int>(library::factoryModels().size()) + 1;
}

int Rig::program() const noexcept {
    const int wanted = wantedProgram;
    return wanted != noProgram ? wanted : currentProgram.load();
}

void Rig::requestProgram(int index) noexcept {
    if (index < 0 || index >= programCount() || index == program())
        return;
    touchedParameters = 0;
    wantedProgram = index;
}

Status Rig::status() const {
    const std::lock_guard lock(statusMutex);
    return current;
}

void Rig::update(const std::function<void(Status&)>& change) {
    const std::lock_guard lock(statusMutex);
    change(current);
    ++current.revision;
}

void Rig::requestModel(const std::string& path) {
    touchedParameters = 0;
    wantedProgram = noProgram;
    update([&](Status& next) { next.modelCursor = path; });
    loader.post(Loader::Kind::Model, [this, path] {
        dismiss();
        update([&](Status& next) { next.loading = fileNameOf(path); });
        attempt(cannotLoad(fileNameOf(path)), [&] { loadModel(readModelSource(path), {}); });
    });
}

void Rig::requestSettings(const ModelSettings& settings) {
    if (const auto model = status().model)
        requestSettings(model->source, settings);
}

void Rig::requestSettings(const std::shared_ptr<const ModelSource>& source, const ModelSettings& settings) {
    loader.post(Loader::Kind::Settings, [this, source, settings] {
        const Status now = status();
        const bool stillThere =
            (now.model && now.model->source == source) || (now.undescribed && now.undescribed->source == source);
        if (stillThere)
            attempt("Cannot play " + source->files.name + " that way", [&] { loadModel(source, settings); });
    });
}

void Rig::requestCabinet(const std::string& path) {
    update([&](Status& next) { next.cabinetCursor = path; });
    loader.post(Loader::Kind::Cabinet, [this, path] {
        attempt(cannotLoad(fileNameOf(path)), [&] {
            playCabinet(path.empty() ? nullptr : readCabinetSource(path));
            update([](Status& next) {
                next.error.clear();
                ++next.edits;
            });
        });
    });
}

void Rig::requestWorkerMode(stream::WorkerMode mode) {
    loader.post(Loader::Kind::Worker, [this, mode] {
        attempt("Cannot switch the worker thread", [&] {
            engine.setWorkerMode(mode);
            update([&](Status& next) {
                next.workerMode = mode;
                ++next.edits;
            });
        });
    });
}

void Rig::dismiss() {
    update([](Status& next) {
        next.error.clear();
        next.undescribed.reset();
    });
}

void Rig::prepare(const stream::Setup& setup) {
    const auto turn = loader.takeTurn();
    preparedChannels = 0;
    hostSetup = setup;
    expectedRate.reset();
    const std::string failure = "Cannot play with the host's settings, so audio passes through";
    attempt(failure, [&] {
        prepareEngine();
        if (status().error.starts_with(failure))
            dismiss();
    });
}

void Rig::expectRate(double hostRate) {
    const auto turn = loader.takeTurn();
    if (hostRate == status().hostRate || hostRate < stream::minSampleRate || hostRate > stream::maxSampleRate)
        return;
    expectedRate = hostRate;
    publishTiming();
}

void Rig::measureTail() {
    tail = preparedChannels > 0 ? static_cast<double>(engine.tailSamples()) / hostSetup->format.sampleRate : 0;
}

void Rig::prepareEngine() {
    if (!hostSetup || preparedChannels > 0)
        return;
    engine.prepare(*hostSetup);
    resetWanted = false;
    preparedChannels = hostSetup->format.outputChannels;
}

void Rig::attempt(const std::string& failure, const std::function<void()>& action) {
    try {
        action();
    } catch (const std::exception& error) {
        update([&](Status& next) { next.error = failure + ": " + error.what(); });
    }
    publishTiming();
}

void Rig::publishTiming() {
    const bool ready = preparedChannels > 0;
    stream::Latency latency = ready ? engine.latency() : stream::Latency{};
    if (const auto model = status().model; model && expectedRate) {
        try {
            latency = stream::latencyOf(model->playable, *expectedRate);
        } catch (const std::runtime_error&) {
            latency = {}; // `prepare` will say why
        }
    }
    measureTail();
    update([&](Status& next) {
        next.loading.clear();
        next.hostRate = expectedRate.value_or(ready ? hostSetup->format.sampleRate : 0);
        next.latency = latency;
    });
}

void Rig::loadModel(const std::shared_ptr<const ModelSource>& source, const ModelSettings& settings) {
    std::shared_ptr<const OpenModel> model;
    try {
        model = openModel(source, settings, steppedSize(get(Parameter::Size)));
    } catch (const formats::NeedsSidecar& missing) {
        update([&](Status& next) { next.undescribed = {source, missing.transformSize}; });
        return;
    }

    // A knob keeps its place if the last model had the same one, or if it has been set since the request.
    const auto playing = status().model;
    const SavedState before = snapshot();
    const std::vector<stream::Knob>& knobs = model->playable.knobs;
    for (size_t index = 0; index < std::min<size_t>(knobs.size(), stream::knobParameterCount); ++index) {
        const Parameter parameter = stream::knobParameter(static_cast<int>(index));
        const bool shared = playing && index < playing->playable.knobs.size() &&
                            isSameKnob(playing->playable.knobs[index], knobs[index]);
        if (!shared && (touchedParameters & bitOf(parameter)) == 0)
            move(parameter, static_cast<float>(knobs[index].positionOf(knobs[index].defaultValue)));
    }
    try {
        playModel(model);
    } catch (const std::exception&) {
        apply(before, playing);
        throw;
    }
    dismiss();
    update([](Status& next) { ++next.edits; });
    prepareEngine();
}

void Rig::playModel(const std::shared_ptr<const OpenModel>& model) {
    const auto playing = status().model;
    if (!playing || playing->playable.plan != model->playable.plan)
        engine.setModel(model->playable);
    triedSize = model->size;
    const int index = programOf(*model->source);
    currentProgram = index;
    if (index == programCount() - 1)
        lastFileModel = model;
    update([&](Status& next) {
        next.modelFileGone = next.modelFileGone && playing->source == model->source;
        next.model = model;
    });
}

void Rig::playCabinet(const std::shared_ptr<const CabinetSource>& cabinet) {
    const auto playing = status().cabinet;
    if (cabinet && playing ? cabinet->bytes != playing->bytes : cabinet != playing)
        engine.setImpulseResponse(cabinet ? audiofile::decodeImpulseResponse(cabinet->bytes)
                                          : stream::ImpulseResponse{});
    update([&](Status& next) {
        next.cabinetFileGone = next.cabinetFileGone && playing == cabinet;
        next.cabinet = cabinet;
    });
}

void Rig::followProgramAndSize() {
    for (int index = wantedProgram; index != noProgram; index = wantedProgram) {
        attempt("Cannot change the program", [&] {
            if (index < programCount() - 1)
                loadModel(factoryModelSource(index), {});
            else if (const auto last = lastFileModel)
                loadModel(last->source, last->settings);
            update([](Status& next) { next.modelCursor = next.model ? next.model->source->path : ""; });
        });
        // Asking for a file cancels the program. So one that is still wanted is newer than any waiting file, and stays
        // wanted until that has loaded.
        if (!loader.unlessWaiting(Loader::Kind::Model,
                                  [&] { wantedProgram.compare_exchange_strong(index, noProgram); }))
            break;
    }

    const double size = steppedSize(get(Parameter::Size));
    if (std::exchange(triedSize, size) == size)
        return;
    if (const auto model = status().model; model && model->metadata.slimmable)
        attempt("Cannot change the size", [&] { playModel(openModel(model->source, model->settings, size)); });
}

bool Rig::beginBlock(int channelCount) noexcept {
    const int needed = preparedChannels;
    if (needed == 0 || channelCount < needed)
        return false;
    if (resetWanted.exchange(false))
        engine.reset();
    return true;
}

void Rig::process(float* const* channels, int channelCount, int samples) noexcept TACTUS_NONBLOCKING {
    if (beginBlock(channelCount))
        engine.process(channels, channels, samples);
}

void Rig::processOffline(float* const* channels, int channelCount, int samples) {
    finishLoading();
    if (beginBlock(channelCount))
        engine.processOffline(channels, channels, samples);
}

} // namespace tactus::plugin
