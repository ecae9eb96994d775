#include "Plugin/Sources.h"

#include "graph/Limits.h"
#include "library/Factory.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <fstream>

namespace tactus::plugin {
namespace {

std::filesystem::path toPath(const std::string& utf8) {
    return std::u8string(utf8.begin(), utf8.end());
}

/// The files as they would be if the user had written the transform into the sidecar.
formats::ModelFiles withTransform(formats::ModelFiles files, const ModelSettings& settings) {
    auto sidecar = nlohmann::json::parse(files.sidecar.value_or("{}"), nullptr, false, true);
    if (!sidecar.is_object())
        return files; // the importer says what is wrong with it
    sidecar["stft"] = {{"size", settings.transform->sizeSamples},
                       {"hop", settings.transform->hopSamples},
                       {"window", settings.transform->window}};
    if (settings.sampleRate)
        sidecar["sample_rate"] = *settings.sampleRate;
    files.sidecar = sidecar.dump();
    return files;
}

} // namespace

std::shared_ptr<const ModelSource> readModelSource(const std::string& path) {
    return std::make_shared<ModelSource>(ModelSource{.files = formats::readModelFiles(toPath(path)), .path = path});
}

std::shared_ptr<const ModelSource> factoryModelSource(int index) {
    const library::FactoryModel& model = library::factoryModels()[index];
    return std::make_shared<ModelSource>(ModelSource{.files = model.files(), .factoryId = std::string(model.id)});
}

std::shared_ptr<const CabinetSource> readCabinetSource(const std::string& path) {
    std::error_code error;
    const uintmax_t size = std::filesystem::file_size(toPath(path), error);
    if (error)
        throw std::runtime_error(error.message());
    if (size > limits::fileBytes)
        throw std::runtime_error("it is larger than " + std::to_string(limits::fileBytes >> 20) + " MiB");
    std::string bytes(size, '\0');
    if (!std::ifstream(toPath(path), std::ios::binary).read(bytes.data(), static_cast<std::streamsize>(size)))
        throw std::runtime_error("it cannot be read");
    return std::make_shared<CabinetSource>(CabinetSource{path, std::move(bytes)});
}

std::shared_ptr<const OpenModel> openModel(const std::shared_ptr<const ModelSource>& source,
                                           const ModelSettings& settings, double size) {
    const library::LoadOptions options{
        .size = size, .modelRate = settings.sampleRate, .delaySamples = settings.delaySamples};
    library::LoadedModel loaded = settings.transform
                                      ? library::loadModel(withTransform(source->files, settings), options)
                                      : library::loadModel(source->files, options);
    return std::make_shared<OpenModel>(OpenModel{std::move(loaded), source, settings, size});
}

double steppedSize(float size) {
    return std::round(std::clamp<double>(size, 0, 1) * 100) / 100;
}

bool haveSameFiles(const ModelSource& a, const ModelSource& b) {
    return a.files.name == b.files.name && a.files.bytes == b.files.bytes && a.files.sidecar == b.files.sidecar &&
           a.files.externalData == b.files.externalData;
}

bool fileExists(const std::string& path) {
    std::error_code ignored;
    return std::filesystem::exists(toPath(path), ignored);
}

std::string fileNameOf(const std::string& path) {
    return path.substr(path.find_last_of("/\\") + 1);
}

} // namespace tactus::plugin
