tactus_add_module(offline SOURCES Evaluator.cpp Layout.cpp Pointwise.cpp Products.cpp USES graph PRIVATE tactus_dep_eigen)
