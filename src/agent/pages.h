/* The agent's own memory, straight from the kernel. Signal-safe. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Zeroed private memory, or NULL. If `wiped_by_fork`, a child finds it zeroed again. */
void *pages_map(size_t size_bytes, bool wiped_by_fork);
void pages_unmap(void *memory, size_t size_bytes);
