#include "report/allocation_log.h"

#include "model/blocks.h"
#include "model/weight.h"
#include "report/print.h"
#include "report/site.h"

#include <inttypes.h>

/* What is left of one heap's blocks. */
typedef struct {
    const Heap *heap;
    const Block *next;
    const Block *end;
} Strand;

typedef struct {
    const AllocationLog *log;
    const Recording *recording;
    FILE *out;
    size_t count; /* of the entries written */
    SymbolPath path;
    char **quoted; /* by symbol: its function as a JSON string, once that was needed */
    GString *entry;
} Writer;

typedef void (*WriteEntry)(Writer *writer, const Heap *heap, const Block *block);

static int compare_strands(const void *left, const void *right, void *unused G_GNUC_UNUSED)
{
    const Strand *a = left, *b = right;
    int order = COMPARE(a->next->alloc_ns, b->next->alloc_ns);
    return order ? order : COMPARE(a->heap->number, b->heap->number);
}

static bool is_wanted(const AllocationLog *log, const Block *block)
{
    StackId stack = recording_origin(log->selection->recording, block->allocated_by).stack;
    return selection_has_block(log->selection, block) &&
           (!log->has_stack || log->has_stack[stack.index]);
}

static void write_entries(Writer *writer, WriteEntry write_entry)
{
    const AllocationLog *log = writer->log;
    g_autoptr(GSequence) strands = g_sequence_new(g_free);
    vec_each (heap, log->selection->heaps) {
        BlockRange range = blocks_range(log->selection, *heap);
        if (range.first == range.end)
            continue;
        Strand strand = {*heap, (*heap)->blocks.items + range.first,
                         (*heap)->blocks.items + range.end};
        g_sequence_insert_sorted(strands, g_memdup2(&strand, sizeof strand), compare_strands, NULL);
    }

    while (!g_sequence_is_empty(strands) && writer->count < log->limit && !ferror(writer->out)) {
        GSequenceIter *first = g_sequence_get_begin_iter(strands);
        Strand *strand = g_sequence_get(first);
        if (is_wanted(log, strand->next)) {
            write_entry(writer, strand->heap, strand->next);
            writer->count++;
        }
        if (++strand->next == strand->end)
            g_sequence_remove(first);
        else
            g_sequence_sort_changed(first, compare_strands, NULL);
    }
}

static uint32_t tid_of(const Writer *writer, OriginId origin)
{
    return writer->recording->threads.items[recording_origin(writer->recording, origin).thread].tid;
}

static void expand(Writer *writer, OriginId origin)
{
    stack_table_expand(&writer->recording->stacks,
                       recording_origin(writer->recording, origin).stack, &writer->path);
}

static void append_origin(Writer *writer, const char *event, OriginId origin)
{
    g_string_append_printf(writer->entry, ", \"%s_tid\": %u, \"%s_stack\": [", event,
                           tid_of(writer, origin), event);
    expand(writer, origin);
    for (size_t i = writer->path.count; i-- > 0;) {
        const FrameSymbol *symbol = writer->path.items[i];
        char **quoted = &writer->quoted[symbol - writer->recording->stacks.symbols.items];
        if (!*quoted) {
            json_auto_t *name = json_text(symbol->function);
            *quoted = json_dumps(name, JSON_ENCODE_ANY);
        }
        g_string_append(writer->entry, *quoted);
        if (i)
            g_string_append(writer->entry, ", ");
    }
    g_string_append_c(writer->entry, ']');
}

static void write_json_entry(Writer *writer, const Heap *heap, const Block *block)
{
    GString *entry = writer->entry;
    g_string_printf(entry,
                    "%s\n    {\"pid\": %u, \"size_bytes\": %" PRId64
                    ", \"weight\": %.9g, \"alloc_ns\": %" PRId64,
                    writer->count ? "," : "", writer->recording->processes.items[heap->process].pid,
                    block->size_bytes, 1 / weight_probability(writer->recording, block),
                    block->alloc_ns);
    append_origin(writer, "alloc", block->allocated_by);

    if (block->free_ns != TIME_NEVER) {
        g_string_append_printf(entry, ", \"free_ns\": %" PRId64 ", \"ended_by\": \"free\"",
                               block->free_ns);
        append_origin(writer, "free", block->freed_by);
    } else {
        if (heap->exec_ns != TIME_NEVER)
            g_string_append_printf(entry, ", \"free_ns\": %" PRId64 ", \"ended_by\": \"exec\"",
                                   recording_heap_end(writer->recording, heap));
        else
            g_string_append(entry, ", \"free_ns\": null, \"ended_by\": null");
        g_string_append(entry, ", \"free_tid\": null, \"free_stack\": null");
    }
    g_string_append_c(entry, '}');
    fwrite(entry->str, 1, entry->len, writer->out);
}

void allocation_log_write_json(const AllocationLog *log, FILE *out)
{
    const Recording *recording = log->selection->recording;
    g_autoptr(GString) entry = g_string_new(NULL);
    g_auto(Arena) scratch = {0};
    char **quoted = arena_new(&scratch, char *, recording->stacks.symbols.count);
    Writer writer = {log, recording, out, .quoted = quoted, .entry = entry};
    write_entries(&writer, write_json_entry);

    for (size_t i = 0; i < recording->stacks.symbols.count; i++)
        free(quoted[i]);
    vec_clear(&writer.path);
}

static void write_text_entry(Writer *writer, const Heap *heap, const Block *block)
{
    FILE *out = writer->out;
    fprintf(out, "\n  %s bytes at %.6fs by thread %u of process %u",
            units_count(block->size_bytes).text, (double)block->alloc_ns / NS_PER_SECOND,
            tid_of(writer, block->allocated_by),
            writer->recording->processes.items[heap->process].pid);
    double weight = 1 / weight_probability(writer->recording, block);
    if (weight >= 1.05)
        fprintf(out, ", standing for %.1f such blocks", weight);
    fputc('\n', out);
    expand(writer, block->allocated_by);
    site_print_path(out, &writer->path, 0, SIZE_MAX);

    if (block->free_ns != TIME_NEVER) {
        fprintf(out, "    freed %s later by thread %u\n",
                units_time(block->free_ns - block->alloc_ns).text, tid_of(writer, block->freed_by));
        expand(writer, block->freed_by);
        site_print_path(out, &writer->path, 0, SIZE_MAX);
    } else if (heap->exec_ns != TIME_NEVER) {
        fprintf(out, "    ended by an exec %s later\n",
                units_time(recording_heap_end(writer->recording, heap) - block->alloc_ns).text);
    } else {
        fputs("    never freed\n", out);
    }
}

void allocation_log_write_text(const AllocationLog *log, FILE *out)
{
    Writer writer = {log, log->selection->recording, .out = out};
    write_entries(&writer, write_text_entry);
    vec_clear(&writer.path);
}
