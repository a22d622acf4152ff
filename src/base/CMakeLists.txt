set(web ${PROJECT_SOURCE_DIR}/web)
set(embed ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
set(table ${CMAKE_CURRENT_BINARY_DIR}/asset_table.c)
file(GLOB_RECURSE assets CONFIGURE_DEPENDS ${web}/*.html ${web}/*.js ${web}/*.css ${web}/*.svg)
add_custom_command(OUTPUT ${table}
  COMMAND ${CMAKE_COMMAND} -DROOT=${web} "-DFILES=${assets}" -DOUTPUT=${table} -P ${embed}
  DEPENDS ${assets} ${embed}
  VERBATIM)

sonde_layer(base
  USES sonde_assets PkgConfig::GLIB PkgConfig::XXHASH Threads::Threads m)

# Apart from the layer, so that a change to the page builds nothing else again.
add_library(sonde_assets STATIC ${table})
