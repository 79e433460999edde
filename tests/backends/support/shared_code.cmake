# Fails if an object that was compiled for one instruction set defines a function for others to use.

list(FILTER OBJECTS INCLUDE REGEX "/simd/")
execute_process(COMMAND ${NM} --defined-only --extern-only --demangle ${OBJECTS}
                OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL " [TW] [^\n]*" functions "${symbols}")
if(functions OR NOT symbols MATCHES "portable_set")
  message(FATAL_ERROR "Expected the tables of engines and no functions, but found:\n${symbols}")
endif()
