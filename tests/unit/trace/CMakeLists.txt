sonde_unit_test(trace SOURCES test_trace.c USES sonde_trace)
