add_custom_command(
  OUTPUT pprof.pb-c.c pprof.pb-c.h
  COMMAND ${PROTOC_C} --proto_path=${CMAKE_CURRENT_SOURCE_DIR} --c_out=. pprof.proto
  DEPENDS pprof.proto)

sonde_layer(formats
  GENERATED ${CMAKE_CURRENT_BINARY_DIR}/pprof.pb-c.c
  USES sonde_model PkgConfig::PROTOBUF_C PkgConfig::DEFLATE PkgConfig::ZLIB)
target_include_directories(sonde_formats SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
