sonde_layer(server
  USES sonde_base ${CMAKE_DL_LIBS})

# libcurl is loaded at run time, under the name that linking it would have recorded.
file(REAL_PATH ${pkgcfg_lib_CURL_curl} library)
string(REGEX MATCH "libcurl[^/]*\\.so\\.[0-9]+" soname ${library})
target_compile_definitions(sonde_server PRIVATE LIBCURL_SONAME="${soname}")
target_include_directories(sonde_server SYSTEM PRIVATE ${CURL_INCLUDE_DIRS})
