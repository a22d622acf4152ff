sonde_layer(server
  USES sonde_formats sonde_live sonde_report ${CMAKE_DL_LIBS})

# These are loaded at run time, under the names that linking them would have recorded.
function(sonde_load_later macro file)
  file(REAL_PATH ${file} library)
  string(REGEX MATCH "lib[^/]*\\.so\\.[0-9]+" soname ${library})
  target_compile_definitions(sonde_server PRIVATE ${macro}="${soname}")
endfunction()
sonde_load_later(LIBCURL_SONAME ${pkgcfg_lib_CURL_curl})
sonde_load_later(LIBMICROHTTPD_SONAME ${pkgcfg_lib_MICROHTTPD_microhttpd})
target_include_directories(sonde_server SYSTEM PRIVATE ${CURL_INCLUDE_DIRS} ${MICROHTTPD_INCLUDE_DIRS})
