tactus_add_test(runtime SOURCES SavedCheckpointTests.cpp USES formats pulse)
