# Lua's own functions come from the program that loads it. Never sanitized, and never unloaded,
# because the agent calls into it.
pkg_check_modules(LUA REQUIRED lua5.4)
sonde_find_sources(sources)
add_library(sonde-lua SHARED ${sources})
set_target_properties(sonde-lua PROPERTIES
  PREFIX "" OUTPUT_NAME sonde LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lua
  BUILD_RPATH_USE_ORIGIN ON INSTALL_RPATH "$ORIGIN/../..")
target_include_directories(sonde-lua SYSTEM PRIVATE ${LUA_INCLUDE_DIRS})
target_compile_options(sonde-lua PRIVATE -O2 -fno-strict-aliasing)
target_link_libraries(sonde-lua PRIVATE sonde-api)
target_link_options(sonde-lua PRIVATE LINKER:-z,now LINKER:-z,nodelete)
add_dependencies(sonde sonde-lua)
