sonde_layer(server
  USES sonde_base PkgConfig::CURL)
