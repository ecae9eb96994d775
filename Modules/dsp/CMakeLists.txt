tactus_add_module(dsp SOURCES Block.cpp DcFilter.cpp Gate.cpp Polyphase.cpp Ramp.cpp Resampler.cpp Tone.cpp
                  USES kernels ring PRIVATE tactus_dep_highway)
