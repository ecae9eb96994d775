#pragma once

#include <juce_core/juce_core.h>

/// Which files the editor offers, and their order in a folder.
namespace tactus::editor {

inline constexpr const char* modelExtensions = "nam;onnx;json;aidax";
inline constexpr const char* cabinetExtensions = "wav;aif;aiff;flac";

inline bool isSidecar(const juce::File& file) {
    return file.getFileName().endsWithIgnoreCase(".tactus.json");
}

/// No file if the path is empty, or is from a project that was made on another kind of system.
inline juce::File fileAt(const std::string& path) {
    const juce::String text = juce::String::createStringFromData(path.data(), static_cast<int>(path.size()));
    return juce::File::isAbsolutePath(text) ? juce::File(text) : juce::File();
}

/// The file after `from` in its folder, or before it, going round at the ends; "Gain 2" comes before "Gain 10".
/// `from` need not exist. No file if the folder has none of this kind.
inline juce::File neighbourOf(const juce::File& from, const char* extensions, bool forwards) {
    juce::Array<juce::File> files;
    if (from != juce::File())
        files = from.getParentDirectory().findChildFiles(juce::File::findFiles | juce::File::ignoreHiddenFiles, false);
    files.removeIf([&](const juce::File& file) { return !file.hasFileExtension(extensions) || isSidecar(file); });
    if (files.isEmpty())
        return {};
    const auto comesFirst = [forwards](const juce::File& a, const juce::File& b) {
        const int natural = a.getFileName().compareNatural(b.getFileName());
        const int order = natural != 0 ? natural : a.getFileName().compare(b.getFileName());
        return forwards ? order < 0 : order > 0;
    };
    std::sort(files.begin(), files.end(), comesFirst);
    const juce::File* next = std::upper_bound(files.begin(), files.end(), from, comesFirst);
    return next != files.end() ? *next : files.getFirst();
}

} // namespace tactus::editor
