/* Finds out, by trying, what this user can record on this machine. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    const char *key;   /* stable, for scripts: "cpu_user" */
    const char *title; /* "CPU samples in user code" */
    bool available;
    char *detail; /* how it is recorded, or why it is not and what happens instead */
    char *remedy; /* the exact change that would allow it; NULL if none is needed or possible */
} DoctorFinding;

/* An array of DoctorFinding pointers that owns them. */
GPtrArray *doctor_examine(void);
