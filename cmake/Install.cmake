# What is installed, and where. Every file finds the others by a relative path, so one build serves
# any prefix and a prefix can be moved. The agent's and the Lua module's places are also known to
# record/agent_library.c and record/lua_launch.c.
include(CMakePackageConfigHelpers)
set(generated ${PROJECT_BINARY_DIR}/packaging)

install(TARGETS sonde DESTINATION bin)
install(TARGETS sonde-agent DESTINATION lib/sonde)
install(TARGETS sonde-api EXPORT sonde DESTINATION lib INCLUDES DESTINATION include)
install(TARGETS sonde-lua EXPORT sonde DESTINATION lib/lua/5.4 INCLUDES DESTINATION include)
install(DIRECTORY include/ DESTINATION include)
install(FILES bindings/d/sonde.d DESTINATION include/d)

set_target_properties(sonde-api PROPERTIES EXPORT_NAME sonde)
set_target_properties(sonde-lua PROPERTIES EXPORT_NAME lua)
install(EXPORT sonde NAMESPACE sonde:: FILE sonde-config.cmake DESTINATION lib/cmake/sonde)
write_basic_package_version_file(${generated}/sonde-config-version.cmake
                                 COMPATIBILITY SameMajorVersion)
install(FILES ${generated}/sonde-config-version.cmake DESTINATION lib/cmake/sonde)

foreach(name sonde sonde-lua)
  configure_file(packaging/${name}.pc.in ${generated}/${name}.pc @ONLY)
  install(FILES ${generated}/${name}.pc DESTINATION lib/pkgconfig)
endforeach()

install(FILES packaging/completion.bash DESTINATION share/bash-completion/completions RENAME sonde)
install(FILES packaging/completion.zsh DESTINATION share/zsh/site-functions RENAME _sonde)
install(FILES README.md DESTINATION share/doc/sonde)
install(DIRECTORY docs examples DESTINATION share/doc/sonde)

# The program writes section 1 when it is linked. Each function's name leads to sonde(3).
install(DIRECTORY ${PROJECT_BINARY_DIR}/man1 DESTINATION share/man)
configure_file(packaging/sonde.3.in ${generated}/sonde.3 @ONLY)
install(FILES ${generated}/sonde.3 DESTINATION share/man/man3)
file(CONFIGURE OUTPUT ${generated}/alias.3 CONTENT ".so man3/sonde.3\n")
file(READ src/api/libsonde.map exports)
string(REGEX MATCHALL "sonde_[a-z_]+" functions "${exports}")
foreach(function ${functions} sonde_lua_register)
  install(FILES ${generated}/alias.3 DESTINATION share/man/man3 RENAME ${function}.3)
endforeach()
