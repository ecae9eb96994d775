#include "stream/Engine.h"

#include "stream/Mixer.h"
#include "stream/Rates.h"
#include "stream/WorkerChoice.h"

#include <mutex>

namespace tactus::stream {
namespace {

constexpr double recurrentTailSeconds = 1;
constexpr int longestBlockSamples = 1 << 16; // some hosts name a far larger block than they ever send

/// All that a Voice is made from.
struct Recipe {
    PlayableModel model;
    WorkerMode workerMode = WorkerMode::Auto;
    std::optional<Setup> setup;
    /// Kept for as long as it holds, since timing the model again could change the latency for no reason.
    std::optional<double> worstBlockSeconds;
};

bool takesTheSameTime(const Recipe& a, const Recipe& b) {
    const auto key = [](const Recipe& recipe) {
        const HostFormat& format = recipe.setup->format;
        return std::tuple(recipe.model.plan, recipe.model.sampleRate, format.sampleRate, format.inputChannels,
                          format.outputChannels, recipe.setup->blockSamples);
    };
    return a.setup && b.setup && key(a) == key(b);
}

/// What can be asked of an Engine while it loads.
struct Status {
    Latency latency;
    double sampleRate = 0, modelTailSamples = 0, cabinetSeconds = 0;
    bool raw = true, ampCapture = false;
};

} // namespace

struct Engine::Parts {
    /// Makes `next` the recipe, and plays it. With `restart`, a new stream begins; else it is crossfaded in.
    void adopt(Recipe next, bool restart) {
        if (!next.setup) {
            latencyOf(next.model, next.model.sampleRate.value_or(minSampleRate)); // refuses what no setup could play
            recipe = std::move(next);
            return;
        }
        const Setup& setup = *next.setup;
        std::vector<float> knobs(next.model.knobs.size());
        controls.readKnobs(next.model.knobs, knobs);
        GlidingPlayer player(next.model, setup.format, knobs);

        if (!takesTheSameTime(recipe, next))
            next.worstBlockSeconds.reset();
        const WorkerMode mode = next.model.plan ? next.workerMode : WorkerMode::Off;
        if (mode != WorkerMode::Off && !next.worstBlockSeconds)
            next.worstBlockSeconds = timeWorstBlock(player, next.model, setup);
        const int workerSamples = workerSamplesFor(mode, next.worstBlockSeconds.value_or(0), setup);
        const Latency latency = latencyOf(next.model, setup.format.sampleRate, workerSamples);

        auto voice = std::make_unique<Voice>(next.model, std::move(player), std::move(knobs), setup, latency);
        if (restart) {
            auto fresh = std::make_unique<Mixer>(setup, std::move(voice), makeCabinet(impulseResponse, setup), controls,
                                                 monitor);
            const std::scoped_lock lock(quick);
            mixer.swap(fresh);
            monitor.restart();
        } else {
            mixer->voices.offer(std::move(voice));
        }
        recipe = std::move(next);
        publish(latency);
    }

    static std::unique_ptr<Cabinet> makeCabinet(const ImpulseResponse& response, const Setup& setup) {
        return setup.raw ? std::make_unique<Cabinet>(ImpulseResponse{}, setup)
                         : std::make_unique<Cabinet>(response, setup);
    }

    void publish(Latency latency) {
        const double rate = recipe.setup->format.sampleRate;
        const runtime::PlanFacts& facts = factsOf(recipe.model);
        const double tail = Rates(recipe.model, rate).toHost(static_cast<double>(facts.tailSamples)) +
                            latency.resamplerSamples + (facts.recurrent ? recurrentTailSeconds * rate : 0);
        const std::scoped_lock lock(quick);
        status = {latency, rate, tail, secondsOf(impulseResponse), recipe.setup->raw, recipe.model.ampCapture};
        collectGarbage();
    }

    /// Needs `quick`.
    void collectGarbage() const {
        if (mixer) {
            mixer->voices.collectGarbage();
            mixer->cabinets.collectGarbage();
        }
    }

    Controls controls;
    Monitor monitor;

    std::mutex loading; ///< held throughout a load
    Recipe recipe;
    ImpulseResponse impulseResponse;

