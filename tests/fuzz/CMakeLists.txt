# Every build of the tests compiles the targets, so that they keep up with what they call.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(fuzz_targets OBJECT ${sources})
get_target_property(libraries sonde LINK_LIBRARIES)
target_link_libraries(fuzz_targets PUBLIC ${libraries})
sonde_sanitize(fuzz_targets)
if(NOT SONDE_SANITIZE MATCHES fuzzer)
  return()
endif()

# One program holds them all, and all of sonde but its main().
add_executable(fuzz "$<FILTER:$<TARGET_OBJECTS:sonde>,EXCLUDE,/main\\.c\\.o$>")
target_link_libraries(fuzz PRIVATE fuzz_targets)
target_link_options(fuzz PRIVATE -fsanitize=${SONDE_SANITIZE},fuzzer)
set_target_properties(fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                                      LINKER_LANGUAGE C)

# events.c plays the agents' socket and the clock.
foreach(function agent_socket_next agent_socket_close timebase_now timebase_is_plausible)
  target_link_options(fuzz PRIVATE LINKER:--wrap=${function})
endforeach()
