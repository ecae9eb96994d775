#pragma once

#include "formats/sidecar/Sidecar.h"
#include "graph/Builder.h"

/// The framing that a sidecar describes, built from the graph's own operators so that its latency is derived.
namespace tactus::formats {

/// [channels, T] to [channels, windows, size]. Each window ends at the newest of its `shift` samples.
graph::Wire slidingWindows(graph::Builder& builder, graph::Wire audio, const Sidecar::Window& window);

/// How many frames `analyse` makes of `length` samples.
graph::Dim frameCount(const Sidecar::Stft& stft, const graph::Dim& length);

/// [1, T] to [1, frames, bins, 2], with all the frames that overlap the audio.
graph::Wire analyse(graph::Builder& builder, graph::Wire audio, const Sidecar::Stft& stft);

/// Undoes `analyse` of `length` samples. Throws ModelError if the window and hop cannot reconstruct.
graph::Wire synthesise(graph::Builder& builder, graph::Wire spectra, const Sidecar::Stft& stft,
                       const graph::Dim& length);

} // namespace tactus::formats
