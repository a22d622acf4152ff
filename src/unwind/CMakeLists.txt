set(sources expression.c fde.c frame.c lookup.c row.c stack.c table.c walk.c
            machine_${CMAKE_SYSTEM_PROCESSOR}.c scan_${CMAKE_SYSTEM_PROCESSOR}.c)

sonde_layer(unwind)

# For the agent, which is loaded into programs that have no sanitizer runtime.
add_library(sonde_unwind_plain STATIC ${sources})

foreach(library sonde_unwind sonde_unwind_plain)
  target_compile_options(${library} PRIVATE -ffreestanding -fno-stack-protector)
endforeach()
