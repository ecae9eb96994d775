#pragma once

#include <juce_graphics/juce_graphics.h>

#include <fontconfig/fontconfig.h>

namespace tactus::editor {

/// Takes each character from the font that fontconfig finds for it. On Linux, JUCE by itself draws a box for any
/// that its one font lacks, as with Chinese or Japanese in a capture's name.
class FallbackTypeface final : public juce::CustomTypeface {
public:
    explicit FallbackTypeface(const juce::Font& wanted) : bold(wanted.isBold()) {
        const Ptr usual = typefaceFor('a');
        setCharacteristics(wanted.getTypefaceName(), wanted.getTypefaceStyle(), usual ? usual->getAscent() : 0.8f, ' ');
    }

private:
    template <class Object>
    using Owned = std::unique_ptr<Object, void (*)(Object*)>;

    bool loadGlyphIfPossible(juce::juce_wchar character) override {
        juce::Path outline;
        const Ptr source = typefaceFor(character);
        if (source)
            source->getOutlineForGlyph(static_cast<int>(character), outline);
        addGlyph(character, outline, source ? source->getStringWidth(juce::String::charToString(character)) : 0);
        return true;
    }

    Ptr typefaceFor(juce::juce_wchar character) {
        const Owned<FcCharSet> characters(FcCharSetCreate(), FcCharSetDestroy);
        FcCharSetAddChar(characters.get(), static_cast<FcChar32>(character));
        // JUCE can draw outlines only, which rules out the colour emoji fonts.
        const Owned<FcPattern> pattern(FcNameParse(reinterpret_cast<const FcChar8*>("Inter,sans:color=false")),
                                       FcPatternDestroy);
        FcPatternAddCharSet(pattern.get(), FC_CHARSET, characters.get());
        FcPatternAddInteger(pattern.get(), FC_WEIGHT, bold ? FC_WEIGHT_DEMIBOLD : FC_WEIGHT_REGULAR);
        FcConfigSubstitute(nullptr, pattern.get(), FcMatchPattern);
        FcDefaultSubstitute(pattern.get());

        FcResult result{};
        const Owned<FcPattern> match(FcFontMatch(nullptr, pattern.get(), &result), FcPatternDestroy);
        FcChar8* path = nullptr;
        if (!match || FcPatternGetString(match.get(), FC_FILE, 0, &path) != FcResultMatch)
            return nullptr;
        const juce::File file(juce::String::fromUTF8(reinterpret_cast<const char*>(path)));
        Ptr& typeface = typefaces[file];
        if (juce::MemoryBlock bytes; !typeface && file.loadFileAsData(bytes))
            typeface = createSystemTypefaceFor(bytes.getData(), bytes.getSize());
        return typeface;
    }

    const bool bold;
    std::map<juce::File, Ptr> typefaces;
};

} // namespace tactus::editor
