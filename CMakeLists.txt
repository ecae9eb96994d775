cmake_minimum_required(VERSION 3.25)

include(cmake/ChooseCompiler.cmake)
project(Tactus VERSION 0.1.0 DESCRIPTION "Real-time neural audio plugin" LANGUAGES C CXX)

option(TACTUS_BUILD_APPS "Build the plugins and the standalone app (needs JUCE and libsndfile)" ${PROJECT_IS_TOP_LEVEL})
option(TACTUS_BUILD_CLI "Build the command line (needs libsndfile)" ${PROJECT_IS_TOP_LEVEL})
option(TACTUS_BUILD_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(TACTUS_WARNINGS_AS_ERRORS "Fail the build on a warning in Tactus's own code" OFF)
set(TACTUS_SANITIZE "" CACHE STRING "Sanitizers to build with, as -fsanitize takes them")

include(cmake/Targets.cmake)
include(cmake/Dependencies.cmake)

# Until every module has landed, what links them all is left out.
set(TACTUS_ENGINE_IS_WHOLE ON)
foreach(module formats pulse stream)
    if(NOT EXISTS ${PROJECT_SOURCE_DIR}/Modules/${module}/CMakeLists.txt)
        set(TACTUS_ENGINE_IS_WHOLE OFF)
    endif()
endforeach()

add_subdirectory(Modules)
if(TACTUS_BUILD_CLI AND TACTUS_ENGINE_IS_WHOLE)
    add_subdirectory(Source/Cli)
endif()
if(TACTUS_BUILD_APPS)
    include(cmake/Juce.cmake)
    add_subdirectory(Source)
endif()
if(TACTUS_BUILD_TESTS)
    enable_testing()
    add_subdirectory(Tests)
endif()
