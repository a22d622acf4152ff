sonde_layer(formats
  USES sonde_model PkgConfig::DEFLATE PkgConfig::ZLIB)
