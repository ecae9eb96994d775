#include "stream/Rig.h"

#include <numbers>

namespace tactus::rig {

Rig::Rig(stream::PlayableModel model, const Options& options) {
    engine.setWorkerMode(options.worker);
    engine.setModel(std::move(model));
    prepare(options);
}

void Rig::prepare(const Options& options) {
    engine.prepare({{options.rate, options.inputs, options.outputs},
                    options.block,
                    options.raw,
                    options.chunk,
                    options.beforeWork});
    prepared = options;
    block = options.block;
}

Channels Rig::play(Channels audio) {
    const int samples = static_cast<int>(audio.front().size());
    audio.resize(prepared.outputs, Signal(samples, std::nanf("")));
    std::vector<float*> starts(audio.size());
    for (int done = 0, count = 0; done < samples; done += count) {
        count = block == randomBlocks ? static_cast<int>(random() % (2 * prepared.block + 1)) : block;
        count = std::min(count, samples - done);
        for (size_t channel = 0; channel < audio.size(); ++channel)
            starts[channel] = audio[channel].data() + done;
        if (aroundCallback != nullptr)
            aroundCallback(true);
        if (pace == Pace::Offline)
            engine.processOffline(starts.data(), starts.data(), count);
        else
            engine.process(starts.data(), starts.data(), count);
        if (pace == Pace::RealTime)
            engine.waitForWorker();
        if (aroundCallback != nullptr)
            aroundCallback(false);
    }
    return audio;
}

Signal Rig::play(const Signal& audio) {
    return play(Channels(prepared.inputs, audio)).front();
}

Signal Rig::playSine(double hertz, double seconds) {
    Signal audio(static_cast<size_t>(std::lround(seconds * prepared.rate)));
    const double step = 2 * std::numbers::pi * hertz / prepared.rate;
    for (float& sample : audio)
        sample = static_cast<float>(0.5 * std::sin(step * static_cast<double>(sinePosition++)));
    return play(audio);
}

Signal operator+(Signal first, const Signal& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

View ending(const Signal& signal, int samples) {
    return View(signal).last(samples);
}

stream::ImpulseResponse cabinet(double sampleRate, unsigned seed, int samples) {
    Signal taps = noise(samples, seed, 0.3f);
    taps[0] = 1;
    for (int i = 1; i < samples; ++i)
        taps[i] = 0.6f * taps[i - 1] + taps[i] * std::exp(-8.0f * static_cast<float>(i) / static_cast<float>(samples));
    return {{taps}, sampleRate};
}

} // namespace tactus::rig
