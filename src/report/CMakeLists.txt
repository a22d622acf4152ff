sonde_layer(report
  USES sonde_model PkgConfig::JANSSON)
