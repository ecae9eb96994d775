# Only these touch the audio; the rest is less optimised, which compiles faster.
set(audio_path AudioWriter.cpp Bench.cpp RenderFile.cpp Verify.cpp)
set(the_rest Inspect.cpp Main.cpp PendingFile.cpp Render.cpp Rig.cpp Stages.cpp Terminal.cpp)
set_source_files_properties(${the_rest} PROPERTIES COMPILE_OPTIONS $<$<AND:$<CONFIG:Release>,$<NOT:$<BOOL:${MSVC}>>>:-O1>)

add_executable(tactus_cli ${audio_path} ${the_rest} $<$<BOOL:${MSVC}>:Utf8.manifest>)
set_target_properties(tactus_cli PROPERTIES OUTPUT_NAME tactus RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
target_include_directories(tactus_cli PRIVATE ${PROJECT_SOURCE_DIR}/Source)
target_compile_options(tactus_cli PRIVATE ${TACTUS_WARNINGS})
target_compile_definitions(tactus_cli PRIVATE TACTUS_VERSION="${PROJECT_VERSION}")
target_link_libraries(tactus_cli PRIVATE tactus_audiofile tactus_factory tactus_kernels tactus_load tactus_offline
                                         tactus_dep_cli11 tactus_dep_json tactus_dep_sndfile Threads::Threads)
