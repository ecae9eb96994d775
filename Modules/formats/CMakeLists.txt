add_subdirectory(onnx)
tactus_add_module(formats
    SOURCES Capture.cpp Model.cpp ampjson/AmpJson.cpp ampjson/LayerList.cpp ampjson/StateDict.cpp nam/Nam.cpp
            nam/Parts.cpp nam/WaveNet.cpp
    USES graph offline
    PRIVATE tactus_onnx tactus_dep_json)
