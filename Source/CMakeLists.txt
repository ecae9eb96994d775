# tactus_add_app_library(NAME SOURCES ... [USES modules...] [PRIVATE libraries...]) is tactus_add_module for
# code under Source, which is included as "Folder/File.h".
function(tactus_add_app_library name)
    tactus_add_module(${name} ${ARGN})
    target_include_directories(tactus_${name} PUBLIC ${PROJECT_SOURCE_DIR}/Source)
endfunction()

add_subdirectory(Shared)
