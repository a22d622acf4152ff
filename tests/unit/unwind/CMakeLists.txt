set(machine ${CMAKE_SYSTEM_PROCESSOR})

sonde_unit_test(unwind_rows SOURCES rows.c synthetic.c USES sonde_unwind)
sonde_unit_test(unwind_expressions SOURCES expressions.c USES sonde_unwind)
sonde_unit_test(unwind_walks SOURCES walks_${machine}.c synthetic.c USES sonde_unwind)
sonde_unit_test(unwind_corruption SOURCES corruption.c self.c USES sonde_unwind)
sonde_unit_test(unwind_oracle SOURCES oracle.c USES sonde_unwind PkgConfig::ELFUTILS)
sonde_unit_test(unwind_live SOURCES live.c self.c frames_${machine}.c
                USES sonde_unwind Threads::Threads)

# These run inside the dynamic linker and between any two instructions, where a sanitizer's runtime
# cannot, so they are always built without one.
add_executable(test_unwind_stepping stepping_${machine}.c self.c frames_${machine}.c)
target_link_libraries(test_unwind_stepping PRIVATE sonde_unwind_plain PkgConfig::CMOCKA)
# Lazy binding would count towards the stack that a walk uses.
target_link_options(test_unwind_stepping PRIVATE -Wl,-z,now)
add_test(NAME unwind_stepping COMMAND test_unwind_stepping)

add_library(unwind_plugin MODULE plugin.c)
target_link_options(unwind_plugin PRIVATE -Wl,-z,lazy)
find_program(LLD ld.lld)
if(LLD) # whose PLT has no FDE
  target_link_options(unwind_plugin PRIVATE -fuse-ld=lld)
endif()
add_dependencies(test_unwind_stepping unwind_plugin)
target_compile_definitions(test_unwind_stepping PRIVATE PLUGIN="$<TARGET_FILE:unwind_plugin>")

# The search reads prologues and calls, so it is tried on the code of each compiler that is here.
set(flags_O0 -O0)
set(flags_O2 -O2)
set(flags_fp -O2 -fno-omit-frame-pointer -fno-plt)
set(flags_hardened -O2 -fno-omit-frame-pointer -fstack-clash-protection -fstack-protector-strong
                   -fcf-protection)
find_program(SCENES_gcc gcc)
find_program(SCENES_clang clang)
foreach(compiler gcc clang)
  foreach(way O0 O2 fp hardened)
    if(SCENES_${compiler})
      set(build ${CMAKE_CURRENT_BINARY_DIR}/scenes_${compiler}_${way}.so)
      add_custom_command(OUTPUT ${build} DEPENDS scenes.c scenes.h
        COMMAND ${SCENES_${compiler}} ${flags_${way}} -shared -fPIC -pthread -o ${build}
                ${CMAKE_CURRENT_SOURCE_DIR}/scenes.c)
      list(APPEND scene_builds ${build})
    endif()
  endforeach()
endforeach()
add_executable(test_unwind_search search.c self.c ${scene_builds})
set_target_properties(test_unwind_search PROPERTIES SONDE_IS_TEST ON)
target_link_libraries(test_unwind_search PRIVATE sonde_unwind PkgConfig::CMOCKA)
sonde_sanitize(test_unwind_search)
# ThreadSanitizer starts threads through an indirect call of its own, which changes the scenes, and
# the search shares nothing between threads.
if(NOT SONDE_SANITIZE MATCHES thread)
  add_test(NAME unwind_search COMMAND test_unwind_search ${scene_builds})
endif()

# self.c looks for each module's ELF header at its bias.
foreach(program corruption live search stepping)
  target_link_options(test_unwind_${program} PRIVATE -pie)
endforeach()
