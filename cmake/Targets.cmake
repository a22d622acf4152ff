# Applies SONDE_SANITIZE. The agent is left out: it is loaded into programs that have no
# sanitizer runtime.
function(sonde_sanitize target)
  if(SONDE_SANITIZE)
    target_compile_options(${target} PRIVATE -fsanitize=${SONDE_SANITIZE}
                           -fno-sanitize-recover=all -fno-omit-frame-pointer)
    target_link_options(${target} PRIVATE -fsanitize=${SONDE_SANITIZE})
    # Clang objects to adding 0 to NULL, as is done for any empty array. The depth of the stack is
    # no news to a fuzzer.
    if(CMAKE_C_COMPILER_ID STREQUAL "Clang")
      target_compile_options(${target} PRIVATE -fno-sanitize=pointer-overflow
                             -fno-sanitize-coverage=stack-depth)
    endif()
    # This halves the time to build. The unwinder's tests need the frames that -O2 makes.
    if(NOT CMAKE_CURRENT_SOURCE_DIR MATCHES "/unwind$")
      target_compile_options(${target} PRIVATE -O1 -g1)
    endif()
  endif()
endfunction()

# Lets the compiler inline across the target's files, for code that runs once for every allocation.
# The objects also hold plain code, which unit tests link much faster.
function(sonde_inline_across_files target)
  if(SONDE_LTO AND CMAKE_C_COMPILER_ID STREQUAL "GNU" AND NOT SONDE_SANITIZE
     AND NOT CMAKE_BUILD_TYPE STREQUAL "Debug")
    target_compile_options(${target} PRIVATE -flto=auto -ffat-lto-objects)
    target_link_options(${target} PUBLIC $<IF:$<BOOL:$<TARGET_PROPERTY:SONDE_IS_TEST>>,-fno-lto,-flto=auto>)
  endif()
endfunction()

# Sets VARIABLE to the C files of this folder, but for those of other processors.
function(sonde_find_sources variable)
  file(GLOB sources CONFIGURE_DEPENDS *.c)
  list(FILTER sources EXCLUDE REGEX "_(x86_64|aarch64)\\.c$")
  file(GLOB for_this_processor CONFIGURE_DEPENDS *_${CMAKE_SYSTEM_PROCESSOR}.c)
  set(${variable} ${sources} ${for_this_processor} PARENT_SCOPE)
endfunction()

# sonde_layer(NAME [GENERATED ...] [USES ...]) makes the static library sonde_NAME of this folder.
function(sonde_layer name)
  cmake_parse_arguments(ARG "" "" "GENERATED;USES" ${ARGN})
  sonde_find_sources(sources)
  add_library(sonde_${name} STATIC ${sources} ${ARG_GENERATED})
  target_link_libraries(sonde_${name} PUBLIC ${ARG_USES})
  sonde_sanitize(sonde_${name})
endfunction()

# sonde_unit_test(NAME SOURCES ... USES ...) makes a cmocka program that ctest runs.
function(sonde_unit_test name)
  cmake_parse_arguments(ARG "" "" "SOURCES;USES" ${ARGN})
  add_executable(test_${name} ${ARG_SOURCES})
  target_link_libraries(test_${name} PRIVATE ${ARG_USES} PkgConfig::CMOCKA)
  set_target_properties(test_${name} PROPERTIES SONDE_IS_TEST ON)
  sonde_sanitize(test_${name})
  add_test(NAME ${name} COMMAND test_${name})
endfunction()
