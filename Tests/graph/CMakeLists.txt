tactus_add_test(graph SOURCES ShapeTests.cpp USES graph)
