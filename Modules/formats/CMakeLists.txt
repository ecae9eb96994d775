tactus_add_module(formats
    SOURCES Capture.cpp Model.cpp ampjson/AmpJson.cpp ampjson/LayerList.cpp ampjson/StateDict.cpp nam/Nam.cpp
            nam/Parts.cpp nam/WaveNet.cpp
    USES graph offline
    PRIVATE tactus_dep_json)
if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/onnx/CMakeLists.txt)
    add_subdirectory(onnx)
    target_link_libraries(tactus_formats PRIVATE tactus_onnx)
    target_compile_definitions(tactus_formats PRIVATE TACTUS_HAS_ONNX)
endif()
