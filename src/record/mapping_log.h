/* Enters code that the kernel says a process has mapped. */
#pragma once

#include "record/tasks.h"

/* The caller gives the file's path, place and identity. The rest is filled in here. */
void mapping_log_add(Journal *journal, Process *process, MappedFile file, uint64_t file_offset,
                     int64_t time_ns);
