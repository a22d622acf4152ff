sonde_find_sources(sources)
add_library(sonde-agent SHARED ${sources})
target_link_libraries(sonde-agent PRIVATE sonde_channel sonde_unwind_plain)
set_target_properties(sonde-agent PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# The fast paths need inlining and tail calls in every build type. -fno-builtin keeps the compiler
# from turning our malloc and memset into a call of our calloc. A function split into hot and cold
# parts would have its personality routine on only one.
target_compile_options(sonde-agent PRIVATE -O2 -fasynchronous-unwind-tables
  -fno-builtin-malloc -fno-builtin-calloc -fno-builtin-realloc -fno-builtin-free)
if(CMAKE_C_COMPILER_ID STREQUAL "GNU")
  target_compile_options(sonde-agent PRIVATE -fno-reorder-blocks-and-partition)
endif()

# Lazy binding would save every vector register on stacks that may be tiny.
target_link_options(sonde-agent PRIVATE LINKER:-z,now LINKER:-z,nodelete LINKER:-z,defs)
sonde_inline_across_files(sonde-agent)
