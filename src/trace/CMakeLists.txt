sonde_layer(trace
  USES sonde_base PkgConfig::ZSTD)
sonde_inline_across_files(sonde_trace)
