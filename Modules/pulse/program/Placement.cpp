#include "pulse/program/Placement.h"

#include "graph/Error.h"
#include "graph/Limits.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace tactus::pulse {
namespace {

using runtime::Edge;
constexpr int64_t lineFloats = runtime::Arena::cacheLineBytes / sizeof(float);

int64_t roundUp(int64_t value, int64_t multiple) {
    return (value + multiple - 1) / multiple * multiple;
}

/// What the readers of a stream buffer need of it, in elements of one row.
struct Demand {
    bool needsTape = false;
    int64_t firstRead = 0;
    int64_t history = 0; ///< behind the writer, between pulses
    int64_t ring = 0, mirror = 0;
};

std::vector<Demand> demandsOf(const Program& program, const Schedule& schedule, const runtime::Plan& plan) {
    std::vector<Demand> demands(program.buffers.size());
    for (int stage = 0; stage < std::ssize(program.stages); ++stage)
        for (const auto& operation : program.stages[stage].operations)
            for (const View& view : operation->reads) {
                const Buffer& buffer = program.buffers[view.buffer];
                if (!buffer.frames || view.isEmpty())
                    continue;
                Demand& demand = demands[view.buffer];
                const auto [first, end] = view.columns();
                const int64_t frames = plan.stages[stage].mostFrames;
                const bool inStep = buffer.stage == stage;
                const auto backlog = [&, first = first](double Schedule::Lead::* kind) -> int64_t {
                    const double lead =
                        inStep ? static_cast<double>(frames) : schedule.leads.at({stage, buffer.stage}).*kind;
                    return std::llround(std::ceil(lead * static_cast<double>(buffer.frameSize))) - first;
                };

                demand.needsTape = demand.needsTape || !inStep || first < 0;
                demand.firstRead = std::min(demand.firstRead, first);
                demand.history = std::max(demand.history, inStep ? -first : backlog(&Schedule::Lead::usual));
                demand.ring = std::max({demand.ring, backlog(&Schedule::Lead::longest), frames * view.advance()});
                // The read starts at the latest one `grain` before the ring's end, plus its phase.
                const int64_t grain = std::gcd(view.advance(), buffer.frameSize),
                              phase = (first % grain + grain) % grain;
                demand.mirror = std::max(demand.mirror, phase - grain + (frames - 1) * view.advance() + end - first);
            }
    return demands;
}

/// Hands out memory, and counts it against the limit.
class Memory {
public:
    int64_t take(int64_t rows, int64_t rowStride) {
        if (rowStride > limits::stateElements || size + rows * rowStride > limits::stateElements)
            throw ModelError("playing the network takes more than the limit of " +
                             std::to_string(limits::stateElements) + " values of memory");
        return std::exchange(size, size + roundUp(rows * rowStride, lineFloats));
    }

