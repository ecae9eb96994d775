add_subdirectory(graph)
add_subdirectory(offline)
add_subdirectory(library)
add_subdirectory(ring)
