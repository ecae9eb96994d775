#include "dsp/Signals.h"

#include <algorithm>
#include <limits>
#include <numbers>
#include <random>

namespace tactus::signals {
namespace {

constexpr double turn = 2 * std::numbers::pi;

template <class Function>
Signal tabulate(std::ptrdiff_t samples, Function valueAt) {
    Signal signal;
    signal.reserve(samples);
    for (int i = 0; i < samples; ++i)
        signal.push_back(static_cast<float>(valueAt(i)));
    return signal;
}

template <class Weight>
std::complex<double> transform(View signal, double frequency, int from, Weight weightAt) {
    std::complex<double> sum, phasor = std::polar(1.0, -turn * frequency * from);
    const std::complex<double> step = std::polar(1.0, -turn * frequency);
    for (int i = from; i < std::ssize(signal); ++i, phasor *= step)
        sum += weightAt(i - from) * signal[i] * phasor;
    return sum;
}

} // namespace

Signal sine(double frequency, int samples, double amplitude) {
    return tabulate(samples, [&](int i) { return amplitude * std::sin(turn * frequency * i); });
}

Signal noise(int samples, unsigned seed, float amplitude) {
    std::mt19937 random(seed);
    return tabulate(samples, [&](int) { return amplitude * (static_cast<double>(random()) / 0x1p31 - 1); });
}

Signal impulseAt(int position, int samples) {
    return tabulate(samples, [&](int i) { return i == position ? 1 : 0; });
}

Signal delayed(View signal, int delay) {
    const std::ptrdiff_t size = std::ssize(signal);
    return tabulate(size, [&](int i) { return i >= delay && i - delay < size ? signal[i - delay] : 0; });
}

Signal scaled(View signal, double gain) {
    return tabulate(std::ssize(signal), [&](int i) { return gain * signal[i]; });
}

double decibels(double gain) {
    return 20 * std::log10(gain);
}

double peakOf(View signal) {
    return signal.empty() ? 0 : std::abs(signal[peakPosition(signal)]);
}

int peakPosition(View signal) {
    const auto smaller = [](float a, float b) { return std::isnan(b) || std::abs(a) < std::abs(b); };
    return static_cast<int>(std::ranges::max_element(signal, smaller) - signal.begin());
}

double steepestStep(View signal) {
    return distance(signal.subspan(1), signal.first(signal.size() - 1));
}

double distance(View a, View b) {
    if (a.size() != b.size())
        return std::numeric_limits<double>::infinity();
    return peakOf(tabulate(std::ssize(a), [&](int i) { return a[i] - b[i]; }));
}

std::complex<double> toneIn(View signal, double frequency, int from) {
    const auto length = static_cast<double>(std::ssize(signal) - from);
    double area = 0;
    const auto gaussian = [&](int i) {
        const double weight = std::exp(-64 * std::pow((i + 0.5) / length - 0.5, 2));
        area += weight;
        return weight;
    };
    const std::complex<double> sum = transform(signal, frequency, from, gaussian);
    return 2.0 * sum / area;
}

std::complex<double> responseOf(View taps, double frequency) {
    return transform(taps, frequency, 0, [](int) { return 1.0; });
}

} // namespace tactus::signals
