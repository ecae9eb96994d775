tactus_add_module(stream
    SOURCES Cabinet.cpp Controls.cpp Engine.cpp GuardedPlayer.cpp Latency.cpp Mixer.cpp Monitor.cpp ResampledPlayer.cpp
            Routing.cpp Snapshot.cpp Threads.cpp Voice.cpp Worker.cpp WorkerChoice.cpp
    USES dsp ring runtime
    PRIVATE tactus_impulse tactus_kernels Threads::Threads)
