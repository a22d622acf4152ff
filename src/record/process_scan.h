/* Reads from /proc what we were not there to see: a process's threads, and its code. */
#pragma once

#include "record/session.h"

/* Begins the threads that are new. */
void process_scan_threads(Session *session, Process *process);

/* False, with errno, if they cannot be read. */
bool process_scan_mappings(Session *session, Process *process);

/* The same, unless they were read a moment ago. */
void process_scan_mappings_if_old(Session *session, Process *process);
