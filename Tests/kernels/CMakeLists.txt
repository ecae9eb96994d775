tactus_add_test(kernels SOURCES LayerTests.cpp MapTests.cpp USES kernels)
