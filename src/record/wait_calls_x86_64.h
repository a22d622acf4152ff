/* What is particular to this processor's system calls. */
#pragma once

#include <stdint.h>

/* The DWARF numbers of the registers that hold the arguments. */
static const uint8_t WAIT_ARGUMENT_REGISTERS[] = {5, 4, 1, 10, 8, 9};

/* The blocking calls that others lack, for the table in wait_cause.c. */

#define WAIT_CALLS_OF_PROCESSOR(X) \
    X(poll, ON_POLL_SET)           \
    X(select, ON_SELECT_SET)       \
    X(epoll_wait, ON_DESCRIPTOR)   \
    X(pause, ON_TIME)              \
    X(vfork, ON_CHILD) X(open, ON_PATH) X(stat, ON_PATH) X(unlink, ON_PATH) X(rename, ON_PATH)
