// How a Rig saves and restores.
#include "Plugin/Rig.h"

namespace tactus::plugin {
namespace {

using stream::Parameter;

float savedValue(const SavedState& state, Parameter parameter) {
    const stream::ParameterInfo& info = stream::infoOf(parameter);
    const auto found = state.parameters.find(info.id);
    return found != state.parameters.end() ? found->second : info.defaultValue;
}

} // namespace

SavedState Rig::snapshot() const {
    const Status now = status();
    SavedState state{.cabinet = now.cabinet, .workerMode = now.workerMode, .editorWidth = editorWidth};
    for (const stream::ParameterInfo& info : stream::parameters)
        state.parameters.emplace(info.id, get(info.parameter));
    if (now.model) {
        state.model = now.model->source;
        state.settings = now.model->settings;
    }
    return state;
}

std::string Rig::save() {
    auto turn = loader.takeTurn();
    if (!keptState.empty() && editsWhileNew == status().edits)
        return keptState;
    editsWhileNew.reset();
    keptState.clear();
    const SavedState state = snapshot();
    turn.unlock();
    return encodeState(state);
}

/// A project that is opened by an older version and saved again must not lose its rig.
SavedState Rig::decodeOrKeep(std::string_view bytes) {
    try {
        SavedState state = decodeState(bytes);
        editsWhileNew.reset();
        return state;
    } catch (const NewerState& refusal) {
        if (editsWhileNew != status().edits)
            throw;
        keptState = bytes;
        throw std::runtime_error(std::string(refusal.what()) + ". The project keeps it until you load something here");
    }
}

void Rig::restore(std::string_view bytes) {
    const auto turn = loader.takeTurn();
    attempt("Nothing was restored from the saved state", [&] {
        const SavedState state = decodeOrKeep(bytes);
        if (!state.model)
            throw std::runtime_error("it holds no model");
        const double size = steppedSize(savedValue(state, Parameter::Size));

        // Hosts restore to undo and to compare. The model then plays on undisturbed, if it is the same.
        const auto playing = status().model;
        const bool same = playing && haveSameFiles(*playing->source, *state.model) &&
                          playing->settings == state.settings &&
                          (playing->size == size || !playing->metadata.slimmable);
        auto model = std::make_shared<OpenModel>(same ? *playing : *openModel(state.model, state.settings, size));
        model->source = state.model;

        const SavedState before = snapshot();
        try {
            apply(state, model);
        } catch (const std::exception&) {
            apply(before, playing);
            throw;
        }
        dismiss();
        update([&](Status& next) {
            next.modelCursor = state.model->path;
            next.cabinetCursor = state.cabinet ? state.cabinet->path : "";
        });
        prepareEngine();
        // Not here, since a drive that has gone may be slow to say so.
        loader.post(Loader::Kind::FileCheck, [this] { checkFiles(); });
    });
}

void Rig::apply(const SavedState& state, const std::shared_ptr<const OpenModel>& model) {
    playCabinet(state.cabinet);
    for (const stream::ParameterInfo& info : stream::parameters)
        move(info.parameter, savedValue(state, info.parameter));
    if (state.workerMode != status().workerMode)
        engine.setWorkerMode(state.workerMode);
    update([&](Status& next) { next.workerMode = state.workerMode; });
    if (model)
        playModel(model);
    editorWidth = state.editorWidth;
}

void Rig::checkFiles() {
    const Status now = status();
    const std::string modelPath = now.model ? now.model->source->path : "";
    const bool modelGone = !modelPath.empty() && !fileExists(modelPath);
    const bool cabinetGone = now.cabinet && !fileExists(now.cabinet->path);
    update([&](Status& next) {
        next.modelFileGone = modelGone;
        next.cabinetFileGone = cabinetGone;
    });
}

} // namespace tactus::plugin
