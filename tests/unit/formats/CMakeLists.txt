foreach(subject merge pprof)
  sonde_unit_test(formats_${subject} SOURCES test_${subject}.c USES sonde_formats)
endforeach()
