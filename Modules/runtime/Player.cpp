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

Owner ownerOf(const Plan& plan, uint64_t version) {
    std::string sizes = std::to_string(plan.recurrentEnd - plan.recurrentBegin);
    for (const Tape& tape : plan.tapes)
        for (const int32_t size : {tape.rows, tape.frameSize, tape.historySize})
            sizes.append(1, ' ').append(std::to_string(size));
    return {version, plan.fingerprint, hashBytes(sizes)};
}

} // namespace

struct Player::Parts {
    Parts(std::shared_ptr<const Plan> toPlay, int copyCount, std::span<const float> knobs)
        : plan(std::move(toPlay)), state(*plan, copyCount, knobs, primingSamples(plan->facts)), copies(copyCount) {
        feedSilence(state, plan->facts.alignmentSamples, false);
        if (plan->startsSettled)
            settle(state, *plan);
        atStart = state.snapshot();
    }

    std::shared_ptr<const Plan> plan;
    State state;
    Snapshot atStart;
    int copies;
};

Player::Player(std::shared_ptr<const Plan> plan, int copies, std::span<const float> knobs)
    : givenPlan(std::move(plan)) {
    if (copies < 1 || std::ssize(knobs) != facts().knobCount)
        throw std::invalid_argument("a player needs at least one copy, and a value for each knob");
    const kernels::FlushDenormals flush;
    parts = std::make_unique<Parts>(givenPlan, copies, knobs);
}

Player::~Player() = default;
Player::Player(Player&&) noexcept = default;
Player& Player::operator=(Player&&) noexcept = default;

const PlanFacts& Player::facts() const noexcept {
    return givenPlan->facts;
}

void Player::process(const float* const* input, float* const* output, int samples) noexcept {
    const kernels::FlushDenormals flush;
    State& state = parts->state;
    for (int done = 0; done < samples;) {
        const int count = std::min(samples - done, parts->plan->facts.longestPulseSamples);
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
    return encodeCheckpoint(parts->state.snapshot(),
                            ownerOf(*parts->plan, parts->plan == givenPlan ? checkpointVersion : 1));
}

void Player::restore(std::string_view checkpoint) {
    const auto [snapshot, owner] = decodeCheckpoint(checkpoint);
    const auto plan = owner.version == 1 && givenPlan->planOfVersion1 ? givenPlan->planOfVersion1() : givenPlan;
    if (owner != ownerOf(*plan, owner.version))
        throw std::runtime_error("the checkpoint is from another model");

    const kernels::FlushDenormals flush;
    auto other = plan == parts->plan ? nullptr : std::make_unique<Parts>(plan, parts->copies, parts->atStart.knobs);
    if (!(other ? other : parts)->state.fits(snapshot))
        throw std::runtime_error("the checkpoint does not fit this stream; it may have another number of channels");
    if (other)
        parts = std::move(other);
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
