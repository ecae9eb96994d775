# What `cmake --install` puts where, and the packages that CPack makes of it.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Tactus)
install(TARGETS tactus_library EXPORT Tactus FILE_SET HEADERS)
install(EXPORT Tactus NAMESPACE Tactus:: FILE TactusConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(TactusConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/TactusConfigVersion.cmake DESTINATION ${package_folder})

set(doc_folder ${CMAKE_INSTALL_DATAROOTDIR}/doc/tactus)
install(FILES ../README.md ../CHANGELOG.md ../LICENSE copyright DESTINATION ${doc_folder})
install(DIRECTORY ../docs DESTINATION ${doc_folder})

if(TARGET tactus_cli)
    install(TARGETS tactus_cli)
endif()

# Hosts look in lib/vst3 and lib/lv2, whatever the system calls its library folder.
function(install_bundle target destination)
    if(TARGET ${target})
        get_target_property(bundle ${target} JUCE_PLUGIN_ARTEFACT_FILE)
        install(DIRECTORY $<GENEX_EVAL:${bundle}> DESTINATION ${destination} USE_SOURCE_PERMISSIONS)
    endif()
endfunction()
install_bundle(Tactus_VST3 lib/vst3)
install_bundle(Tactus_LV2 lib/lv2)
install_bundle(Tactus_AU lib/Components)

if(APPLE)
    install_bundle(Tactus_Standalone Applications)
elseif(TARGET Tactus_Standalone)
    # Renamed, since some file systems take Tactus and tactus for one name.
    install(PROGRAMS $<TARGET_FILE:Tactus_Standalone> TYPE BIN RENAME tactus-standalone${CMAKE_EXECUTABLE_SUFFIX})
    if(LINUX)
        install(FILES tactus.desktop DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/applications)
        install(FILES tactus.svg DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/icons/hicolor/scalable/apps)
    endif()
endif()

string(TOLOWER "tactus-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR}" CPACK_PACKAGE_FILE_NAME)
set(CPACK_PACKAGE_NAME tactus)
set(CPACK_PACKAGE_CONTACT "The Tactus authors")
set(CPACK_PACKAGE_DESCRIPTION
    "Plays trained networks (ONNX, NAM, AIDA-X, GuitarML) on live audio, exactly and
at the least latency. This package has the VST3 and LV2 plugins, the standalone
app, the command line and the C++ library.")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_GENERATOR TGZ)
if(WIN32)
    set(CPACK_GENERATOR ZIP)
elseif(EXISTS /etc/debian_version)
    list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION sound)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
if(TACTUS_BUILD_APPS) # JUCE opens these when it runs, so they do not show in the binaries
    set(CPACK_DEBIAN_PACKAGE_DEPENDS "libx11-6, libxext6, libxcursor1, libxinerama1, libxrandr2")
    set(CPACK_DEBIAN_PACKAGE_SUGGESTS "jackd2 | pipewire-jack")
endif()
include(CPack)
