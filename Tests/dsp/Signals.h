#pragma once

#include <complex>
#include <span>
#include <vector>

/// Test signals and measurements. Frequencies are in cycles a sample.
namespace tactus::signals {

using Signal = std::vector<float>;
using View = std::span<const float>;

Signal sine(double frequency, int samples, double amplitude = 0.5);
Signal noise(int samples, unsigned seed = 1, float amplitude = 0.5f);
Signal impulseAt(int position, int samples);
/// Of the same length. A negative delay advances.
Signal delayed(View signal, int delay);
Signal scaled(View signal, double gain);

double decibels(double gain);
/// NaN if the signal holds one.
double peakOf(View signal);
int peakPosition(View signal);
/// The greatest change from one sample to the next.
double steepestStep(View signal);
/// The greatest difference; infinity if the lengths differ.
double distance(View a, View b);

/// The amplitude and phase of one frequency, from sample `from` on, under a window that leaks less than -140 dB
/// beyond 6 cycles over its length.
std::complex<double> toneIn(View signal, double frequency, int from = 0);
/// The transform of a whole impulse response.
std::complex<double> responseOf(View taps, double frequency);

} // namespace tactus::signals
