tactus_add_module(dsp SOURCES Block.cpp DcFilter.cpp Gate.cpp Ramp.cpp Resampler.cpp Tone.cpp USES ring)
