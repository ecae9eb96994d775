#include "formats/sidecar/Framing.h"

#include "graph/Composites.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace tactus::formats {
namespace {

using namespace graph;

double taperAt(const Sidecar::Stft& stft, int64_t n) {
    auto arch = [&](double shift) {
        return std::sin(std::numbers::pi * (static_cast<double>(n) + shift) / static_cast<double>(stft.size));
    };
    switch (stft.window) {
    case Sidecar::Taper::Hann:
        return arch(0) * arch(0);
    case Sidecar::Taper::SqrtHann:
        return arch(0);
    case Sidecar::Taper::Vorbis:
        return std::sin(std::numbers::pi / 2 * arch(0.5) * arch(0.5));
    case Sidecar::Taper::Rectangular:
        break;
    }
    return 1;
}

Tensor analysisWindow(const Sidecar::Stft& stft) {
    Tensor window{Type::Float, {stft.size}, {}};
    for (int64_t n = 0; n < stft.size; ++n)
        window.data.push_back(taperAt(stft, n));
    return window;
}

Tensor synthesisWindow(const Sidecar::Stft& stft) {
    // Below this, whatever the network changes would be amplified by more than 40 dB once a hop.
    constexpr double leastOverlap = 1e-4;
    Tensor window = analysisWindow(stft);
    std::vector<double> overlap(stft.hop);
    for (int64_t n = 0; n < stft.size; ++n)
        overlap[n % stft.hop] += window.data[n] * window.data[n];
    if (std::ranges::min(overlap) < leastOverlap)
        throw ModelError("in the sidecar, this 'window' of " + std::to_string(stft.size) + " with a 'hop' of " +
                         std::to_string(stft.hop) +
                         " cannot reconstruct the audio, since some samples fall between the windows; use a "
                         "shorter hop");
    for (int64_t n = 0; n < stft.size; ++n)
        window.data[n] /= overlap[n % stft.hop];
    return window;
}

} // namespace

Wire slidingWindows(Builder& builder, Wire audio, const Sidecar::Window& window) {
    const int64_t span = (window.size - 1) * window.stride + 1;
    return builder.window(builder.pad(audio, 1, span - window.shift, 0), {1, window.size, window.shift, window.stride});
}

Dim frameCount(const Sidecar::Stft& stft, const Dim& length) {
    return floorDivide(length + stft.size - 1, stft.hop);
}

Wire analyse(Builder& builder, Wire audio, const Sidecar::Stft& stft) {
    const Wire padded = builder.pad(audio, 1, stft.size - stft.hop, stft.size - 1);
    const Wire frames = builder.window(padded, {1, stft.size, stft.hop, 1});
    const Wire tapered = builder.mul(frames, builder.constant(analysisWindow(stft)));
    return builder.dft(builder.insertAxis(tapered, 3), {stft.size, false, true});
}

Wire synthesise(Builder& builder, Wire spectra, const Sidecar::Stft& stft, const Dim& length) {
    constexpr int64_t mostOverlappingFrames = 256;
    if (stft.size > stft.hop * mostOverlappingFrames)
        throw ModelError("in the sidecar, 'size' is more than the limit of " + std::to_string(mostOverlappingFrames) +
                         " times 'hop'");
    const Wire window = builder.constant(synthesisWindow(stft));
    const Wire frames = builder.removeAxis(builder.dft(spectra, {stft.size, true, true}), 3);
    const Wire laid = overlapAdd(builder, builder.mul(frames, window), 1, stft.hop);
    // A network without padding returns fewer frames than it was given.
    const Dim lostFrames = frameCount(stft, length) - builder.size(spectra, 1);
    return builder.slice(laid, 1, stft.size - stft.hop, length - lostFrames * stft.hop);
}

} // namespace tactus::formats
