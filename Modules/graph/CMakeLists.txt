tactus_add_module(graph SOURCES Builder.cpp BuilderArithmetic.cpp BuilderLayout.cpp Composites.cpp Dim.cpp Lattice.cpp
                  Tensor.cpp)
