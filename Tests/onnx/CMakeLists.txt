tactus_add_test(
    onnx
    SOURCES BadFileTests.cpp ConformanceTests.cpp ControlFlowTests.cpp ConventionTests.cpp ExportTests.cpp
            SidecarTests.cpp Support.cpp
    USES formats onnx pulse
    PRIVATE tactus_dep_protozero)

# ONNX's own test cases: Debian's libonnx-testdata. Without them that one test is reported as skipped.
find_path(TACTUS_ONNX_TESTDATA node/test_abs/model.onnx PATHS /usr/share/libonnx-testdata/data)
target_compile_definitions(test_onnx PRIVATE TACTUS_ONNX_TESTDATA="${TACTUS_ONNX_TESTDATA}")
add_test(NAME onnx_conformance COMMAND test_onnx [conformance] WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
if(NOT TACTUS_ONNX_TESTDATA)
    set_tests_properties(onnx_conformance PROPERTIES DISABLED ON)
endif()
