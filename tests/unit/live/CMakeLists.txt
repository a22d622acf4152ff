sonde_unit_test(live_tally SOURCES test_tally.c USES sonde_live model_script)
sonde_unit_test(live_conveyor SOURCES test_conveyor.c USES sonde_live)
