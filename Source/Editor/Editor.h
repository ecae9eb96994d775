#pragma once

#include "Plugin/Processor.h"

namespace tactus::editor {

std::unique_ptr<juce::AudioProcessorEditor> createEditor(plugin::Processor& processor);

} // namespace tactus::editor
