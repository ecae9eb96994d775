# Always compiled, so that it keeps up with the code; linked only where libFuzzer instruments the build.
add_library(fuzz_targets OBJECT JsonMutator.cpp Targets.cpp)
target_include_directories(fuzz_targets PRIVATE ${PROJECT_SOURCE_DIR}/Tests)
target_compile_options(fuzz_targets PRIVATE ${TACTUS_WARNINGS})
target_link_libraries(fuzz_targets PRIVATE tactus_formats tactus_kernels tactus_pulse tactus_dep_json)

if(TACTUS_SANITIZE MATCHES fuzzer-no-link)
    add_executable(tactus_fuzz ../pulse/RandomNetwork.cpp)
    target_include_directories(tactus_fuzz PRIVATE ${PROJECT_SOURCE_DIR}/Tests)
    target_link_libraries(tactus_fuzz PRIVATE fuzz_targets tactus_offline)
    target_link_options(tactus_fuzz PRIVATE -fsanitize=fuzzer)
endif()
