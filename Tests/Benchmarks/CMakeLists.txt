add_executable(benchmark_engine Engine.cpp Networks.cpp Peak.cpp)
target_include_directories(benchmark_engine PRIVATE ${PROJECT_SOURCE_DIR}/Tests)
target_compile_options(benchmark_engine PRIVATE ${TACTUS_WARNINGS})
target_link_libraries(benchmark_engine PRIVATE tactus_formats tactus_pulse tactus_dep_highway)
