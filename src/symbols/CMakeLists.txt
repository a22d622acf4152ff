sonde_layer(symbols
  USES sonde_base sonde_unwind PkgConfig::ELFUTILS PkgConfig::DEFLATE PkgConfig::ZSTD
       ${IBERTY_LIBRARY})
