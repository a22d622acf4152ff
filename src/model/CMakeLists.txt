sonde_layer(model
  USES sonde_symbols sonde_trace Threads::Threads)
