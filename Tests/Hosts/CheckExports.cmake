# Fails unless the symbols that BINARY exports are EXPECTED, a list separated by commas. Needs NM.
execute_process(COMMAND ${NM} --dynamic --defined-only --format=just-symbols ${BINARY}
                OUTPUT_VARIABLE exported OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
string(REPLACE "\n" "," exported "${exported}")
if(NOT exported STREQUAL EXPECTED)
    message(FATAL_ERROR "${BINARY} exports ${exported}")
endif()
