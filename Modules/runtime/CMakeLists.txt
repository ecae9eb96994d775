tactus_add_module(runtime SOURCES Checkpoint.cpp Player.cpp State.cpp Step.cpp Tape.cpp USES kernels ring)
