#include "tactus/Tactus.h"

#include "library/Load.h"
#include "stream/ResampledPlayer.h"

namespace tactus {

struct Stream::Parts {
    stream::ResampledPlayer player;
    size_t knobCount;
};

Stream::Stream(std::unique_ptr<Parts> made) : parts(std::move(made)) {}
Stream::~Stream() = default;
Stream::Stream(Stream&&) noexcept = default;
Stream& Stream::operator=(Stream&&) noexcept = default;

void Stream::process(const float* const* input, float* const* output, int samples) noexcept {
    parts->player.process(input, output, samples);
}

int Stream::latencySamples() const noexcept {
    return parts->player.latency().totalSamples();
}

bool Stream::setKnobs(std::span<const float> values) noexcept {
    if (values.size() != parts->knobCount)
        return false;
    parts->player.setKnobs(values);
    return true;
}

void Stream::reset() noexcept {
    parts->player.reset();
}

std::string Stream::checkpoint() const {
    return parts->player.checkpoint();
}

void Stream::restore(std::string_view checkpoint) {
    parts->player.restore(checkpoint);
}

std::vector<std::vector<float>> Stream::finish() {
    return parts->player.finish();
}

struct Model::Parts {
    Parts(const formats::ModelFiles& files, const ModelOptions& options)
        : playable(library::loadModel(files, {options.size, options.sampleRate, options.delaySamples}).playable) {
        for (const auto& knob : playable.knobs)
            knobs.push_back({knob.id, knob.name, static_cast<float>(knob.min), static_cast<float>(knob.max),
                             static_cast<float>(knob.defaultValue)});
    }

    stream::PlayableModel playable;
    std::vector<KnobInfo> knobs;
};

Model::Model(std::shared_ptr<const Parts> made) : parts(std::move(made)) {}

Model Model::load(const std::filesystem::path& file, const ModelOptions& options) {
    return Model(std::make_shared<Parts>(formats::readModelFiles(file), options));
}

Model Model::loadFromMemory(std::string_view fileName, std::string_view bytes, const ModelOptions& options,
                            std::string_view sidecar) {
    formats::ModelFiles files{.name = std::string(fileName), .bytes = std::string(bytes)};
    if (!sidecar.empty())
        files.sidecar = sidecar;
    return Model(std::make_shared<Parts>(files, options));
}

std::optional<double> Model::sampleRate() const noexcept {
    return parts->playable.sampleRate;
}

std::span<const KnobInfo> Model::knobs() const noexcept {
    return parts->knobs;
}

Stream Model::prepare(double rate, int channels, std::span<const float> knobValues) const {
    const auto knobCount = parts->knobs.size();
    if (!knobValues.empty() && knobValues.size() != knobCount)
        throw std::runtime_error("the model has " + std::to_string(knobCount) + " knobs, but " +
                                 std::to_string(knobValues.size()) + " values were given");
    stream::ResampledPlayer player(parts->playable, {rate, channels, channels}, knobValues);
    return Stream(std::make_unique<Stream::Parts>(Stream::Parts{std::move(player), knobCount}));
}

} // namespace tactus
