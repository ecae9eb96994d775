# Each dependency is taken from the system, else fetched at a pinned version.
include(FetchContent)

# tactus_header_library(NAME HEADER FOLDER REPOSITORY TAG) makes tactus_dep_NAME. FOLDER is the
# include folder inside the repository.
function(tactus_header_library name header folder repository tag)
    find_path(TACTUS_${name}_INCLUDE ${header} PATH_SUFFIXES ${name} ${name}3)
    set(include ${TACTUS_${name}_INCLUDE})
    if(NOT include)
        FetchContent_Declare(${name} GIT_REPOSITORY ${repository} GIT_TAG ${tag} GIT_SHALLOW ON GIT_SUBMODULES ""
                                     SOURCE_SUBDIR headers-only)
        FetchContent_MakeAvailable(${name})
        set(include ${${name}_SOURCE_DIR}/${folder})
    endif()
    add_library(tactus_dep_${name} INTERFACE IMPORTED GLOBAL)
    target_include_directories(tactus_dep_${name} SYSTEM INTERFACE ${include})
endfunction()

tactus_header_library(eigen Eigen/Core . https://gitlab.com/libeigen/eigen.git 3.4.0)
tactus_header_library(highway hwy/highway.h . https://github.com/google/highway.git 1.0.3)
# In debug and sanitized builds its assertions would call its run-time library, which we do not link.
target_compile_definitions(tactus_dep_highway INTERFACE HWY_IS_DEBUG_BUILD=0)
tactus_header_library(protozero protozero/pbf_reader.hpp include https://github.com/mapbox/protozero.git v1.7.1)
tactus_header_library(json nlohmann/json.hpp single_include https://github.com/nlohmann/json.git v3.11.2)
find_package(Threads REQUIRED)

if(TACTUS_BUILD_CLI)
    tactus_header_library(cli11 CLI/CLI.hpp include https://github.com/CLIUtils/CLI11.git v2.1.2)
endif()

if(TACTUS_BUILD_TESTS)
    set(CATCH_BUILD_STATIC_LIBRARY ON)
    FetchContent_Declare(Catch2 GIT_REPOSITORY https://github.com/catchorg/Catch2.git GIT_TAG v2.13.10 GIT_SHALLOW ON
                                SYSTEM FIND_PACKAGE_ARGS 2.13 CONFIG)
    FetchContent_MakeAvailable(Catch2)
endif()
