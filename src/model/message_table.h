/* What the program and Sonde had to say, as one log. */
#pragma once

#include "model/selection.h"

/* A set of sources is a sum of these. */
typedef enum {
    SOURCE_PROGRAM = 1 << 0,
    SOURCE_SONDE = 1 << 1, /* its warnings and losses, and the marks of `sonde ctl` */
} MessageSource;

typedef struct {
    int64_t time_ns;
    const char *text;
    uint32_t thread; /* an index into the recording's threads, if it is the program's */
    StackId stack;   /* may be none */
    MessageLevel level;
    MessageSource source;
} Message;

/* The text of Sonde's lives as long as this, and the program's as long as the recording. */
typedef struct {
    VEC(Message) list; /* in order of time */
    Arena texts;
} Messages;

/* Takes in a message or a loss, and makes the table if the recording has none yet. */
bool message_table_add(Recording *recording, const TraceRecord *record, GError **error);

void message_table_free(MessageTable *table);

/* All of the program's, in order of time, or NULL. Valid until the recording grows. */
const Messages *message_table_told(Recording *recording);

/* Those from these sources. Sonde's belong to no thread, so any filter but the range drops them. */
Messages messages_select(const Selection *selection, unsigned sources);

void messages_clear(Messages *messages);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Messages, messages_clear)

const char *message_level_name(MessageLevel level);
const char *message_source_name(MessageSource source);

/* Each fails with a usage error. */
bool message_level_parse(const char *name, MessageLevel *level, GError **error);
bool message_source_parse(const char *name, MessageSource *source, GError **error);
