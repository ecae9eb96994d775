tactus_add_module(
    onnx
    SOURCES Call.cpp Lowering.cpp Onnx.cpp Proto.cpp Resampling.cpp Scope.cpp Signature.cpp Tensors.cpp TimeAxis.cpp Wrapper.cpp
            operators/Control.cpp operators/Convolution.cpp operators/Elementwise.cpp operators/Generating.cpp
            operators/Indexing.cpp operators/Layout.cpp operators/Loop.cpp operators/LoopOverTime.cpp operators/Products.cpp operators/Recurrences.cpp
            operators/Reductions.cpp operators/Resize.cpp operators/Sequences.cpp operators/Signal.cpp
            ../sidecar/Framing.cpp ../sidecar/Sidecar.cpp
    USES graph offline
    PRIVATE tactus_dep_json tactus_dep_protozero)
# The importer runs once for each model, and its time goes to the builder; this halves its build time.
target_compile_options(tactus_onnx PRIVATE $<$<AND:$<CONFIG:Release>,$<NOT:$<BOOL:${MSVC}>>>:-O1>)
