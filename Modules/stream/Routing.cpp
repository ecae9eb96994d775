#include "stream/Routing.h"

#include <algorithm>
#include <stdexcept>

namespace tactus::stream {

Routing::Routing(const HostFormat& format, const runtime::PlanFacts& facts) {
    const int inputs = format.inputChannels, outputs = format.outputChannels;
    if (inputs < 1 || outputs < 1 || (inputs != outputs && inputs != 1))
        throw std::runtime_error(std::to_string(inputs) + " input channels cannot be played to " +
                                 std::to_string(outputs) + " output channels");
    for (int first = 0; first < inputs; first += facts.inputChannels, ++copies) {
        const int groupInputs = std::min(facts.inputChannels, inputs - first);
        for (int lane = 0; lane < facts.inputChannels; ++lane)
            channelOfInputLane.push_back(first + lane % groupInputs);
        const int groupOutputs = inputs == outputs ? groupInputs : outputs;
        for (int channel = 0; channel < groupOutputs; ++channel) {
            std::vector<int>& lanes = lanesOfOutputChannel.emplace_back();
            for (int lane = channel % facts.outputChannels; lane < facts.outputChannels; lane += groupOutputs)
                lanes.push_back(outputLanes + lane);
        }
        outputLanes += facts.outputChannels;
    }
    oneToOne = inputs == outputs && inputs % facts.inputChannels == 0 && facts.inputChannels == facts.outputChannels;
}

void Routing::gather(const float* const* lanes, float* const* output, int samples) const noexcept {
    for (const std::vector<int>& sources : lanesOfOutputChannel) {
        float* mean = *output++;
        std::copy_n(lanes[sources.front()], samples, mean);
        for (size_t source = 1; source < sources.size(); ++source) {
            const float share = 1 / static_cast<float>(source + 1);
            for (int i = 0; i < samples; ++i)
                mean[i] += share * (lanes[sources[source]][i] - mean[i]);
        }
    }
}

} // namespace tactus::stream
