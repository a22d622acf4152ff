foreach(name address_space agent_events cpu_ledger live_table merge modules region_map)
  sonde_unit_test(record_${name} SOURCES ${name}.c fixture.c USES sonde_record)
endforeach()
