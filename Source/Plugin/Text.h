#pragma once

#include <juce_core/juce_core.h>

#include <string_view>

namespace tactus::plugin {

/// Text from a file, made safe for a host or a label: one line, of bounded length, with no control characters.
inline juce::String displayText(std::string_view text, int maxCharacters = 200) {
    const juce::String decoded = juce::String::createStringFromData(text.data(), static_cast<int>(text.size()));
    juce::String shown;
    for (auto next = decoded.getCharPointer(); !next.isEmpty() && maxCharacters > 0; --maxCharacters) {
        const juce::juce_wchar character = next.getAndAdvance();
        const bool isControl = character < 0x20 || (character >= 0x7f && character < 0xa0);
        shown += isControl ? juce::juce_wchar{' '} : character;
    }
    return shown.trim();
}

inline juce::String capitalised(const juce::String& text) {
    return text.substring(0, 1).toUpperCase() + text.substring(1);
}

} // namespace tactus::plugin
