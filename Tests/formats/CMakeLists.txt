tactus_add_test(formats SOURCES AmpJsonTests.cpp FactoryTests.cpp FileTests.cpp NamTests.cpp USES formats PRIVATE tactus_dep_json)
