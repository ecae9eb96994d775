#include "runtime/Player.h"

#include "kernels/Denormals.h"
#include "runtime/Checkpoint.h"

#include <cstring>
#include <stdexcept>

namespace tactus::runtime {
namespace {

int64_t primingSamples(const PlanFacts& facts) {
    return facts.latencySamples - facts.declaredDelaySamples;
}

/// Feeds silence, and with `discard` throws away as much output.
void feedSilence(State& state, int64_t samples, bool discard) {
    while (samples > 0) {
        const int count = static_cast<int>(std::min<int64_t>(samples, pulseSamples));
        state.pulse(nullptr, 0, count);
        if (discard)
            for (ring::RingBuffer& ring : state.outputs())
                ring.consume(count);
        samples -= count;
    }
}

/// Fills the receptive field with silence, and ends on a whole pulse.
void flushHistory(State& state, const Plan& plan) {
    int64_t samples = plan.facts.receptiveFieldSamples + primingSamples(plan.facts);
    // Playing a deep network's whole receptive field would take time in proportion to the square of its depth.
    if (plan.facts.periodSamples == 1 && state.isUnderWay()) {
        state.pulseEndlessSilence();
        for (ring::RingBuffer& ring : state.outputs())
            ring.consume(1);
        samples = plan.mostOutputAhead + primingSamples(plan.facts) - 1;
    }
    const int64_t played = state.inputSamples() - plan.facts.alignmentSamples;
    feedSilence(state, (played + samples + pulseSamples - 1) / pulseSamples * pulseSamples - played, true);
}

/// Plays silence until nothing changes any more, or a recurrence has had two seconds at 48 kHz.
void settle(State& state, const Plan& plan) {
    constexpr int64_t longest = 96'000, interval = 960;
    flushHistory(state, plan);
    const std::span<const float> now = state.recurrentState();
    if (now.empty())
        return;
    std::vector<float> before(now.size());
    for (int64_t played = 0; played < longest; played += interval) {
        std::ranges::copy(now, before.begin());
        feedSilence(state, interval, true);
        if (std::memcmp(before.data(), now.data(), now.size_bytes()) == 0)
            break;
    }
    flushHistory(state, plan);
}

/// Tells apart the ways in which the state of one network can be laid out.
uint64_t layoutOf(const Plan& plan) {
    std::string sizes = std::to_string(plan.recurrentEnd - plan.recurrentBegin);
    for (const Tape& tape : plan.tapes)
        for (const int32_t size : {tape.rows, tape.frameSize, tape.historySize})
            sizes.append(1, ' ').append(std::to_string(size));
    return hashBytes(sizes);
}

} // namespace

struct Player::Parts {
    std::shared_ptr<const Plan> plan;
    State state;
    Snapshot atStart;
};

Player::Player(std::shared_ptr<const Plan> plan, int copies, std::span<const float> knobs) {
    const PlanFacts& known = plan->facts;
    if (copies < 1 || std::ssize(knobs) != known.knobCount)
        throw std::invalid_argument("a player needs at least one copy, and a value for each knob");
    const kernels::FlushDenormals flush;
    const Plan& toPlay = *plan;
    parts.reset(new Parts{std::move(plan), State(toPlay, copies, knobs, primingSamples(known)), {}});
    feedSilence(parts->state, known.alignmentSamples, false);
    if (toPlay.startsSettled)
        settle(parts->state, toPlay);
    parts->atStart = parts->state.snapshot();
}

Player::~Player() = default;
Player::Player(Player&&) noexcept = default;
Player& Player::operator=(Player&&) noexcept = default;

const PlanFacts& Player::facts() const noexcept {
    return parts->plan->facts;
}

void Player::process(const float* const* input, float* const* output, int samples) noexcept {
    const kernels::FlushDenormals flush;
    State& state = parts->state;
    for (int done = 0; done < samples;) {
        const int count = std::min(samples - done, parts->plan->longestPulse);
        state.pulse(input, done, count);
        float* const* channel = output;
        for (ring::RingBuffer& ring : state.outputs())
            ring.read(*channel++ + done, count);
        done += count;
    }
}

void Player::setKnobs(std::span<const float> knobs) noexcept {
    const kernels::FlushDenormals flush;
    parts->state.setKnobs(knobs);
}

void Player::reset() noexcept {
    parts->state.restore(parts->atStart);
}

std::string Player::checkpoint() const {
    return encodeCheckpoint(parts->state.snapshot(), {parts->plan->fingerprint, layoutOf(*parts->plan)});
}

void Player::restore(std::string_view checkpoint) {
    const Snapshot snapshot = decodeCheckpoint(checkpoint, {parts->plan->fingerprint, layoutOf(*parts->plan)});
    if (!parts->state.fits(snapshot))
        throw std::runtime_error("the checkpoint does not fit this stream; it may have another number of channels");
    setKnobs(snapshot.knobs);
    parts->state.restore(snapshot);
}

std::vector<std::vector<float>> Player::finish() {
    const kernels::FlushDenormals flush;
    State& state = parts->state;
    const int64_t unmade = parts->plan->outputSamplesForLength(state.inputSamples()) - state.outputSamples();
    const int64_t left = std::max<int64_t>(0, unmade + static_cast<int64_t>(state.outputs().front().available()));
    std::vector<std::vector<float>> rest(state.outputs().size(), std::vector<float>(left));

    state.end();
    for (int64_t done = 0; done < left; done += pulseSamples) {
        const int count = static_cast<int>(std::min<int64_t>(left - done, pulseSamples));
        state.pulse(nullptr, 0, count);
        for (size_t channel = 0; channel < rest.size(); ++channel)
            state.outputs()[channel].read(rest[channel].data() + done, count);
    }
    reset();
    return rest;
}

} // namespace tactus::runtime
