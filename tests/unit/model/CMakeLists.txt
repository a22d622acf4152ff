add_library(model_script STATIC script.c sketch.c)
target_link_libraries(model_script PUBLIC sonde_formats sonde_report PkgConfig::CMOCKA)
sonde_sanitize(model_script)

foreach(subject code entries external graph filters heap large leaks main_program memory pictures recording reports resident rss_growth sites summary time waits zone_nestings zones)
  sonde_unit_test(model_${subject} SOURCES test_${subject}.c USES model_script)
endforeach()
sonde_unit_test(model_gc SOURCES test_gc.c USES model_script sonde_live)
sonde_unit_test(model_timeline SOURCES test_timeline.c USES model_script)
