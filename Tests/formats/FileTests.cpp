#include "formats/Captures.h"

#include <random>

using namespace tactus;
using namespace tactus::test;
using Catch::Contains;
using formats::importModel;
using formats::readModelFiles;
namespace fs = std::filesystem;

namespace {

struct Folder {
    Folder() { fs::create_directories(path / "models"); }
    ~Folder() { fs::remove_all(path); }

    fs::path write(const fs::path& name, const std::string& bytes) const {
        std::ofstream(path / name, std::ios::binary) << bytes;
        return path / name;
    }

    fs::path path = fs::temp_directory_path() / ("tactus-formats-" + std::to_string(std::random_device()()));
};

/// The bytes of an ONNX file that holds nothing but a tensor which is stored at `location`.
std::string onnxReferringTo(const std::string& location) {
    auto field = [](int number, const std::string& bytes) {
        return std::string{static_cast<char>(number << 3 | 2), static_cast<char>(bytes.size())} + bytes;
    };
    const std::string isExternal = "\x70\x01";
    return "\x08\x08" + field(7, field(5, field(13, field(1, "location") + field(2, location)) + isExternal));
}

} // namespace

TEST_CASE_METHOD(Folder, "A model loads however it was saved and named") {
    const Json file = fixture("classic.nam");
    std::string windows = "\xEF\xBB\xBF";
    for (const char letter : file.dump(2))
        windows += letter == '\n' ? "\r\n" : std::string(1, letter);
    const fs::path name = GENERATE(u8"AMP.NAM", u8"amp.json", u8"amp.onnx", u8"amp", u8"größe 音 🎸.nam");
    const formats::ModelFiles files = readModelFiles(write(name, windows));
    CHECK(std::u8string(files.name.begin(), files.name.end()) == name.u8string());
    CHECK(play(importModel(files), {1, 2}) == play(import(file), {1, 2}));
}

TEST_CASE("What is not a model is named for what it is") {
    const auto [name, bytes, message] = GENERATE(table<std::string, std::string, std::string>({
        {"a.nam", "", "empty"},
        {"a.nam", R"({"version": "0.5.4", "weights": [1, 2)", "truncated"},
        {"a.nam", R"({"weights": [1, NaN]})", "NaN"},
        {"a.nam", R"({"weights": [1, -Infinity]})", "Infinity"},
        {"a.nam", R"({"weights": [1e999]})", "too large"},
        {"a.nam", "{\n\"a\": 1,,}", "line 2"},
        {"a.nam", "\xFF\xFE{", "UTF-16"},
        {"a.nam", "\n<!DOCTYPE html>", "web page"},
        {"a.onnx", "version https://git-lfs.github.com/spec/v1", "Git LFS"},
        {"a.pt", "PK\x03\x04", "PyTorch checkpoint"},
        {"a.wav", "RIFF", "audio"},
        {"a.txt", "hello", "not a model"},
        {"a.json", R"({"name": "settings"})", "JSON, but not a model"},
        {"a.json", "[1, 2]", "JSON, but not a model"},
        {"a.tactus.json", R"({"sample_rate": 48000})", "sidecar"},
        {"a.json", R"({"residual_channels": 8, "variables": []})", "SmartAmp model"},
        {"a.json", R"({"conv1d": {}, "lstm": {}})", "SmartAmpPro model"},
        {"a.json", std::string(100000, '['), "levels of nesting"},
    }));
    CHECK_THROWS_WITH(importModel({name, bytes}), Contains(message));
}

TEST_CASE("JSON past the limits is refused before it is parsed, and brackets in text do not count") {
    CHECK_THROWS_WITH(importModel({"a.nam", "[" + std::string((1 << 22) + 1, ',')}), Contains("values"));
    const std::string name = "\\\"" + std::string(1000, '[');
    CHECK(import(with(fixture("lstm.nam"), "/metadata/name", name)).metadata.name == name);
}

TEST_CASE_METHOD(Folder, "A file that cannot be read says why") {
    CHECK_THROWS_WITH(readModelFiles(path / "gone.nam"), Contains("does not exist"));
    CHECK_THROWS_WITH(readModelFiles(path), Contains("is a folder"));
    fs::resize_file(write("huge.nam", "{"), limits::fileBytes + 1);
    CHECK_THROWS_WITH(readModelFiles(path / "huge.nam"), Contains("limit of 128 MB"));
}

TEST_CASE_METHOD(Folder, "An ONNX file brings its sidecar and its weights") {
    write("models/Net.tactus.json", "{}");
    write("models/net.data", "weights");
    const formats::ModelFiles files = readModelFiles(write("models/Net.ONNX", onnxReferringTo("./net.data")));
    CHECK(files.sidecar == "{}");
    CHECK(files.externalData.at("./net.data") == "weights");
    CHECK_THROWS_WITH(readModelFiles(write("models/b.onnx", onnxReferringTo("gone"))),
                      Contains("\"gone\" does not exist"));
}

TEST_CASE_METHOD(Folder, "Weights are never read from outside the model's folder") {
    fs::create_directory(path / "models-private");
    std::vector<std::string> locations{write("private", "secret").string(), "../private", "a/../../private"};
#ifndef _WIN32 // where making a link takes a privilege
    fs::create_symlink(write("models-private/file", "secret"), path / "models/link");
    fs::create_directory_symlink(path, path / "models/up");
    locations.insert(locations.end(), {"link", "up/private"});
#endif
    for (const std::string& location : locations)
        CHECK_THROWS_WITH(readModelFiles(write("models/net.onnx", onnxReferringTo(location))),
                          Contains("outside the model's folder"));
}
