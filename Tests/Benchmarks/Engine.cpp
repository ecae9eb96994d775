// Times the engine alone, and sets its work beside the core's measured multiply-add peak.
// usage: benchmark_engine [INSTRUCTION_SET [MODEL...]]      with no models, it times networks of its own
#include "Benchmarks/Networks.h"
#include "Benchmarks/Peak.h"
#include "formats/Model.h"
#include "pulse/Pulse.h"
#include "runtime/Player.h"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <random>

namespace {

using namespace tactus;

constexpr int passSamples = 8192;

template <class Work>
double nanoseconds(Work work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count();
}

/// The quickest of the runs that fit in a tenth of a second; the others were disturbed.
template <class Work>
double bestNanoseconds(Work work) {
    double best = nanoseconds(work);
    for (double spent = best; spent < 1e8;) {
        const double time = nanoseconds(work);
        best = std::min(best, time);
        spent += time;
    }
    return best;
}

class Stream {
public:
    Stream(const std::shared_ptr<const runtime::Plan>& plan, int copies)
        : player(plan, copies, std::vector<float>(runtime::factsOf(*plan).knobCount, 0.5f)),
          inputs(copies * player.facts().inputChannels), outputs(copies * player.facts().outputChannels),
          signal(passSamples), sink(outputs.size() * passSamples) {
        std::mt19937 random(1);
        std::ranges::generate(signal, [&] { return std::normal_distribution<float>(0, 0.1f)(random); });
    }

    void play(int first, int samples) {
        std::ranges::fill(inputs, &signal[first]);
        for (size_t channel = 0; channel < outputs.size(); ++channel)
            outputs[channel] = &sink[channel * passSamples + first];
        player.process(inputs.data(), outputs.data(), samples);
    }

    double nanosecondsPerSample(int block) {
        const auto pass = [&] {
            for (int first = 0; first < passSamples; first += block)
                play(first, block);
        };
        return bestNanoseconds(pass) / passSamples;
    }

private:
    runtime::Player player;
    std::vector<const float*> inputs;
    std::vector<float*> outputs;
    std::vector<float> signal, sink;
};

void report(const std::string& name, const graph::Network& network, const std::string& instructionSet, double peak) {
    std::shared_ptr<const runtime::Plan> plan;
    const double compile = bestNanoseconds([&] { plan = pulse::pulse(network, {instructionSet}).plan; });
    Stream mono(plan, 1), stereo(plan, 2);
    const double at16 = mono.nanosecondsPerSample(16), at64 = mono.nanosecondsPerSample(64);
    const double at8192 = mono.nanosecondsPerSample(passSamples), ofStereo = stereo.nanosecondsPerSample(64);
    std::printf("%-28s %8.1f %8.1f %8.1f %7.2f %6.0f%% %8.1f\n", name.c_str(), at16, at64, at8192, ofStereo / at64,
                100 * runtime::factsOf(*plan).multiplyAddsPerSample / at64 / peak, compile / 1e6);
}

} // namespace

int main(int count, char** arguments) try {
    const std::string instructionSet = count > 1 ? arguments[1] : kernels::instructionSets().front();
    const kernels::InstructionSet set = kernels::findInstructionSet(instructionSet);
    double done = 0;
    const double time = bestNanoseconds([&] { done = kernels::multiplyAddInRegisters(set, 100'000); });
    std::printf("%s, peak %.0f G multiply-adds a second. Nanoseconds a sample in blocks of:\n", instructionSet.c_str(),
                done / time);
    std::printf("%-28s %8d %8d %8d %7s %7s %8s\n", "", 16, 64, passSamples, "stereo", "peak", "pulse ms");

    benchmark::NamedNetworks networks = count > 2 ? benchmark::NamedNetworks() : benchmark::typicalNetworks();
    for (int i = 2; i < count; ++i)
        networks.emplace_back(arguments[i], formats::importModel(formats::readModelFiles(arguments[i])).network);
    for (const auto& [name, network] : networks)
        report(name, network, instructionSet, done / time);
    return 0;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
