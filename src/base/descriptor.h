/* Messages on a Unix socket that may carry one descriptor. */
#pragma once

#include <stddef.h>
#include <sys/types.h>

/* Never waits, and raises no signal. `fd` stays the caller's, and may be -1. Returns as send(). */
ssize_t descriptor_send(int socket, const void *bytes, size_t size, int fd);

/* Sets *fd, which closes on exec, only if one came. Returns as recv(). */
ssize_t descriptor_receive(int socket, void *bytes, size_t size, int *fd);
