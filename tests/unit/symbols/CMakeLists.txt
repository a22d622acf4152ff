add_library(symbols_fixture STATIC fixture.c)
target_compile_definitions(symbols_fixture PRIVATE PROGRAMS="${CMAKE_CURRENT_SOURCE_DIR}/programs")
target_link_libraries(symbols_fixture PUBLIC sonde_symbols PkgConfig::CMOCKA)
sonde_sanitize(symbols_fixture)

foreach(subject binary debug_file demangle dwarf kernel name_style names perf_map range_index source)
  sonde_unit_test(symbols_${subject} SOURCES test_${subject}.c USES symbols_fixture)
endforeach()
