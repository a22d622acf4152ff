/* Frees the start of a private copy of a trace, while its offsets keep their meaning. A note in the
 * place of the first chunk tells readers where the hole ends. Such a file is not a trace. */
#pragma once

#include <stdint.h>

/* `end` is where a segment begins. On a file system without holes, nothing is freed. */
void trace_hole_punch(int fd, uint64_t end);

/* 0 if there is none. */
uint64_t trace_hole_end(int fd);
