tactus_add_module(kernels SOURCES Copy.cpp InstructionSet.cpp Map.cpp Product.cpp Recurrence.cpp
                  RecurrentLayers.cpp Reduce.cpp Scalar.cpp
                  PRIVATE tactus_dep_highway)
