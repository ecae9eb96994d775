#pragma once

#include "Plugin/Loader.h"
#include "Plugin/Sources.h"

#include <atomic>
#include <bitset>

namespace tactus::plugin {

/// A spectral model that was opened, but cannot play until the user has described its transform.
struct UndescribedModel {
    std::shared_ptr<const ModelSource> source;
    int64_t transformSize = 0;
};

/// All that the editor shows and the host is told, apart from parameters and meters.
struct Status {
    std::shared_ptr<const OpenModel> model; ///< null only if not even the default model can be opened
    std::shared_ptr<const CabinetSource> cabinet;
    std::optional<UndescribedModel> undescribed;
    stream::WorkerMode workerMode = stream::WorkerMode::Auto;
    double hostRate = 0; ///< 0 while there is none that can be played
    stream::Latency latency;
    std::string error;   ///< why the last request failed
    std::string loading; ///< the name of the file that is being opened
    /// The last files that were asked for, loaded or not, so that stepping through a folder gets past a bad one.
    std::string modelCursor, cabinetCursor;
    bool modelFileGone = false, cabinetFileGone = false; ///< the project's copy plays all the same
    uint64_t edits = 0;                                  ///< counts the changes that a project should save
    uint64_t revision = 0;                               ///< counts all changes
};

/// The plugin without JUCE: an engine, what is loaded in it, and the thread that loads. Paths are UTF-8.
/// A request that fails changes nothing but `Status::error`.
class Rig {
public:
    /// Opens the default model. `onChange` is called on the loader's thread soon after any change of status.
    explicit Rig(std::function<void()> onChange);

    // Any thread, wait-free.

    /// In the parameter's own unit. Choices are rounded as they are used.
    void set(stream::Parameter parameter, float value) noexcept;
    float get(stream::Parameter parameter) const noexcept { return values[static_cast<size_t>(parameter)]; }

    /// The factory models, then one program for the last file that was loaded.
    static int programCount() noexcept;
    int program() const noexcept;
    void requestProgram(int index) noexcept;

    /// The parameters that a load or a restore has moved since the last call, which the host does not know of.
    std::bitset<stream::parameters.size()> takeMovedParameters() noexcept { return movedParameters.exchange(0); }

    /// How long the output can go on after the input, beyond the latency.
    double tailSeconds() const noexcept { return tail; }

    /// The next block starts a new stream.
    void reset() noexcept { resetWanted = true; }

    std::atomic<int> editorWidth{0}; ///< saved with the project

    // Any threads but the audio thread. These return at once.

    Status status() const;
    void requestModel(const std::string& path);
    /// For the model that plays.
    void requestSettings(const ModelSettings& settings);
    /// For the model that plays or the undescribed one. Nothing happens if another has taken its place by then.
    void requestSettings(const std::shared_ptr<const ModelSource>& source, const ModelSettings& settings);
    /// An empty path removes the cabinet.
    void requestCabinet(const std::string& path);
    void requestWorkerMode(stream::WorkerMode mode);
    /// Forgets the error and the undescribed model.
    void dismiss();

    // Any threads but the audio thread. These first finish all that was requested.

    void finishLoading() { loader.takeTurn().unlock(); }
    /// The audio thread must be at rest. If this fails, audio passes through until a model can be played.
    void prepare(const stream::Setup& setup);
    /// Until the next `prepare`, the status has the latency that this rate will give without the worker.
    void expectRate(double hostRate);
    std::string save();
    /// All is in place when this returns.
    void restore(std::string_view bytes);

    // The audio thread. Channels are processed in place; there are as many as the setup has outputs.

    void process(float* const* channels, int channelCount, int samples) noexcept TACTUS_NONBLOCKING;
    /// For a bounce: waits for loads and for the worker.
    void processOffline(float* const* channels, int channelCount, int samples);

    // One reader thread: as in stream::Engine.

    stream::Meters takeMeters() noexcept { return engine.takeMeters(); }
    void openTap(bool open) noexcept { engine.openTap(open); }
    size_t readTap(std::span<float> input, std::span<float> output) noexcept { return engine.readTap(input, output); }

private:
    static constexpr int noProgram = -1;

    bool beginBlock(int channelCount) noexcept;
    void store(stream::Parameter parameter, float value) noexcept;
    void move(stream::Parameter parameter, float value) noexcept;
    void update(const std::function<void(Status&)>& change);
    SavedState snapshot() const;

    // Only during a turn of the loader's.
    void attempt(const std::string& failure, const std::function<void()>& action);
    void loadModel(const std::shared_ptr<const ModelSource>& source, const ModelSettings& settings);
    void playModel(const std::shared_ptr<const OpenModel>& model);
    void playCabinet(const std::shared_ptr<const CabinetSource>& cabinet);
    SavedState decodeOrKeep(std::string_view bytes);
    void apply(const SavedState& state, const std::shared_ptr<const OpenModel>& model);
    void prepareEngine();
    void followProgramAndSize();
    void measureTail();
    void publishTiming();
    void checkFiles();

    stream::Engine engine;
    std::array<std::atomic<float>, stream::parameters.size()> values;
    std::atomic<uint64_t> movedParameters{0};
    std::atomic<uint64_t> touchedParameters{0}; ///< set by the host or the user since a model was last requested
    std::atomic<int> currentProgram{0}, wantedProgram{noProgram};
    std::atomic<int> preparedChannels{0}; ///< while 0, the audio thread leaves the engine alone
    std::atomic<bool> resetWanted{false};
    std::atomic<double> tail{0};

    mutable std::mutex statusMutex;
    Status current;

    std::optional<stream::Setup> hostSetup;
    std::optional<double> expectedRate;
    std::shared_ptr<const OpenModel> lastFileModel;
    double triedSize = 1;
    /// A newer version's state, which is saved as it came until something is loaded in its place.
    std::string keptState;
    std::optional<uint64_t> editsWhileNew; ///< `Status::edits` at the start; none once a state was saved or restored
    uint64_t reportedRevision = 0;
    Loader loader; ///< last, so that its thread ends before the rest goes
};

} // namespace tactus::plugin
