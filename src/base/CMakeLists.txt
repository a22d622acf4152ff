sonde_layer(base
  SOURCES build_id.c error.c vec.c
  USES PkgConfig::GLIB PkgConfig::XXHASH m)
