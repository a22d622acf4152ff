sonde_layer(base
  SOURCES arena.c build_id.c error.c interner.c text.c units.c vec.c
  USES PkgConfig::GLIB PkgConfig::XXHASH m)
