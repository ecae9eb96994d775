tactus_add_test(library SOURCES LibraryTests.cpp PRIVATE Tactus::Tactus)
if(WIN32) # which has no run path
    set_tests_properties(library PROPERTIES ENVIRONMENT_MODIFICATION PATH=path_list_prepend:$<TARGET_FILE_DIR:tactus_library>)
endif()
