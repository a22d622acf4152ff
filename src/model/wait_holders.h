/* Finds the thread that a wait was for, and what that thread was doing meanwhile. */
#pragma once

#include "model/recording.h"

typedef enum {
    ACTIVITY_UNKNOWN,
    ACTIVITY_CPU,
    ACTIVITY_WAIT,
} Activity;

typedef struct {
    uint32_t thread; /* an index into the recording's threads */
    Activity activity;
    WaitCause cause; /* of ACTIVITY_WAIT */
    StackId stack;   /* without the scheduler; none for ACTIVITY_UNKNOWN */
} Holding;

/* It must not outlive the recording, nor be used once that has grown. */
typedef struct {
    Recording *recording;
    VEC(uint32_t) threads; /* in order of process, id and end */
} WaitHolders;

WaitHolders wait_holders_new(Recording *recording);
void wait_holders_clear(WaitHolders *holders);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WaitHolders, wait_holders_clear)

/* The holder was in its wait that covers the time at which it was seen, or else where its nearest
 * CPU sample has it; its activity is unknown if neither can be trusted. False if the scene names no
 * thread of the recording. */
bool wait_holders_find(const WaitHolders *holders, const WaitScene *scene, Holding *holding);

/* "cpu", the name of a cause, or "unknown". */
const char *wait_holders_activity_name(const Holding *holding);
