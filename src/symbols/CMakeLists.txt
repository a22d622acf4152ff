sonde_layer(symbols
  SOURCES binary.c debug_file.c demangle.c dwarf_image.c dwarf_index.c dwarf_names.c
          dwarf_outline.c elf_file.c line_table.c machine_${CMAKE_SYSTEM_PROCESSOR}.c plt.c
          range_index.c symbol_table.c symbolizer.c symbolizer_binary.c symbolizer_kernel.c
          symbolizer_perf_map.c
  USES sonde_base sonde_unwind PkgConfig::ELFUTILS PkgConfig::DEFLATE PkgConfig::ZSTD
       ${IBERTY_LIBRARY})
