tactus_add_module(load SOURCES Load.cpp USES formats pulse stream)

if(TACTUS_BUILD_APPS OR TACTUS_BUILD_CLI OR TACTUS_BUILD_TESTS)
    include(Factory.cmake)
endif()

# The public library. The one that is installed is shared, which keeps its Eigen and JSON code apart from its
# user's. Inside another project it follows BUILD_SHARED_LIBS.
if(PROJECT_IS_TOP_LEVEL OR BUILD_SHARED_LIBS)
    add_library(tactus_library SHARED Tactus.cpp)
else()
    add_library(tactus_library STATIC Tactus.cpp)
    target_compile_definitions(tactus_library PUBLIC TACTUS_STATIC)
endif()
add_library(Tactus::Tactus ALIAS tactus_library)
set_target_properties(tactus_library PROPERTIES
    OUTPUT_NAME tactus EXPORT_NAME Tactus DEFINE_SYMBOL TACTUS_EXPORTS
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
target_sources(tactus_library PUBLIC FILE_SET HEADERS BASE_DIRS include FILES include/tactus/Tactus.h)
target_compile_features(tactus_library PUBLIC cxx_std_20)
target_compile_options(tactus_library PRIVATE ${TACTUS_WARNINGS})
target_link_libraries(tactus_library PRIVATE tactus_load)
if(LINUX)
    target_link_options(tactus_library PRIVATE LINKER:--exclude-libs,ALL)
endif()
