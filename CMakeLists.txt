cmake_minimum_required(VERSION 3.25)
project(sonde VERSION 0.1.0 LANGUAGES C)

set(CMAKE_C_STANDARD 17)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
# Assertions stay on: a wrong number is worse than a stopped report.
set(CMAKE_C_FLAGS_RELWITHDEBINFO "-O2 -g")

option(SONDE_WERROR "Treat warnings as errors" OFF)
option(BUILD_TESTING "Build the unit tests" ON)
option(SONDE_LTO "Inline across files in the hot paths; OFF links faster" ON)
set(SONDE_SANITIZE "" CACHE STRING "Value for -fsanitize=, such as address")

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wvla -Wformat=2
                    $<$<BOOL:${SONDE_WERROR}>:-Werror>)
include_directories(include src)

include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)

# The layers, lowest first. Each may include only those before it.
foreach(layer unwind channel api agent base trace symbols record model formats report live server cli)
  if(EXISTS ${PROJECT_SOURCE_DIR}/src/${layer}/CMakeLists.txt)
    add_subdirectory(src/${layer})
  endif()
endforeach()
add_subdirectory(bindings/lua)
include(cmake/Install.cmake)

if(BUILD_TESTING)
  enable_testing()
  file(GLOB suites CONFIGURE_DEPENDS tests/unit/*/CMakeLists.txt)
  foreach(suite ${suites})
    cmake_path(GET suite PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
  add_subdirectory(tests/fuzz)
endif()
