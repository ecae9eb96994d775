if(NOT TACTUS_BUILD_APPS AND NOT TACTUS_BUILD_CLI)
    return()
endif()

include(${PROJECT_SOURCE_DIR}/cmake/SndFile.cmake)
tactus_add_module(audiofile SOURCES Reader.cpp SoundFile.cpp PRIVATE tactus_dep_sndfile)
