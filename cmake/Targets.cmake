# Settings that all of Tactus's own targets share.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

if(TACTUS_SANITIZE)
    set(options -fsanitize=${TACTUS_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -g1)
    add_compile_options("$<$<NOT:$<IN_LIST:$<TARGET_PROPERTY:NAME>,${TACTUS_SANITIZE_EXCEPT}>>:${options}>")
    add_link_options(-fsanitize=${TACTUS_SANITIZE})
endif()

if(MSVC)
    set(TACTUS_WARNINGS /W3 $<$<BOOL:${TACTUS_WARNINGS_AS_ERRORS}>:/WX>)
else()
    set(TACTUS_WARNINGS -Wall -Wextra -Wshadow -Wno-missing-field-initializers
                        $<$<BOOL:${TACTUS_WARNINGS_AS_ERRORS}>:-Werror>)
endif()

# tactus_add_module(NAME SOURCES ... [USES modules...] [PRIVATE libraries...]) makes tactus_NAME.
function(tactus_add_module name)
    cmake_parse_arguments(ARG "" "" "SOURCES;USES;PRIVATE" ${ARGN})
    list(TRANSFORM ARG_USES PREPEND tactus_)
    add_library(tactus_${name} STATIC ${ARG_SOURCES})
    target_include_directories(tactus_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/Modules>)
    target_compile_options(tactus_${name} PRIVATE ${TACTUS_WARNINGS})
    target_link_libraries(tactus_${name} PUBLIC ${ARG_USES} PRIVATE ${ARG_PRIVATE})
endfunction()

# tactus_add_test(NAME SOURCES ... [USES modules...] [PRIVATE libraries...]) makes test_NAME.
function(tactus_add_test name)
    cmake_parse_arguments(ARG "" "" "SOURCES;USES;PRIVATE" ${ARGN})
    list(TRANSFORM ARG_USES PREPEND tactus_)
    add_executable(test_${name} ${ARG_SOURCES})
    target_include_directories(test_${name} PRIVATE ${PROJECT_SOURCE_DIR}/Tests)
    # Test code is unoptimised, which compiles several times faster; what it tests is optimised.
    target_compile_options(test_${name} PRIVATE ${TACTUS_WARNINGS} $<$<NOT:$<BOOL:${MSVC}>>:-O0>)
    target_link_libraries(test_${name} PRIVATE ${ARG_USES} ${ARG_PRIVATE} Catch2::Catch2WithMain)
    add_test(NAME ${name} COMMAND test_${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endfunction()
