sonde_unit_test(live_tally SOURCES test_tally.c troupe.c USES sonde_live model_script)
sonde_unit_test(live_conveyor SOURCES test_conveyor.c USES sonde_live)
sonde_unit_test(live_running_sums SOURCES test_running_sums.c troupe.c USES sonde_live model_script)
sonde_unit_test(live_trace_feed SOURCES test_trace_feed.c USES sonde_live)
