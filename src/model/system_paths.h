/* Tells the system's code from the program's by its path alone, so that a trace gives the same
 * answer on any machine. */
#pragma once

#include <stdbool.h>

/* A shared object in a system folder, the loader, the vDSO, the kernel or Sonde's agent. An
 * executable is never one, wherever it is installed. */
bool system_paths_has_image(const char *path);

/* A system header, or a header or library source that comes with a compiler. */
bool system_paths_has_source(const char *path);
