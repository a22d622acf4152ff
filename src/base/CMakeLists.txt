sonde_layer(base
  USES PkgConfig::GLIB PkgConfig::XXHASH Threads::Threads m)
