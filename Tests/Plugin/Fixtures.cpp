#include "Plugin/Fixtures.h"

#include <cmath>
#include <fstream>
#include <random>
#include <sstream>

namespace tactus::plugin::test {
namespace {

std::u8string utf8(const std::string& text) {
    return {text.begin(), text.end()};
}

} // namespace

TemporaryFolder::TemporaryFolder()
    : root(std::filesystem::temp_directory_path() /
           utf8("tactus Straße 音箱 🎸 " + std::to_string(std::random_device()()))) {
    std::filesystem::create_directory(root);
}

TemporaryFolder::~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(root, ignored);
}

std::string TemporaryFolder::pathOf(const std::string& name) const {
    const std::u8string path = (root / utf8(name)).u8string();
    return {path.begin(), path.end()};
}

std::string TemporaryFolder::write(const std::string& name, std::string_view bytes) const {
    std::ofstream(root / utf8(name), std::ios::binary) << bytes;
    return pathOf(name);
}

std::string TemporaryFolder::copyData(const std::string& name) const {
    return write(name, readData(name));
}

std::string readData(const std::string& name) {
    std::ifstream file("Tests/Plugin/Data/" + name, std::ios::binary);
    if (!file)
        throw std::runtime_error("no test data named " + name);
    return (std::ostringstream() << file.rdbuf()).str();
}

std::string linearCapture(double gain, int lagSamples, int rate, const std::string& metadata) {
    std::ostringstream json;
    json << R"({"version": "0.5.4", "architecture": "Linear", "sample_rate": )" << rate << R"(, "metadata": )"
         << metadata << R"(, "config": {"bias": false, "receptive_field": )" << lagSamples + 1 << R"(}, "weights": [)";
    for (int tap = 0; tap < lagSamples; ++tap)
        json << "0, ";
    json << gain << "]}";
    return json.str();
}

std::string slimmableCapture() {
    return R"({"version": "0.7.0", "architecture": "SlimmableContainer", "sample_rate": 48000, "weights": [],
               "config": {"submodels": [{"max_value": 0.5, "model": )" +
           linearCapture(0.25) + R"(}, {"max_value": 1, "model": )" + linearCapture(0.75) + "}]}}";
}

std::string knobCapture(int knobs) {
    std::string weights = "[1]";
    for (int knob = 0; knob < knobs; ++knob)
        weights += ", [1]";
    return R"({"in_shape": [null, null, )" + std::to_string(knobs + 1) +
           R"(], "layers": [{"type": "dense", "activation": "", "shape": [null, null, 1], "weights": [[)" + weights +
           "], [0]]}]}";
}

std::string wavFile(const Signal& samples, int rate) {
    const auto number = [](size_t value, int bytes) {
        std::string littleEndian;
        for (int byte = 0; byte < bytes; ++byte)
            littleEndian += static_cast<char>(value >> (8 * byte));
        return littleEndian;
    };
    const std::string data(reinterpret_cast<const char*>(samples.data()), samples.size() * sizeof(float));
    return "RIFF" + number(36 + data.size(), 4) + "WAVEfmt " + number(16, 4) + number(3, 2) + number(1, 2) +
           number(rate, 4) + number(4 * rate, 4) + number(4, 2) + number(32, 2) + "data" + number(data.size(), 4) +
           data;
}

Signal noise(int samples, unsigned seed) {
    std::mt19937 random(seed);
    std::uniform_real_distribution<float> sample(-0.4f, 0.4f);
    Signal signal(samples);
    for (float& value : signal)
        value = sample(random);
    return signal;
}

Signal scaled(const Signal& signal, float gain, int lagSamples) {
    Signal result(signal.size());
    for (size_t index = lagSamples; index < signal.size(); ++index)
        result[index] = gain * signal[index - lagSamples];
    return result;
}

float largestDifference(const Signal& a, const Signal& b) {
    if (a.size() != b.size())
        return INFINITY;
    float largest = 0;
    for (size_t index = 0; index < a.size(); ++index) {
        const float difference = std::abs(a[index] - b[index]);
        largest = std::isnan(difference) ? INFINITY : std::max(largest, difference);
    }
    return largest;
}

Signal bounce(Rig& rig, Signal signal, double rate) {
    rig.prepare({.format = {rate, 1, 1}});
    float* channel = signal.data();
    rig.processOffline(&channel, 1, static_cast<int>(signal.size()));
    return signal;
}

void loadPlain(Rig& rig, const std::string& path) {
    rig.set(stream::Parameter::DcFilter, static_cast<float>(stream::DcFilterMode::Off));
    rig.requestWorkerMode(stream::WorkerMode::Off);
    rig.requestModel(path);
    rig.finishLoading();
}

} // namespace tactus::plugin::test
