/* The trace as the rest of the recorder writes to it: frames by module, warnings and losses. */
#pragma once

#include "record/epilogue.h"
#include "record/modules.h"
#include "record/timebase.h"
#include "trace/tables.h"

typedef struct {
    Timebase time;
    ModuleSet *modules;
    TraceWriter *writer;
    TraceTables tables;
    uint32_t segment;
    Epilogues epilogues;
    Interner warnings; /* each is its Subject in a byte, then its text */
    Interner place_texts;
    size_t place_text_bytes;
    Interner places; /* for the whole recording, since their numbers serve as addresses */
    uint64_t lost[LOSS_KIND_COUNT]; /* and not yet written */
    int64_t owed_since_ns;          /* see journal_owe() */

    /* While a checkpoint is written: the previous segment's tables, and its stacks' new ids. */
    TraceTables previous;
    VEC(StackId) carried;
} Journal;

/* Takes over the writer, and starts the clock and the first segment. */
void journal_open(Journal *journal, TraceWriter *writer);
void journal_clear(Journal *journal);

#define journal_write(journal, kind, ...) \
    trace_write((journal)->writer, &(TraceRecord){kind, __VA_ARGS__})

FrameId journal_frame(Journal *journal, Module *module, uint64_t address);

/* A place in a source that a program has named itself. */
typedef struct {
    const char *function;
    const char *file;
    uint32_t line;
    uint32_t function_line;
} SourcePlace;

/* Unlike a FrameId, it holds in every segment. It counts from 1. */
typedef struct {
    uint32_t number;
} PlaceId;

/* `kind` is MODULE_SCRIPT or MODULE_ZONES. The text is copied. After a million places, all new ones
 * share one name, with a warning. */
PlaceId journal_place(Journal *journal, ModuleKind kind, SourcePlace place);
SourcePlace journal_get_place(const Journal *journal, PlaceId id);

/* Its frame in the present segment, named already. */
FrameId journal_place_frame(Journal *journal, PlaceId id);

/* The stack that consists of one of the LABEL_ frames. */
StackId journal_label(Journal *journal, const char *label);

/* Puts one on top of `callers`. */
StackId journal_add_label(Journal *journal, StackId callers, const char *label);

/* Says something once, however often it is called. */
void journal_warn(Journal *journal, Subject subject, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Keeps the next watermark from passing a time about which a record is still to come. After some
 * seconds it is no longer waited for. */
void journal_owe(Journal *journal, int64_t since_ns);

/* Writes the counts of `lost`, and a chunk of all that has collected. */
bool journal_flush(Journal *journal, GError **error);

/* Between these two, every StackId that is kept must be replaced by its journal_carry(). */
void journal_begin_checkpoint(Journal *journal);
StackId journal_carry(Journal *journal, StackId previous);
FrameId journal_carry_frame(Journal *journal, FrameId previous);
StringId journal_carry_string(Journal *journal, StringId previous);
void journal_end_checkpoint(Journal *journal);
