#pragma once

#include "formats/Model.h"

#include <span>
#include <string_view>

/// What is built into the plugins and the command line (target tactus_factory).
namespace tactus::library {

struct FactoryModel {
    std::string_view id;    ///< as the command line takes it, after "factory:"
    std::string_view title; ///< as menus show it
    std::string_view bytes; ///< an ONNX file

    formats::ModelFiles files() const { return {.name = std::string(id) + ".onnx", .bytes = std::string(bytes)}; }
};

/// The first is the default. Hosts store these indices as program numbers, so only append.
std::span<const FactoryModel> factoryModels();

/// A FLAC file.
std::string_view demoAudio();

} // namespace tactus::library
