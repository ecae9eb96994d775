# tactus_add_app_library(NAME SOURCES ... [USES modules...] [PRIVATE libraries...]) is tactus_add_module for
# code under Source, which is included as "Folder/File.h".
function(tactus_add_app_library name)
    tactus_add_module(${name} ${ARGN})
    target_include_directories(tactus_${name} PUBLIC ${PROJECT_SOURCE_DIR}/Source)
endfunction()

# The plugin's logic, without JUCE.
tactus_add_app_library(state SOURCES Plugin/SavedState.cpp USES graph PRIVATE tactus_dep_protozero)
tactus_add_app_library(rig
    SOURCES Plugin/Loader.cpp Plugin/Rig.cpp Plugin/RigRecall.cpp Plugin/Sources.cpp
    USES state load PRIVATE tactus_audiofile tactus_factory tactus_dep_json Threads::Threads)
if(NOT TACTUS_BUILD_APPS)
    return()
endif()

# The processor and its editor, which the plugins and the tests share.
tactus_add_app_library(processor
    SOURCES Plugin/Processor.cpp Editor/Editor.cpp Editor/Spectrum.cpp Editor/Theme.cpp
    USES rig juce PRIVATE tactus_factory tactus_dep_eigen)
if(LINUX)
    find_package(Fontconfig REQUIRED)
    target_link_libraries(tactus_processor PRIVATE Fontconfig::Fontconfig)
endif()
if(NOT MSVC) # JUCE does the drawing, so optimising these further would only slow the build
    set_source_files_properties(Editor/Editor.cpp Editor/Theme.cpp Plugin/Standalone.cpp PROPERTIES COMPILE_OPTIONS -O1)
endif()

# Hosts find the plugin in their projects by the two codes and the URI, so these never change.
juce_add_plugin(Tactus
    FORMATS VST3 LV2 AU Standalone
    PRODUCT_NAME Tactus
    COMPANY_NAME Tactus
    DESCRIPTION ${PROJECT_DESCRIPTION}
    BUNDLE_ID org.tactus.Tactus
    PLUGIN_MANUFACTURER_CODE Tact
    PLUGIN_CODE Tcts
    LV2URI https://unused.invalid
    VST3_CATEGORIES Fx Distortion Restoration
    EDITOR_WANTS_KEYBOARD_FOCUS TRUE
    MICROPHONE_PERMISSION_ENABLED TRUE)
# The URI is defined here, since Debian's JUCE does not pass LV2URI on.
target_compile_definitions(Tactus PUBLIC JucePlugin_LV2URI="urn:tactus:tactus" JUCE_USE_CUSTOM_PLUGIN_STANDALONE_APP=1)
target_link_libraries(Tactus PUBLIC tactus_processor)
target_compile_options(Tactus PUBLIC ${TACTUS_JUCE_SOURCE_OPTIONS})

add_library(tactus_standalone OBJECT Plugin/Standalone.cpp)
target_compile_options(tactus_standalone PRIVATE ${TACTUS_WARNINGS})
target_compile_definitions(tactus_standalone PRIVATE $<TARGET_PROPERTY:Tactus,INTERFACE_COMPILE_DEFINITIONS>)
target_link_libraries(tactus_standalone PRIVATE tactus_processor)
target_link_libraries(Tactus_Standalone PRIVATE tactus_standalone)

# Hidden visibility leaves the standard library's templates exported, where they could bind to the host's.
if(LINUX)
    foreach(format VST3 LV2)
        set(script ${CMAKE_CURRENT_SOURCE_DIR}/Plugin/EntryPoints.map)
        target_link_options(Tactus_${format} PRIVATE LINKER:--version-script=${script})
        set_property(TARGET Tactus_${format} APPEND PROPERTY LINK_DEPENDS ${script})
    endforeach()
endif()
