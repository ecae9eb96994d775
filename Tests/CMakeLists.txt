add_subdirectory(graph)
add_subdirectory(offline)
add_subdirectory(formats)
