sonde_layer(live
  USES sonde_report Threads::Threads)
