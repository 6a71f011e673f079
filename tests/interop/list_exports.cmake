# Run with -P: writes OUTPUT, the names that LIBRARY exports, one to a line.
if(LIBRARY MATCHES "\\.dll$")
  execute_process(COMMAND ${OBJDUMP} -p ${LIBRARY} OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCH "Name Pointer\\] Table\n(\t[^\n]+\n)+" text "${text}")
  string(REGEX REPLACE "[^\n]*\\] (Table\n)?" "" text "${text}")
else()
  execute_process(COMMAND ${NM} -D --defined-only --format=just-symbols ${LIBRARY} OUTPUT_VARIABLE text
                  COMMAND_ERROR_IS_FATAL ANY)
endif()
file(WRITE ${OUTPUT} "${text}")
