# tactus_dep_sndfile: libsndfile, from the system, else fetched at a pinned version.
add_library(tactus_dep_sndfile INTERFACE IMPORTED GLOBAL)

find_package(SndFile 1.1 CONFIG QUIET GLOBAL)
find_package(PkgConfig QUIET)
if(NOT SndFile_FOUND AND PKG_CONFIG_FOUND AND NOT APPLE) # Homebrew's could not go into a universal bundle
    pkg_check_modules(TACTUS_SNDFILE QUIET IMPORTED_TARGET GLOBAL sndfile>=1.1)
endif()

if(TACTUS_SNDFILE_FOUND)
    target_link_libraries(tactus_dep_sndfile INTERFACE PkgConfig::TACTUS_SNDFILE)
    return()
elseif(NOT SndFile_FOUND)
    message(WARNING "libsndfile was not found. The copy that is fetched reads and writes no FLAC, Ogg or MP3.")
    block()
        set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)
        foreach(option BUILD_SHARED_LIBS BUILD_PROGRAMS BUILD_EXAMPLES BUILD_TESTING ENABLE_CPACK
                       ENABLE_PACKAGE_CONFIG ENABLE_EXTERNAL_LIBS ENABLE_MPEG)
            set(${option} OFF)
        endforeach()
        FetchContent_Declare(sndfile GIT_REPOSITORY https://github.com/libsndfile/libsndfile.git GIT_TAG 1.2.2
                                     GIT_SHALLOW ON SYSTEM)
        FetchContent_MakeAvailable(sndfile)
        FetchContent_GetProperties(sndfile SOURCE_DIR source)
        set_property(DIRECTORY ${source} PROPERTY EXCLUDE_FROM_ALL ON)
    endblock()
endif()
target_link_libraries(tactus_dep_sndfile INTERFACE SndFile::sndfile)
