# Runs before project(). Releases are built, timed and checked with Clang 22, so it is preferred when
# it is installed and the user has named no compiler.
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
    if(CMAKE_HOST_LINUX AND NOT CMAKE_CXX_COMPILER AND NOT DEFINED ENV{CXX} AND NOT CMAKE_TOOLCHAIN_FILE)
        find_program(TACTUS_CLANG clang-22)
        find_program(TACTUS_CLANGXX clang++-22)
        if(TACTUS_CLANG AND TACTUS_CLANGXX)
            set(CMAKE_C_COMPILER ${TACTUS_CLANG})
            set(CMAKE_CXX_COMPILER ${TACTUS_CLANGXX})
        endif()
    endif()

    find_program(TACTUS_CCACHE ccache)
    if(TACTUS_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
        set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${CMAKE_SOURCE_DIR} CCACHE_NOHASHDIR=1
                                        ${TACTUS_CCACHE})
        set(CMAKE_C_COMPILER_LAUNCHER ${CMAKE_CXX_COMPILER_LAUNCHER})
    endif()
endif()
