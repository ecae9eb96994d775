tactus_add_test(kernels SOURCES MapTests.cpp ProductTests.cpp RecurrenceTests.cpp USES kernels)
