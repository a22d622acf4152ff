/* A session with one process that writes to memory, and a way to read back what it wrote. */
#pragma once

#include "record/session.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum {
    FIXTURE_PID = 1 << 23, /* above any real one */
    FIXTURE_CPUS = 2,
    FIXTURE_PERIOD_NS = 1000000
};

typedef struct {
    int fd;
    Session session;
    Thread *thread;
    VEC(TraceRecord) records; /* their text is not valid */
} Fixture;

Fixture *fixture_new(CpuSource source);
void fixture_free(Fixture *fixture);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Fixture, fixture_free)

/* Fills `records`, and fails the test if the trace is not valid. */
void fixture_read_back(Fixture *fixture);
