function(tactus_bundle_of format result)
    get_target_property(bundle Tactus_${format} JUCE_PLUGIN_ARTEFACT_FILE)
    set(${result} $<GENEX_EVAL:${bundle}> PARENT_SCOPE)
endfunction()

tactus_bundle_of(VST3 bundle)
tactus_add_test(vst3 SOURCES Vst3Tests.cpp USES juce PRIVATE test_plugin_fixtures)
target_compile_definitions(test_vst3 PRIVATE TACTUS_VST3_BUNDLE="${bundle}" TACTUS_CLI="$<TARGET_FILE:tactus_cli>")
add_dependencies(test_vst3 Tactus_VST3 tactus_cli)

if(NOT LINUX OR TACTUS_SANITIZE)
    return()
endif()

set(entry_points_VST3 GetPluginFactory,ModuleEntry,ModuleExit)
set(entry_points_LV2 lv2_descriptor,lv2ui_descriptor)
find_package(Python3 COMPONENTS Interpreter)
find_path(TACTUS_ARDOUR_FOLDER ardour-vst3-scanner PATHS /usr/lib PATH_SUFFIXES ardour8 ardour7)

foreach(format VST3 LV2)
    string(TOLOWER ${format} name)
    add_test(NAME exports_${name}
             COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DBINARY=$<TARGET_FILE:Tactus_${format}>
                     -DEXPECTED=${entry_points_${format}} -P ${CMAKE_CURRENT_SOURCE_DIR}/CheckExports.cmake)
    tactus_bundle_of(${format} bundle)
    add_test(NAME ardour_${name}
             COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/ardour.py ${format} ${bundle}
                     $<TARGET_FILE:tactus_cli> ${TACTUS_ARDOUR_FOLDER})
    # ctest lists it as not run.
    if(NOT (Python3_FOUND AND TACTUS_ARDOUR_FOLDER))
        set_tests_properties(ardour_${name} PROPERTIES DISABLED ON)
    endif()
endforeach()
