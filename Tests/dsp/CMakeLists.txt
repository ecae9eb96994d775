# Signals and measurements, which the front end's tests share. Unlike the tests, they are optimised.
add_library(test_signals STATIC Signals.cpp)
target_include_directories(test_signals PUBLIC ${PROJECT_SOURCE_DIR}/Tests)
target_compile_options(test_signals PRIVATE ${TACTUS_WARNINGS})

tactus_add_test(dsp SOURCES FilterTests.cpp ResamplerTests.cpp USES dsp PRIVATE test_signals)
