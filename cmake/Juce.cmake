# tactus_juce: JUCE's modules, compiled once for the plugins, the standalone app and their tests.
if(NOT APPLE) # distributions' copies cannot build an Audio Unit
    find_package(JUCE 7.0.5 EXACT CONFIG QUIET)
endif()
set(TACTUS_SYSTEM_JUCE ${JUCE_FOUND})
if(NOT TACTUS_SYSTEM_JUCE)
    FetchContent_Declare(JUCE GIT_REPOSITORY https://github.com/juce-framework/JUCE.git GIT_TAG 7.0.5 GIT_SHALLOW ON
                              SYSTEM)
    FetchContent_MakeAvailable(JUCE)
endif()

# For every file that holds JUCE's own code, the plugin wrappers included.
set(TACTUS_JUCE_SOURCE_OPTIONS
    $<IF:$<BOOL:${MSVC}>,/w,-w>
    $<$<AND:$<NOT:$<BOOL:${MSVC}>>,$<CONFIG:Release>>:$<IF:$<BOOL:${TACTUS_SANITIZE}>,-O0,-O2>>)

add_library(tactus_juce STATIC)
target_link_libraries(tactus_juce PRIVATE juce::juce_audio_utils)
target_compile_options(tactus_juce PRIVATE ${TACTUS_JUCE_SOURCE_OPTIONS})
target_compile_definitions(tactus_juce PRIVATE
    JUCE_DISPLAY_SPLASH_SCREEN=0 # allowed under the GPL
    JUCE_JACK=1
    JUCE_JACK_CLIENT_NAME="Tactus"
    JUCE_MODAL_LOOPS_PERMITTED=1 # the tests run the message loop in steps
    JUCE_MODULE_AVAILABLE_juce_audio_plugin_client=1
    JUCE_PLUGINHOST_VST3=1 # for the tests; the linker drops it from the plugins
    JUCE_USE_CURL=0
    JUCE_USE_FLAC=0 # audio files are read by Modules/audiofile
    JUCE_USE_OGGVORBIS=0
    JUCE_VST3_CAN_REPLACE_VST2=0
    JUCE_WEB_BROWSER=0)
target_compile_definitions(tactus_juce INTERFACE $<TARGET_PROPERTY:tactus_juce,COMPILE_DEFINITIONS>)
target_include_directories(tactus_juce SYSTEM INTERFACE $<TARGET_PROPERTY:tactus_juce,INCLUDE_DIRECTORIES>)

# Current Clang rejects a template of JUCE's that is never instantiated.
if(CMAKE_CXX_COMPILER_ID MATCHES "Clang")
    target_compile_options(tactus_juce PUBLIC -fdelayed-template-parsing -Wno-delayed-template-parsing-in-cxx20)
endif()

if(LINUX)
    target_compile_options(tactus_juce PUBLIC -ffunction-sections -fdata-sections)
    target_link_options(tactus_juce INTERFACE LINKER:--gc-sections LINKER:--as-needed)
    if(TACTUS_SYSTEM_JUCE) # distributions take out JUCE's own copies of the codecs
        find_package(PkgConfig REQUIRED)
        pkg_check_modules(TACTUS_CODECS REQUIRED IMPORTED_TARGET libpng zlib)
        # Static if it can be, since the shared library's name differs between distributions.
        find_library(TACTUS_JPEG NAMES libjpeg.a jpeg REQUIRED)
        target_link_libraries(tactus_juce PRIVATE ${TACTUS_JPEG} PkgConfig::TACTUS_CODECS)
    endif()
endif()
