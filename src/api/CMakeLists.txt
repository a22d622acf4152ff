# Never sanitized, because programs link it.
sonde_find_sources(sources)
add_library(sonde-api SHARED ${sources})
set_target_properties(sonde-api PROPERTIES
  OUTPUT_NAME sonde SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/libsonde.map)
target_compile_options(sonde-api PRIVATE -O2 -fno-plt)
target_link_options(sonde-api PRIVATE LINKER:-z,now LINKER:-z,defs
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/libsonde.map)