    std::mutex quick; ///< taken after `loading`; writing what follows needs both, and reading either
    Status status;
    std::unique_ptr<Mixer> mixer; ///< the audio thread reads it freely, since only `prepare` replaces it
};

Engine::Engine() : parts(std::make_unique<Parts>()) {}
Engine::~Engine() = default;

void Engine::prepare(const Setup& setup) {
    const std::scoped_lock lock(parts->loading);
    Recipe next = parts->recipe;
    next.setup = setup;
    next.setup->blockSamples = std::clamp(setup.blockSamples, 1, longestBlockSamples);
    parts->adopt(std::move(next), true);
}

void Engine::setModel(PlayableModel model) {
    const std::scoped_lock lock(parts->loading);
    Recipe next = parts->recipe;
    next.model = model.plan ? std::move(model) : PlayableModel{};
    parts->adopt(std::move(next), false);
}

void Engine::setWorkerMode(WorkerMode mode) {
    const std::scoped_lock lock(parts->loading);
    Recipe next = parts->recipe;
    if (std::exchange(next.workerMode, mode) != mode)
        parts->adopt(std::move(next), false);
}

void Engine::setImpulseResponse(ImpulseResponse response) {
    response = Cabinet::checked(std::move(response));
    const std::scoped_lock lock(parts->loading);
    if (parts->mixer)
        parts->mixer->cabinets.offer(Parts::makeCabinet(response, *parts->recipe.setup));
    parts->impulseResponse = std::move(response);
    if (parts->mixer)
        parts->publish(parts->status.latency);
}

Latency Engine::latency() const {
    const std::scoped_lock lock(parts->quick);
    return parts->status.latency;
}

int64_t Engine::tailSamples() const {
    const std::scoped_lock lock(parts->quick);
    const Status& status = parts->status;
    const Controls& controls = parts->controls;
    const dsp::Tone::Knobs tone{controls[Parameter::Bass], controls[Parameter::Middle], controls[Parameter::Treble]};
    const double chainSeconds = status.cabinetSeconds + (tone != dsp::Tone::Knobs{} ? dsp::Tone::tailSeconds : 0) +
                                (controls.filtersDc(status.ampCapture) ? dsp::DcFilter::tailSeconds : 0);
    return static_cast<int64_t>(
        std::ceil(status.modelTailSamples + (status.raw ? 0 : chainSeconds * status.sampleRate)));
}

void Engine::collectGarbage() {
    const std::scoped_lock lock(parts->quick);
    parts->collectGarbage();
}

void Engine::set(Parameter parameter, float value) noexcept {
    parts->controls.set(parameter, value);
}

void Engine::setKnobPosition(int index, double position) noexcept {
    parts->controls.setKnobPosition(index, position);
}

void Engine::process(const float* const* input, float* const* output, int samples) noexcept TACTUS_NONBLOCKING {
    if (parts->mixer && samples > 0)
        parts->mixer->process(input, output, {samples, false});
}

void Engine::reset() noexcept TACTUS_NONBLOCKING {
    if (parts->mixer)
        parts->mixer->reset();
}

void Engine::processOffline(const float* const* input, float* const* output, int samples) {
    if (!parts->mixer || samples <= 0)
        return;
    if (!parts->mixer->started()) {
        const std::scoped_lock lock(parts->loading);
        parts->mixer->voices.takeNewest();
        if (!parts->mixer->voices.current().settledFor(parts->controls))
            parts->adopt(parts->recipe, false);
    }
    parts->mixer->process(input, output, {samples, true});
}

void Engine::waitForWorker() {
    if (!parts->mixer)
        return;
    for (const Voice* voice : {&parts->mixer->voices.current(), parts->mixer->voices.incoming()})
        if (voice != nullptr && voice->worker() != nullptr)
            voice->worker()->waitUntilIdle();
}

Meters Engine::takeMeters() noexcept {
    return parts->monitor.takeMeters();
}

void Engine::openTap(bool open) noexcept {
    parts->monitor.openTap(open);
}

size_t Engine::readTap(std::span<float> input, std::span<float> output) noexcept {
    return parts->monitor.readTap(input, output);
}

} // namespace tactus::stream
