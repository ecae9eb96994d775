find_package(Python3 3.9 COMPONENTS Interpreter)
if(NOT TARGET tactus_cli OR NOT Python3_FOUND OR NOT UNIX)
    return()
endif()

function(tactus_add_python_test name)
    add_test(NAME ${name} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py)
    set_tests_properties(${name} PROPERTIES ENVIRONMENT
        "TACTUS=$<TARGET_FILE:tactus_cli>;TACTUS_SANITIZE=${TACTUS_SANITIZE};${ARGN}")
endfunction()

tactus_add_python_test(audio_files)
tactus_add_python_test(render)
tactus_add_python_test(reports)
if(LINUX AND TACTUS_BUILD_APPS AND PROJECT_IS_TOP_LEVEL AND NOT TACTUS_SANITIZE)
    tactus_add_python_test(packages TACTUS_BUILD=${PROJECT_BINARY_DIR} CMAKE=${CMAKE_COMMAND} CPACK=${CMAKE_CPACK_COMMAND})
endif()
