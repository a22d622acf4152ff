/* What the reader of a report must know before trusting it. All zeroes is an empty list. */
#pragma once

#include "model/selection.h"

/* How the note on missing first segments begins. */
#define NOTE_LATE_START "the trace lacks its first"

typedef VEC(char *) Notes;

/* Adds a sentence, unless it is there already. */
void notes_add(Notes *notes, const char *format, ...) G_GNUC_PRINTF(2, 3);

void notes_add_all(Notes *notes, const Notes *others);

/* Adds the gaps, losses and warnings that bear on `subject`, or for SUBJECT_ALL on any. */
void notes_add_recording(Notes *notes, const Selection *selection, Subject subject);

/* Its name in JSON and in metrics. */
const char *notes_loss_key(LossKind kind);

/* A sentence on so many lost events, for g_free. */
char *notes_loss_text(LossKind kind, int64_t count);

void notes_clear(Notes *notes);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Notes, notes_clear)
