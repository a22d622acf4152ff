/* Chooses among a profile's samples, frames and labels, as pprof's options of the same names do. */
#pragma once

#include "model/profile.h"

/* Each is NULL or empty if it is not in use. */
typedef struct {
    const char *focus;
    const char *ignore;
    const char *hide;
    const char *show;
    const char *show_from;
    const char *prune_from;
    const char *tag_focus;
    const char *tag_ignore;
    const char *tag_show;
    const char *tag_hide;
    const char *tag_root;
    const char *tag_leaf;
} StackFilter;
