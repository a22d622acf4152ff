sonde_layer(record
  USES sonde_channel sonde_symbols sonde_trace sonde_unwind Threads::Threads)
target_compile_definitions(sonde_record PRIVATE SONDE_VERSION="${PROJECT_VERSION}")
add_dependencies(sonde_record sonde-agent)
sonde_inline_across_files(sonde_record)
