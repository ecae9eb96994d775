tactus_add_test(offline SOURCES EvaluatorTests.cpp USES offline)
