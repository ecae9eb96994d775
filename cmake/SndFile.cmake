# tactus_dep_sndfile: libsndfile, from the system, else fetched with the Xiph codecs at pinned versions.
add_library(tactus_dep_sndfile INTERFACE)

find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND AND NOT APPLE AND NOT WIN32) # there, a plugin must bring its libraries with it
    pkg_check_modules(TACTUS_SNDFILE QUIET IMPORTED_TARGET GLOBAL sndfile>=1.1)
endif()
if(TACTUS_SNDFILE_FOUND)
    target_link_libraries(tactus_dep_sndfile INTERFACE PkgConfig::TACTUS_SNDFILE)
    return()
endif()

function(tactus_fetch_codec name repository tag)
    set(CMAKE_POLICY_DEFAULT_CMP0077 NEW) # so that their options give way to these variables
    set(CMAKE_POLICY_VERSION_MINIMUM 3.5)
    foreach(option BUILD_SHARED_LIBS BUILD_PROGRAMS BUILD_EXAMPLES BUILD_TESTING BUILD_DOCS BUILD_CXXLIBS
                   INSTALL_MANPAGES INSTALL_CMAKE_CONFIG_MODULE WITH_ASM ENABLE_CPACK ENABLE_PACKAGE_CONFIG ENABLE_MPEG)
        set(${option} OFF)
    endforeach()
    set(OPUS_DISABLE_INTRINSICS ON) # like WITH_ASM, for universal binaries
    FetchContent_Declare(${name} GIT_REPOSITORY https://github.com/${repository}.git GIT_TAG ${tag} GIT_SHALLOW ON
                                 SYSTEM OVERRIDE_FIND_PACKAGE)
    FetchContent_MakeAvailable(${name})
    FetchContent_GetProperties(${name} SOURCE_DIR source)
    set_property(DIRECTORY ${source} PROPERTY EXCLUDE_FROM_ALL ON) # which also keeps it from being installed
endfunction()

message(STATUS "Fetching libsndfile; this copy has no MP3")
tactus_fetch_codec(Ogg xiph/ogg v1.3.5)
tactus_fetch_codec(Vorbis xiph/vorbis v1.3.7)
add_library(Vorbis::vorbisenc ALIAS vorbisenc)
tactus_fetch_codec(FLAC xiph/flac 1.4.3)
tactus_fetch_codec(Opus xiph/opus v1.5.2)
tactus_fetch_codec(SndFile libsndfile/libsndfile 1.2.2)
target_link_libraries(tactus_dep_sndfile INTERFACE SndFile::sndfile)