    int64_t size = 0;
};

/// A buffer's memory goes to the next of its size once its last reader has run, so that it stays in cache.
void placeScratch(const Program& program, const runtime::Plan& plan, std::vector<int> scratch,
                  std::vector<Place>& places, Memory& memory) {
    std::ranges::sort(scratch, {}, [&](int index) { return std::pair(program.buffers[index].firstUse, index); });
    std::multimap<int, std::pair<int64_t, int64_t>> inUse; // by last use: size and base
    std::map<int64_t, std::vector<int64_t>> freed;         // by size
    for (const int index : scratch) {
        const Buffer& buffer = program.buffers[index];
        for (; !inUse.empty() && inUse.begin()->first < buffer.firstUse; inUse.erase(inUse.begin()))
            freed[inUse.begin()->second.first].push_back(inUse.begin()->second.second);

        Place& place = places[index];
        place.rowStride = buffer.frameSize * (buffer.frames ? plan.stages[buffer.stage].mostFrames : 1);
        place.rowStride = roundUp(place.rowStride, lineFloats);
        int64_t size = buffer.rows * std::min(place.rowStride, limits::stateElements + 1);
        if (const auto found = std::find_if(freed.lower_bound(size), freed.upper_bound(2 * size),
                                            [](const auto& entry) { return !entry.second.empty(); });
            found != freed.upper_bound(2 * size)) {
            size = found->first;
            place.base = found->second.back();
            found->second.pop_back();
        } else {
            place.base = memory.take(buffer.rows, place.rowStride);
        }
        inUse.insert({buffer.lastUse, {size, place.base}});
    }
}

runtime::Tape makeTape(const Buffer& buffer, Demand demand, int64_t mostFrames, int64_t typicalFrames, Memory& memory) {
    const int64_t frameSize = buffer.frameSize, written = mostFrames * frameSize;
    runtime::Tape tape{};
    tape.start = buffer.start;
    tape.end = buffer.end;
    if (tape.start.mode == Edge::Mode::Value)
        tape.start.frames = roundUp(-demand.firstRead, frameSize) / frameSize;
    // An edge is made from, or written over, frames that no reader may want.
    const int64_t edgeFrames = std::max(tape.start.mode > Edge::Mode::Value ? 2 * tape.start.frames + 1 : 0,
                                        tape.end.mode > Edge::Mode::Frames ? 2 * tape.end.frames + 1 : 0);
    demand.history = std::max(demand.history, edgeFrames * frameSize);

    // A ring that is long beside its mirror is seldom copied to it, but takes more of the cache.
    constexpr int64_t longestSpared = 480;
    const int64_t least =
        std::max({demand.ring, demand.history + written, demand.mirror + written,
                  tape.start.frames * frameSize + written, std::min(7 * demand.mirror, longestSpared)});
    // Whole pulses of samples end with the ring, so that none of them runs over and has to be copied to its start.
    const int64_t grain = frameSize == 1 && mostFrames == runtime::pulseSamples ? runtime::pulseSamples
                          : frameSize < lineFloats                              ? frameSize * lineFloats
                                                                                : frameSize;
    const int64_t ringSize = roundUp(least + kernels::overreach, grain);
    // An odd number of cache lines spreads the rows over the cache's sets.
    const int64_t rowStride =
        roundUp(ringSize + std::max(demand.mirror, written) + kernels::overreach, lineFloats) | lineFloats;

    tape.base = static_cast<int32_t>(memory.take(buffer.rows, rowStride));
    tape.rows = static_cast<int32_t>(buffer.rows);
    tape.rowStride = static_cast<int32_t>(rowStride);
    tape.frameSize = static_cast<int32_t>(frameSize);
    tape.ringSize = static_cast<int32_t>(ringSize);
    tape.mirrorSize = static_cast<int32_t>(demand.mirror);
    tape.historySize = static_cast<int32_t>(demand.history);
    // Whole pulses are written at whole cache lines.
    tape.origin = static_cast<int32_t>((lineFloats - typicalFrames % lineFloats) % lineFloats * frameSize % ringSize);
    tape.stage = buffer.stage;
    tape.framesForLength = [frames = *buffer.frames](int64_t length) {
        return std::max<int64_t>(frames.at(length), 0);
    };
    return tape;
}

} // namespace

std::vector<Place> placeBuffers(const Program& program, const Schedule& schedule, runtime::Plan& plan) {
    const std::vector<Demand> demands = demandsOf(program, schedule, plan);
    std::vector<int> lasting, recurrent, scratch, tapes;
    for (int index = 0; index < std::ssize(program.buffers); ++index) {
        const Buffer& buffer = program.buffers[index];
        const bool unused = buffer.firstUse < 0 && buffer.level == Level::Constant;
        if (unused || buffer.scannedFrom >= 0)
            continue;
        const bool hasEdge = buffer.start.mode != Edge::Mode::None || buffer.end.mode != Edge::Mode::None;
        (buffer.recurrent                                           ? recurrent
         : buffer.level < Level::Stream                             ? lasting
         : buffer.stage == 0 || demands[index].needsTape || hasEdge ? tapes
                                                                    : scratch)
            .push_back(index);
    }

    std::vector<Place> places(program.buffers.size());
    Memory memory;
    memory.take(1, lineFloats); // what an absent operand reads
    for (const int index : lasting) {
        const Buffer& buffer = program.buffers[index];
        places[index].base = memory.take(1, buffer.frameSize);
        plan.constants.resize(memory.size);
        std::ranges::copy(buffer.contents, plan.constants.begin() + places[index].base);
    }
    plan.recurrentBegin = static_cast<int32_t>(memory.size);
    for (const int index : recurrent)
        places[index].base = memory.take(1, program.buffers[index].frameSize);
    plan.recurrentEnd = static_cast<int32_t>(memory.size);
    placeScratch(program, plan, std::move(scratch), places, memory);
    for (const int index : tapes) {
        const Buffer& buffer = program.buffers[index];
        plan.tapes.push_back(makeTape(buffer, demands[index], plan.stages[buffer.stage].mostFrames,
                                      schedule.typicalFrames[buffer.stage], memory));
        places[index] = {plan.tapes.back().base, plan.tapes.back().rowStride, static_cast<int>(plan.tapes.size()) - 1};
    }
    memory.take(1, 2 * kernels::overreach);
    plan.memorySize = static_cast<int32_t>(memory.size);
    return places;
}

} // namespace tactus::pulse
