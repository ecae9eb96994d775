#include "formats/Model.h"

#include "formats/ampjson/AmpJson.h"
#include "formats/nam/Nam.h"
#include "formats/onnx/Onnx.h"

#include <algorithm>
#include <fstream>

namespace tactus::formats {
namespace {

namespace fs = std::filesystem;

constexpr const char* knownFormats = "Tactus reads ONNX, NAM, AIDA-X and GuitarML files";

std::string toUtf8(const fs::path& path) {
    const std::u8string text = path.u8string();
    return {text.begin(), text.end()};
}

std::string lowerCase(std::string text) {
    for (char& letter : text)
        if (letter >= 'A' && letter <= 'Z')
            letter += 'a' - 'A';
    return text;
}

bool hasSuffix(const std::string& name, std::string_view suffix) {
    return lowerCase(name).ends_with(suffix);
}

bool startsAsJson(std::string_view bytes) {
    const size_t first = bytes.find_first_not_of("\xEF\xBB\xBF \t\r\n");
    return first != std::string_view::npos && (bytes[first] == '{' || bytes[first] == '[');
}

/// The content decides before the name does. An ONNX file starts with the tag of its version number.
bool isOnnx(const ModelFiles& files) {
    return files.bytes.starts_with('\x08') || (hasSuffix(files.name, ".onnx") && !startsAsJson(files.bytes));
}

/// Names the things that people mistake for a model.
void refuseLookalikes(std::string_view bytes) {
    if (bytes.empty())
        throw ModelError("the file is empty");
    const std::pair<std::string_view, const char*> signatures[] = {
        {"version https://git-lfs", "a Git LFS pointer; download the model that it stands for"},
        {"<", "a web page; download the raw model file"},
        {"PK\x03\x04", "a ZIP archive or a PyTorch checkpoint; unpack the archive, or export the network as ONNX"},
        {"\x89HDF", "a Keras HDF5 file; export the network as ONNX"},
        {"RIFF", "audio, not a model"}};
    bytes.remove_prefix(std::min(bytes.find_first_not_of(" \t\r\n"), bytes.size()));
    for (const auto& [signature, description] : signatures)
        if (bytes.starts_with(signature))
            throw ModelError(std::string("the file is ") + description);
}

[[noreturn]] void refuseSize() {
    throw ModelError("the model is larger than the limit of " + std::to_string(limits::fileBytes >> 20) + " MB");
}

/// Reads all of a file, and takes its size from `bytesLeft`.
std::string readWhole(const fs::path& path, const std::string& what, int64_t& bytesLeft) {
    std::error_code error;
    const fs::file_status status = fs::status(path, error);
    if (status.type() == fs::file_type::not_found)
        throw ModelError(what + " does not exist");
    if (fs::is_directory(status))
        throw ModelError(what + " is a folder");
    if (!error && !fs::is_regular_file(status))
        throw ModelError(what + " is not a regular file");
    const uintmax_t size = fs::file_size(path, error);
    if (error)
        throw ModelError(what + " cannot be read: " + error.message());
    if (size > static_cast<uintmax_t>(bytesLeft))
        refuseSize();
    bytesLeft -= static_cast<int64_t>(size);

    std::string bytes(size, '\0');
    std::ifstream stream(path, std::ios::binary);
    if (!stream.read(bytes.data(), std::ssize(bytes)))
        throw ModelError(what + " cannot be read; check its permissions");
    return bytes;
}

/// Follows links before it judges, so that none can lead out of `folder`.
fs::path pathInside(const fs::path& folder, const std::string& location, const std::string& what) {
    const fs::path given = fs::path(std::u8string(location.begin(), location.end())).lexically_normal();
    if (!given.has_root_path() && !given.empty() && *given.begin() != ".." &&
        location.find('\0') == std::string::npos) {
        const fs::path root = fs::canonical(folder), found = fs::weakly_canonical(root / given);
        if (std::mismatch(root.begin(), root.end(), found.begin(), found.end()).first == root.end())
            return found;
    }
    throw ModelError(what + " lies outside the model's folder; put the file itself beside the model");
}

void readOnnxCompanions(const fs::path& path, ModelFiles& files, int64_t& bytesLeft) {
    for (const char* suffix : {".tactus.json", ".tactus.JSON", ".TACTUS.JSON"})
        if (const fs::path sidecar = fs::path(path).replace_extension(suffix); !files.sidecar && fs::exists(sidecar))
            files.sidecar = readWhole(sidecar, "the sidecar", bytesLeft);
    for (const std::string& location : externalDataLocations(files.bytes)) {
        const std::string what = "the weights file " + quote(location);
        if (!files.externalData.contains(location))
            files.externalData[location] =
                readWhole(pathInside(fs::absolute(path).parent_path(), location, what), what, bytesLeft);
    }
}

Model importJson(const ModelFiles& files, const ImportOptions& options) {
    const Json file = parseJson(files.bytes, "the file");
    if (file.contains("architecture") || (file.contains("config") && file.contains("weights")))
        return importNam(file, options);
    if (file.contains("in_shape") || file.contains("layers"))
        return importLayerList(file);
    if (file.contains("model_data") || file.contains("state_dict"))
        return importStateDict(file);
    if (file.contains("residual_channels") && file.contains("variables"))
        throw ModelError(std::string("this is a SmartAmp model; ") + knownFormats);
    if (file.contains("conv1d") && file.contains("lstm"))
        throw ModelError(std::string("this is a SmartAmpPro model; ") + knownFormats);
    if (hasSuffix(files.name, ".tactus.json"))
        throw ModelError("this is a sidecar; open the ONNX file beside it");
    throw ModelError(std::string("the file is JSON, but not a model; ") + knownFormats);
}

} // namespace

ModelFiles readModelFiles(const fs::path& path) {
    try {
        int64_t bytesLeft = limits::fileBytes;
        ModelFiles files{.name = toUtf8(path.filename()), .bytes = readWhole(path, "the file", bytesLeft)};
        refuseLookalikes(files.bytes);
        if (isOnnx(files))
            readOnnxCompanions(path, files, bytesLeft);
        return files;
    } catch (const std::system_error& error) {
        throw ModelError("the model's files cannot be read: " + error.code().message());
    }
}

Model importModel(const ModelFiles& files, const ImportOptions& options) {
    if (std::ssize(files.bytes) > limits::fileBytes)
        refuseSize();
    refuseLookalikes(files.bytes);
    if (isOnnx(files))
        return importOnnx(files);
    if (startsAsJson(files.bytes) || hasSuffix(files.name, ".nam") || hasSuffix(files.name, ".json") ||
        hasSuffix(files.name, ".aidax"))
        return importJson(files, options);
    throw ModelError(std::string("the file is not a model; ") + knownFormats);
}

} // namespace tactus::formats
