#pragma once

#include "stream/PlayableModel.h"

/// Small models whose output is easy to predict. Unless stated they are mono, and run at the host's rate.
namespace tactus::models {

using stream::PlayableModel;

PlayableModel atRate(PlayableModel model, double sampleRate);

/// The input times `gain`, from a convolution that looks ahead.
PlayableModel wire(int lookAhead = 0, double gain = 1);
/// The input, late by a delay that the graph does not show.
PlayableModel lagging(int samples);
/// The input, by way of a short-time Fourier transform with frames of two hops.
PlayableModel spectralWire(int hop);
/// The input times its one knob, which goes from 0 to 2 and starts at 1.
PlayableModel fader();
/// Output o is the sum over inputs i of `gains[o][i]` times the input.
PlayableModel matrix(const std::vector<std::vector<double>>& gains);
/// An amp capture with a large offset: a biased tanh after a short filter.
PlayableModel amp();
/// An amp capture whose offset depends on its knob: an LSTM.
PlayableModel recurrentAmp();
/// How many samples it has had, from a Scan.
PlayableModel counter();
/// The input, until one below -1 puts a NaN into its state for good.
PlayableModel fragile();
/// The input, except that each sample below -1 gives NaN.
PlayableModel brittle();
/// Eight times the input, from a Loop inside a Scan.
PlayableModel looping();
/// Does nothing for 1023 samples, and then four million multiply-adds.
PlayableModel bursty();
/// `fragile`, and then `bursty`.
PlayableModel fragileBursty();

} // namespace tactus::models
