sonde_layer(base
  USES PkgConfig::GLIB PkgConfig::XXHASH m)
