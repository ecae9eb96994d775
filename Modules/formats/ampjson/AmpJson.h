#pragma once

#include "formats/Capture.h"

/// The JSON captures that RTNeural plays. The first input is the audio, and the others are knobs.
namespace tactus::formats {

/// AIDA-X and RTNeural files: a list of layers, in the layout of Keras.
Model importLayerList(const Json& file);

/// GuitarML files: the state_dict of a PyTorch recurrent network.
Model importStateDict(const Json& file);

/// A constant from nested lists, which must have `shape`.
graph::Wire nestedTensor(CaptureBuilder& builder, const Json& lists, const graph::Extents& shape,
                         const std::string& name);

/// `sampleRate` holds unless the file states one.
Metadata describeAmpJson(const Json& file, const std::string& format, double sampleRate);

} // namespace tactus::formats
