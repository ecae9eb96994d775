# Small models and a stand-in for a host. Unlike the tests, they are optimised.
add_library(test_stream_rig STATIC Models.cpp Rig.cpp)
target_compile_options(test_stream_rig PRIVATE ${TACTUS_WARNINGS})
target_link_libraries(test_stream_rig PUBLIC test_signals tactus_stream PRIVATE tactus_graph tactus_pulse)

tactus_add_test(stream
    SOURCES ChainTests.cpp LatencyTests.cpp PlayerTests.cpp RealtimeTests.cpp SwapTests.cpp Trap.cpp WorkerTests.cpp
    PRIVATE test_stream_rig Threads::Threads ${CMAKE_DL_LIBS})

if(TACTUS_SANITIZE)
    target_compile_definitions(test_stream PRIVATE TACTUS_SANITIZED)
endif()

add_executable(bench_stream EXCLUDE_FROM_ALL Bench.cpp)
target_compile_options(bench_stream PRIVATE ${TACTUS_WARNINGS})
target_link_libraries(bench_stream PRIVATE tactus_load test_signals)
