#include "Plugin/SavedState.h"

#include <protozero/pbf_builder.hpp>
#include <protozero/pbf_message.hpp>

#include <algorithm>
#include <cmath>

namespace tactus::plugin {
namespace {

// After the signature, all is protocol buffers. Field numbers never change. A reader skips fields that it does
// not know, so raise the version with any addition that changes the sound.
constexpr std::string_view signature = "Tactus state\n";
constexpr uint32_t formatVersion = 1;

enum class Envelope : protozero::pbf_tag_type { Version = 1, Checksum, Contents };
enum class Field : protozero::pbf_tag_type { Parameter = 1, Model, Settings, Cabinet, WorkerMode, EditorWidth };
enum class Pair : protozero::pbf_tag_type { Key = 1, Value };
enum class ModelField : protozero::pbf_tag_type { Name = 1, Bytes, Sidecar, ExternalData, Path, FactoryId };
enum class Setting : protozero::pbf_tag_type { SampleRate = 1, Delay, TransformSize, TransformHop, TransformWindow };

using protozero::pbf_builder;
using protozero::pbf_message;
using protozero::pbf_wire_type;
using protozero::tag_and_type;
constexpr auto bytesType = pbf_wire_type::length_delimited;

[[noreturn]] void throwDamaged() {
    throw std::runtime_error("it is damaged");
}

/// FNV-1a.
uint64_t checksumOf(std::string_view bytes) {
    uint64_t hash = 0xcbf29ce484222325;
    for (const char byte : bytes)
        hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
    return hash;
}

/// Steps to the next field, which must have this tag and type.
template <class Tag>
pbf_message<Tag>& expect(pbf_message<Tag>& message, Tag tag, pbf_wire_type type) {
    if (!message.next() || message.tag_and_type() != tag_and_type(tag, type))
        throwDamaged();
    return message;
}

template <class Number>
Number finite(Number value) {
    if (!std::isfinite(value))
        throwDamaged();
    return value;
}

template <class Tag>
void writePair(pbf_builder<Tag>& parent, Tag tag, const std::string& key, const std::string& value) {
    pbf_builder<Pair> pair(parent, tag);
    pair.add_bytes(Pair::Key, key);
    pair.add_bytes(Pair::Value, value);
}

std::pair<std::string, std::string> readPair(pbf_message<Pair> pair) {
    std::string key = expect(pair, Pair::Key, bytesType).get_bytes();
    return {std::move(key), expect(pair, Pair::Value, bytesType).get_bytes()};
}

void writeModel(pbf_builder<Field>& parent, const ModelSource& model) {
    pbf_builder<ModelField> message(parent, Field::Model);
    message.add_bytes(ModelField::Name, model.files.name);
    message.add_bytes(ModelField::Bytes, model.files.bytes);
    if (model.files.sidecar)
        message.add_bytes(ModelField::Sidecar, *model.files.sidecar);
    for (const auto& [location, bytes] : model.files.externalData)
        writePair(message, ModelField::ExternalData, location, bytes);
    message.add_bytes(ModelField::Path, model.path);
    message.add_bytes(ModelField::FactoryId, model.factoryId);
}

ModelSource readModel(pbf_message<ModelField> message) {
    ModelSource model;
    while (message.next()) {
        switch (message.tag_and_type()) {
        case tag_and_type(ModelField::Name, bytesType):
            model.files.name = message.get_bytes();
            break;
        case tag_and_type(ModelField::Bytes, bytesType):
            model.files.bytes = message.get_bytes();
            break;
        case tag_and_type(ModelField::Sidecar, bytesType):
            model.files.sidecar = message.get_bytes();
            break;
        case tag_and_type(ModelField::ExternalData, bytesType):
            model.files.externalData.insert(readPair(message.get_message()));
            break;
        case tag_and_type(ModelField::Path, bytesType):
            model.path = message.get_bytes();
            break;
        case tag_and_type(ModelField::FactoryId, bytesType):
            model.factoryId = message.get_bytes();
            break;
        default:
            message.skip();
        }
    }
    return model;
}

void writeSettings(pbf_builder<Field>& parent, const ModelSettings& settings) {
    pbf_builder<Setting> message(parent, Field::Settings);
    if (settings.sampleRate)
        message.add_double(Setting::SampleRate, *settings.sampleRate);
    message.add_int64(Setting::Delay, settings.delaySamples);
    if (settings.transform) {
        message.add_int64(Setting::TransformSize, settings.transform->sizeSamples);
        message.add_int64(Setting::TransformHop, settings.transform->hopSamples);
        message.add_bytes(Setting::TransformWindow, settings.transform->window);
    }
}

ModelSettings readSettings(pbf_message<Setting> message) {
    ModelSettings settings;
    while (message.next()) {
        switch (message.tag_and_type()) {
        case tag_and_type(Setting::SampleRate, pbf_wire_type::fixed64):
            settings.sampleRate = finite(message.get_double());
            break;
        case tag_and_type(Setting::Delay, pbf_wire_type::varint):
            settings.delaySamples = message.get_int64();
            break;
        case tag_and_type(Setting::TransformSize, pbf_wire_type::varint):
            settings.transform = {message.get_int64(),
                                  expect(message, Setting::TransformHop, pbf_wire_type::varint).get_int64(),
                                  expect(message, Setting::TransformWindow, bytesType).get_bytes()};
            break;
        default:
            message.skip();
        }
    }
    return settings;
}

/// The stored number of a mode is its place here.
constexpr std::array workerModes{stream::WorkerMode::Auto, stream::WorkerMode::Off, stream::WorkerMode::On};

SavedState readContents(pbf_message<Field> message) {
    SavedState state;
    while (message.next()) {
        switch (message.tag_and_type()) {
        case tag_and_type(Field::Parameter, bytesType): {
            pbf_message<Pair> pair(message.get_message());
            const std::string id = expect(pair, Pair::Key, bytesType).get_bytes();
            state.parameters[id] = finite(expect(pair, Pair::Value, pbf_wire_type::fixed32).get_float());
            break;
        }
        case tag_and_type(Field::Model, bytesType):
            state.model = std::make_shared<ModelSource>(readModel(message.get_message()));
            break;
        case tag_and_type(Field::Settings, bytesType):
            state.settings = readSettings(message.get_message());
            break;
        case tag_and_type(Field::Cabinet, bytesType): {
            auto [path, bytes] = readPair(message.get_message());
            state.cabinet = std::make_shared<CabinetSource>(CabinetSource{std::move(path), std::move(bytes)});
            break;
        }
        case tag_and_type(Field::WorkerMode, pbf_wire_type::varint): {
            const uint64_t index = message.get_uint64();
            if (index >= workerModes.size())
                throwDamaged();
            state.workerMode = workerModes[index];
            break;
        }
        case tag_and_type(Field::EditorWidth, pbf_wire_type::varint):
            state.editorWidth = message.get_int32();
            break;
        default:
            message.skip();
        }
    }
    return state;
}

} // namespace

std::string sealState(std::string_view contents) {
    std::string bytes(signature);
    pbf_builder<Envelope> envelope(bytes);
    envelope.add_uint32(Envelope::Version, formatVersion);
    envelope.add_fixed64(Envelope::Checksum, checksumOf(contents));
    envelope.add_bytes(Envelope::Contents, contents.data(), contents.size());
    return bytes;
}

std::string encodeState(const SavedState& state) {
    std::string contents;
    pbf_builder<Field> message(contents);
    for (const auto& [id, value] : state.parameters) {
        pbf_builder<Pair> pair(message, Field::Parameter);
        pair.add_bytes(Pair::Key, id);
        pair.add_float(Pair::Value, value);
    }
    if (state.model)
        writeModel(message, *state.model);
    writeSettings(message, state.settings);
    if (state.cabinet)
        writePair(message, Field::Cabinet, state.cabinet->path, state.cabinet->bytes);
    message.add_uint64(Field::WorkerMode, std::ranges::find(workerModes, state.workerMode) - workerModes.begin());
    message.add_int32(Field::EditorWidth, state.editorWidth);
    return sealState(contents);
}

SavedState decodeState(std::string_view bytes) {
    if (!bytes.starts_with(signature))
        throw std::runtime_error("it was not written by Tactus");
    bytes.remove_prefix(signature.size());
    try {
        pbf_message<Envelope> envelope(bytes.data(), bytes.size());
        if (expect(envelope, Envelope::Version, pbf_wire_type::varint).get_uint64() > formatVersion)
            throw NewerState();
        const uint64_t checksum = expect(envelope, Envelope::Checksum, pbf_wire_type::fixed64).get_fixed64();
        const protozero::data_view contents = expect(envelope, Envelope::Contents, bytesType).get_view();
        if (checksum != checksumOf({contents.data(), contents.size()}))
            throwDamaged();
        return readContents(contents);
    } catch (const protozero::exception&) {
        throwDamaged();
    }
}

} // namespace tactus::plugin
