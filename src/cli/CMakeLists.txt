sonde_find_sources(sources)
add_executable(sonde ${sources})
target_compile_definitions(sonde PRIVATE SONDE_VERSION="${PROJECT_VERSION}")
target_link_libraries(sonde PRIVATE sonde_formats sonde_live sonde_record sonde_report sonde_server)
target_link_libraries(sonde PRIVATE PkgConfig::EDITLINE)
set_target_properties(sonde PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(sonde sonde-agent sonde-api)
sonde_sanitize(sonde)

if(NOT SONDE_SANITIZE)
  set(pages ${PROJECT_BINARY_DIR}/man1)
  add_custom_command(TARGET sonde POST_BUILD
    COMMAND ${CMAKE_COMMAND} -E rm -rf ${pages}
    COMMAND ${CMAKE_COMMAND} -E make_directory ${pages}
    COMMAND sonde __manual ${pages}
    VERBATIM)
endif()
