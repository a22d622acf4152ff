foreach(subject containers text)
  sonde_unit_test(base_${subject} SOURCES test_${subject}.c USES sonde_base)
endforeach()
