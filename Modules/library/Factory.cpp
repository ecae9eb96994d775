#include "library/Factory.h"

#include "EmbeddedFiles.inc"

#include <array>

namespace tactus::library {
namespace {

std::string_view fileIn(std::span<const unsigned char> array) {
    return {reinterpret_cast<const char*>(array.data()), array.size()};
}

} // namespace

std::span<const FactoryModel> factoryModels() {
    static const std::array models{
        FactoryModel{"overdrive", "Overdrive", fileIn(embedded_overdrive)},
        FactoryModel{"declipper", "Declipper", fileIn(embedded_declipper)},
    };
    return models;
}

std::string_view demoAudio() {
    return fileIn(embedded_demo);
}

} // namespace tactus::library
