sonde_layer(report
  SOURCES allocation_log.c allocs.c calls.c ending.c entries.c info.c json.c leaks.c print.c site.c
          summary.c top.c
          wait_row.c waits.c
  USES sonde_model PkgConfig::JANSSON)
