#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#if defined(TACTUS_STATIC)
#define TACTUS_API
#elif !defined(_WIN32)
#define TACTUS_API __attribute__((visibility("default")))
#elif defined(TACTUS_EXPORTS)
#define TACTUS_API __declspec(dllexport)
#else
#define TACTUS_API __declspec(dllimport)
#endif

/// Plays a trained network (ONNX, NAM, AIDA-X or GuitarML JSON) as a stream: load a Model, prepare a Stream
/// from it, and process blocks of any size.
///
/// What is not `noexcept` allocates, and reports failure by std::runtime_error, in words meant for the user.
namespace tactus {

struct ModelOptions {
    double size = 1;                  ///< 0 to 1, for slimmable captures
    std::optional<double> sampleRate; ///< the rate that the model was trained at; overrides the file
    int delaySamples = 0;             ///< lag in the model's output that the file does not state
};

struct KnobInfo {
    std::string id, name;
    float min = 0, max = 1, defaultValue = 0;
};

/// A running network: n samples in, n samples out, exactly `latencySamples()` late.
///
/// One thread at a time may use it. The `noexcept` members are real-time safe: they never allocate, lock or wait.
class TACTUS_API Stream {
public:
    ~Stream();
    Stream(Stream&&) noexcept;
    Stream& operator=(Stream&&) noexcept;

    /// Takes planar channels, as many as were prepared; `input` and `output` may be the same memory. Any count
    /// will do, and the sound does not depend on it. NaN and infinity count as silence, in and out.
    void process(const float* const* input, float* const* output, int samples) noexcept;

    /// At the prepared rate, resampling included. It does not depend on the block size.
    int latencySamples() const noexcept;

    /// One value for each of Model::knobs(); otherwise returns false and changes nothing. They hold from the next
    /// sample, with no smoothing.
    bool setKnobs(std::span<const float> values) noexcept;

    /// Starts again, keeping the knobs.
    void reset() noexcept;

    /// The whole state, as bytes that later releases can read too.
    std::string checkpoint() const;
    /// Continues bit for bit from a checkpoint of the same model, rate and channels. Any other is refused, and
    /// changes nothing.
    void restore(std::string_view checkpoint);

    /// Ends the stream as the offline network ends, right padding included, then resets. Returns each channel's
    /// remaining samples.
    std::vector<std::vector<float>> finish();

private:
    friend class Model;
    struct Parts;
    explicit Stream(std::unique_ptr<Parts> made);
    std::unique_ptr<Parts> parts;
};

/// A network that is ready to stream. It never changes, so any threads may share it; copies and Streams share
/// its weights, and a Stream may outlive it.
class TACTUS_API Model {
public:
    /// Reads a model with its sidecar and its external weights. A network that cannot stream is refused, naming
    /// the node and the reason.
    static Model load(const std::filesystem::path& file, const ModelOptions& options = {});
    /// The same from memory. `fileName` gives the format, as in "amp.nam"; `sidecar` is JSON text, or empty.
    static Model loadFromMemory(std::string_view fileName, std::string_view bytes, const ModelOptions& options = {},
                                std::string_view sidecar = {});

    /// With none, the model runs at whatever rate is prepared.
    std::optional<double> sampleRate() const noexcept;
    std::span<const KnobInfo> knobs() const noexcept;

    /// Makes a stream at `rate`, resampled if the model's rate differs. A mono model runs once for each channel.
    /// It starts with `knobValues`, or if there are none, with the defaults.
    Stream prepare(double rate, int channels, std::span<const float> knobValues = {}) const;

private:
    struct Parts;
    explicit Model(std::shared_ptr<const Parts> made);
    std::shared_ptr<const Parts> parts;
};

} // namespace tactus
