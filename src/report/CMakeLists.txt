sonde_layer(report
  SOURCES allocation_log.c allocs.c ending.c info.c json.c leaks.c print.c site.c summary.c top.c
  USES sonde_model PkgConfig::JANSSON)
