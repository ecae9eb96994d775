#pragma once

#include "dsp/Ramp.h"

#include <atomic>
#include <memory>
#include <utility>

namespace tactus::stream {

/// Passes replacements for a stage to the audio thread, times the crossfade, and passes the old ones back to be freed.
///
/// A newcomer first plays unheard: its input fades in, so that it sees no step, and `Stage::warmUpSamples()` more
/// go by, which bring it to where it would be had it always played. Only then do the outputs crossfade. An offer
/// that comes meanwhile waits its turn, and a newer offer replaces it.
template <class Stage>
class Handover {
public:
    Handover(std::unique_ptr<Stage> first, double sampleRate)
        : playing(new Node{std::move(first)}), fadeInSamples(dsp::samplesIn(0.01, sampleRate)),
          crossfadeSamples(dsp::samplesIn(0.03, sampleRate)) {}
    Handover(const Handover&) = delete;
    Handover& operator=(const Handover&) = delete;
    ~Handover() {
        takeNewest();
        retire(playing);
        collectGarbage();
    }

    // Any threads but the audio thread.

    void offer(std::unique_ptr<Stage> stage) { delete offered.exchange(new Node{std::move(stage)}); }

    void collectGarbage() {
        for (Node* node = retired.exchange(nullptr); node != nullptr;)
            delete std::exchange(node, node->next);
    }

    // The audio thread.

    Stage& current() const noexcept { return *playing->stage; }
    /// Null unless a crossfade is under way.
    Stage* incoming() const noexcept { return arriving != nullptr ? arriving->stage.get() : nullptr; }

    /// Returns true if this starts a crossfade.
    bool takeOffer() noexcept {
        if (arriving != nullptr || offered.load() == nullptr)
            return false;
        arriving = offered.exchange(nullptr);
        inputFade = outputFade = dsp::Ramp(0);
        inputFade.moveTo(1, fadeInSamples);
        outputFade.moveTo(1, crossfadeSamples, fadeInSamples + incoming()->warmUpSamples());
        return true;
    }

    /// Cuts to the newest stage, with no fade.
    void takeNewest() noexcept {
        promote();
        takeOffer();
        promote();
    }

    /// Call it after advancing the fades.
    void finishIfFaded() noexcept {
        if (!outputFade.moving())
            promote();
    }

    dsp::Ramp inputFade;  ///< the gain on the incoming stage's input
    dsp::Ramp outputFade; ///< the incoming stage's share of the output

private:
    struct Node {
        std::unique_ptr<Stage> stage;
        Node* next = nullptr;
    };

    void promote() noexcept {
        if (arriving != nullptr)
            retire(std::exchange(playing, std::exchange(arriving, nullptr)));
    }

    /// Only this thread pushes, and collecting leaves the list empty, so a second try cannot fail.
    void retire(Node* node) noexcept {
        node->next = retired.load();
        while (!retired.compare_exchange_strong(node->next, node)) {
        }
    }

    Node *playing, *arriving = nullptr;
    std::atomic<Node*> offered{nullptr}, retired{nullptr};
    int fadeInSamples, crossfadeSamples;
};

/// However long a stage remembers, it is heard after this long.
inline constexpr double longestWarmUpSeconds = 0.1;

} // namespace tactus::stream
