add_executable(sonde
  arguments.c help.c main.c options.c run_doctor.c run_record.c run_report.c streams.c
  suggestion.c verbs.c)
target_compile_definitions(sonde PRIVATE SONDE_VERSION="${PROJECT_VERSION}")
target_link_libraries(sonde PRIVATE sonde_formats sonde_record sonde_report)
set_target_properties(sonde PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(sonde sonde-agent)
sonde_sanitize(sonde)
