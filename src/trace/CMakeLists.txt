sonde_layer(trace
  SOURCES chunk.c heap_batch.c reader.c schema.c tables.c writer.c
  USES sonde_base PkgConfig::ZSTD)
sonde_inline_across_files(sonde_trace)
