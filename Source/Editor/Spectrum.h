#pragma once

#include <array>
#include <memory>
#include <span>

namespace tactus::editor {

/// The level of a signal's latest samples, in bands that are evenly spaced in pitch.
class Spectrum {
public:
    static constexpr int bandCount = 240;
    static constexpr double lowestHz = 30, highestHz = 20'000;
    static constexpr float floorDb = -100;

    Spectrum();
    ~Spectrum();
    Spectrum(const Spectrum&) = delete;
    Spectrum& operator=(const Spectrum&) = delete;

    /// Where a frequency lies, from 0 at the first band to 1 at the last.
    static double positionOf(double hertz);

    /// Takes the samples since the last call, which may be none. Levels rise at once, and fall by `fallDb` at most.
    void update(std::span<const float> samples, double sampleRate, float fallDb);

    /// A full-scale sine reads 0 dB.
    const std::array<float, bandCount>& levelsDb() const { return levels; }

private:
    struct Transform;
    std::unique_ptr<Transform> transform;
    std::array<float, bandCount> levels{};
};

} // namespace tactus::editor
