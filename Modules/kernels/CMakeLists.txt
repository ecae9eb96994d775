tactus_add_module(kernels SOURCES Copy.cpp InstructionSet.cpp Map.cpp Product.cpp Recurrence.cpp
                  RecurrentLayers.cpp Reduce.cpp Scalar.cpp TwoPassProduct.cpp
                  PRIVATE tactus_dep_highway)
# Only with a frame pointer does Clang align the vectors that it spills. A recurrence spills in every step, and is a
# third slower if the stack's depth puts such a vector across two pages.
set_source_files_properties(Recurrence.cpp PROPERTIES COMPILE_OPTIONS $<$<NOT:$<BOOL:${MSVC}>>:-fno-omit-frame-pointer>)
