#pragma once

#include "Plugin/Rig.h"

#include <filesystem>
#include <vector>

/// Small files whose sound is known, and ways to play them.
namespace tactus::plugin::test {

using Signal = std::vector<float>;

/// Its name has a space, a sharp s, CJK and an emoji, so that every test tries such a path.
class TemporaryFolder {
public:
    TemporaryFolder();
    ~TemporaryFolder();
    TemporaryFolder(const TemporaryFolder&) = delete;
    TemporaryFolder& operator=(const TemporaryFolder&) = delete;

    /// Each returns the file's path. All are UTF-8.
    std::string pathOf(const std::string& name) const;
    std::string write(const std::string& name, std::string_view bytes) const;
    /// From Tests/Plugin/Data.
    std::string copyData(const std::string& name) const;

private:
    std::filesystem::path root;
};

std::string readData(const std::string& name);

/// A .nam capture that multiplies by `gain` and lags by `lagSamples`. `metadata` is a JSON object.
std::string linearCapture(double gain, int lagSamples = 0, int rate = 48'000, const std::string& metadata = "{}");
/// A .nam container with a gain of 0.25 below size 0.5, and of 0.75 from there on.
std::string slimmableCapture();
/// An AIDA-X model that adds its `knobs` knobs to its input.
std::string knobCapture(int knobs);
/// Mono, in 32-bit float.
std::string wavFile(const Signal& samples, int rate = 48'000);

Signal noise(int samples, unsigned seed = 1);
/// Of the same length, `lagSamples` late.
Signal scaled(const Signal& signal, float gain, int lagSamples = 0);
/// Infinite for different lengths or for NaN.
float largestDifference(const Signal& a, const Signal& b);

/// Prepares for mono and plays as a bounce does.
Signal bounce(Rig& rig, Signal signal, double rate = 48'000);
/// Loads, and leaves a capture's sound as the network makes it.
void loadPlain(Rig& rig, const std::string& path);

} // namespace tactus::plugin::test
