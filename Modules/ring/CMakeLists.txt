add_library(tactus_ring INTERFACE)
target_include_directories(tactus_ring INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/Modules>)
