tactus_add_test(ring SOURCES RingTests.cpp USES ring PRIVATE Threads::Threads)
