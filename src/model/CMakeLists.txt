sonde_layer(model
  USES sonde_trace)
