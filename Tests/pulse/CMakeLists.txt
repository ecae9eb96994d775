tactus_add_test(pulse SOURCES NamedTests.cpp PropertyTests.cpp RandomNetwork.cpp Streaming.cpp USES formats kernels pulse)
