#include "record/namer.h"

#include "record/name_cache.h"
#include "record/worker.h"

#include <sys/stat.h>

typedef struct {
    Module *module;
    uint64_t address;
    Symbol symbol; /* the answer */
} Lookup;

typedef VEC(Lookup) Lookups;

/* Owned by one thread at a time. */
typedef struct {
    Lookups lookups;
    int64_t horizon_ns; /* it completes the frames seen before this */
    Arena answers;
    VEC(const char *) notes;
} Job;

/* A worker, with what it has to do. */
typedef struct {
    Worker *worker;
    Job *job; /* NULL while the worker is idle */
    Lookups waiting;
    int64_t named_until_ns;
} Desk;

/* The kernel takes longer to list its names than most programs' take to read. */
enum {
    DESK_USER,
    DESK_KERNEL,
    DESK_COUNT
};

struct Namer {
    Journal *journal;
    Desk desks[DESK_COUNT];
    uint32_t frames_collected;
    Lookups collected;
    NameCache cache;
    uint32_t aged_in;    /* the segment */
    Lookups unnamed_jit; /* a runtime may write its map as late as its exit */
};

/* On a worker's thread. */

typedef struct {
    Job *job;
    Lookup *lookups;
} Batch;

static const char *keep_text(Job *job, const char *text)
{
    size_t size = strlen(text) + 1;
    return memcpy(arena_alloc(&job->answers, size), text, size);
}

static void keep_answer(void *context, size_t index, const Symbol *symbol)
{
    Batch *batch = context;
    SymbolLine *lines = arena_new(&batch->job->answers, SymbolLine, symbol->line_count);
    for (size_t i = 0; i < symbol->line_count; i++) {
        lines[i] = symbol->lines[i];
        lines[i].function = keep_text(batch->job, lines[i].function);
        lines[i].system_name = keep_text(batch->job, lines[i].system_name);
        lines[i].file = keep_text(batch->job, lines[i].file);
    }
    batch->lookups[index].symbol = (Symbol){symbol->function_start, lines, symbol->line_count};
}

static bool has_fresh_perf_map(const Module *module)
{
    struct stat status;
    return module->perf_map_path && stat(module->perf_map_path, &status) == 0 &&
           status.st_mtime >= module->perf_map_since_unix_s &&
           status.st_mtime <= module->perf_map_until_unix_s;
}

static Symbolizer *symbolizer_of(Module *module)
{
    if (module->symbolizer)
        return module->symbolizer;
    if (module->binary)
        module->symbolizer = symbolizer_new_for_binary(module->binary);
    else if (module->kind == MODULE_KERNEL)
        module->symbolizer = symbolizer_new_for_kernel();
    else if (has_fresh_perf_map(module))
        module->symbolizer = symbolizer_new_for_perf_map(module->perf_map_path);
    return module->symbolizer;
}

static void run_batch(Batch batch, size_t count)
{
    Symbolizer *symbolizer = symbolizer_of(batch.lookups->module);
    if (!symbolizer)
        return;
    g_autofree uint64_t *addresses = g_new(uint64_t, count);
    for (size_t i = 0; i < count; i++)
        addresses[i] = batch.lookups[i].address;
    symbolizer_resolve(symbolizer, addresses, count, keep_answer, &batch);

    const char *note = symbolizer_note(symbolizer);
    if (note)
        vec_push(&batch.job->notes, keep_text(batch.job, note));
}

static int by_place(const void *a, const void *b)
{
    const Lookup *x = a, *y = b;
    int order = COMPARE(x->module->key.number, y->module->key.number);
    return order ? order : COMPARE(x->address, y->address);
}

static void run_job(void *data)
{
    Job *job = data;
    vec_sort(&job->lookups, by_place);
    Lookup *lookups = job->lookups.items;
    for (size_t first = 0, end = 0; first < job->lookups.count; first = end) {
        while (end < job->lookups.count && lookups[end].module == lookups[first].module)
            end++;
        run_batch((Batch){job, &lookups[first]}, end - first);
    }
}

/* On the main thread. */

static void job_free(Job *job)
{
    vec_clear(&job->lookups);
    vec_clear(&job->notes);
    arena_clear(&job->answers);
    g_free(job);
}

#define each_desk(desk, namer)                                                                     \
    for (__typeof__(&(namer)->desks[0]) desk = (namer)->desks; desk < (namer)->desks + DESK_COUNT; \
         desk++)

Namer *namer_new(Journal *journal)
{
    Namer *namer = g_new0(Namer, 1);
    namer->journal = journal;
    each_desk (desk, namer)
        desk->worker = worker_new(run_job);
    return namer;
}

void namer_free(Namer *namer)
{
    each_desk (desk, namer) {
        worker_free(desk->worker);
        g_clear_pointer(&desk->job, job_free);
        vec_clear(&desk->waiting);
    }
    vec_clear(&namer->collected);
    name_cache_clear(&namer->cache);
    vec_clear(&namer->unnamed_jit);
    g_free(namer);
}

static void write_chain(TraceTables *tables, FrameId frame, const Lookup *lookup)
{
    /* Strings are defined first, so that nothing comes between the records of one chain. */
    size_t count = lookup->symbol.line_count;
    TraceSymbol *chain = g_new(TraceSymbol, count);
    for (uint32_t depth = 0; depth < count; depth++) {
        const SymbolLine *line = &lookup->symbol.lines[depth];
        chain[depth] = (TraceSymbol){
            .frame = frame,
            .depth = depth,
            .function = trace_intern_string(tables, line->function),
            .system_name = trace_intern_string(tables, line->system_name),
            .file = trace_intern_string(tables, line->file),
            .line = line->line,
            .function_line = line->function_line,
            .function_start = lookup->symbol.function_start,
        };
    }
    for (size_t depth = 0; depth < count; depth++)
        trace_write(tables->writer, &(TraceRecord){TRACE_SYMBOL, .symbol = chain[depth]});
    g_free(chain);
}

static void write_symbol(Journal *journal, const Lookup *lookup)
{
    write_chain(&journal->tables, journal_frame(journal, lookup->module, lookup->address), lookup);
    vec_each (epilogue, &journal->epilogues) {
        FrameId frame = trace_tables_find_frame(&epilogue->tables,
                                                (TraceFrame){lookup->module->key, lookup->address});
        if (frame.index)
            write_chain(&epilogue->tables, frame, lookup);
    }
}

static void write_answers(Namer *namer, Desk *desk, int64_t patience_ns)
{
    if (!desk->job || !worker_take_back(desk->worker, patience_ns))
        return;
    Job *job = g_steal_pointer(&desk->job);
    vec_each (lookup, &job->lookups) {
        Module *module = lookup->module;
        module->pending_lookups--;
        module->named_ns = namer->journal->time.horizon_ns;
        if (lookup->symbol.line_count || module->kind != MODULE_MEMORY)
            name_cache_add(&namer->cache, module->key, lookup->address, &lookup->symbol);
        if (lookup->symbol.line_count)
            write_symbol(namer->journal, lookup);
        else if (module->kind == MODULE_MEMORY &&
                 module->declared_in == namer->journal->segment + 1)
            vec_push(&namer->unnamed_jit, (Lookup){.module = module, .address = lookup->address});
    }
    vec_each (note, &job->notes)
        journal_warn(namer->journal, SUBJECT_ALL, "%s", *note);
    desk->named_until_ns = job->horizon_ns;
    job_free(job);
}

static void collect(Namer *namer)
{
    const Journal *journal = namer->journal;
    while (namer->frames_collected < interner_count(&journal->tables.frames)) {
        TraceFrame frame =
            trace_tables_frame(&journal->tables, (FrameId){++namer->frames_collected});
        Module *module = modules_get(journal->modules, frame.module);
        if (module->kind != MODULE_LABEL && !module_kind_has_places(module->kind))
            vec_push(&namer->collected, (Lookup){.module = module, .address = frame.address});
    }
}

/* A JIT puts new code where old code was, so its map is asked for as long as it is open. */
static const Symbol *recall(Namer *namer, const Lookup *lookup)
{
    const Module *module = lookup->module;
    const Symbol *known = name_cache_find(&namer->cache, module->key, lookup->address);
    return module->perf_map_until_unix_s == INT64_MAX ? NULL : known;
}

static void distribute(Namer *namer)
{
    vec_each (lookup, &namer->collected) {
        const Symbol *known = recall(namer, lookup);
        if (!known) {
            Desk *desk =
                &namer->desks[lookup->module->kind == MODULE_KERNEL ? DESK_KERNEL : DESK_USER];
            lookup->module->pending_lookups++;
            vec_push(&desk->waiting, *lookup);
        } else if (known->line_count) {
            lookup->symbol = *known;
            write_symbol(namer->journal, lookup);
        }
    }
    vec_clear(&namer->collected);

    /* All that was carried into this segment has now been found again. */
    if (namer->aged_in != namer->journal->segment)
        name_cache_age(&namer->cache);
    namer->aged_in = namer->journal->segment;
}

static void submit(Desk *desk, int64_t horizon_ns)
{
    if (!desk->waiting.count) {
        desk->named_until_ns = horizon_ns;
        return;
    }
    Job *job = g_new(Job, 1);
    *job = (Job){.lookups = desk->waiting, .horizon_ns = horizon_ns};
    desk->waiting = (Lookups){0};
    desk->job = job;
    worker_give(desk->worker, job);
}

int64_t namer_poll(Namer *namer)
{
    int64_t named_until_ns = TIME_NEVER;
    each_desk (desk, namer)
        write_answers(namer, desk, 0);
    collect(namer);
    distribute(namer);
    each_desk (desk, namer) {
        if (!desk->job)
            submit(desk, namer->journal->time.horizon_ns);
        named_until_ns = MIN(named_until_ns, desk->named_until_ns);
    }
    return named_until_ns;
}

bool namer_is_idle(const Namer *namer)
{
    each_desk (desk, namer) {
        if (desk->job || desk->waiting.count)
            return false;
    }
    return !namer->collected.count &&
           namer->frames_collected == interner_count(&namer->journal->tables.frames);
}

void namer_end_segment(Namer *namer)
{
    collect(namer);
    namer->frames_collected = 0;
    namer->unnamed_jit.count = 0;
}

static void wait_for_jobs(Namer *namer)
{
    each_desk (desk, namer)
        write_answers(namer, desk, WORKER_FOREVER);
}

void namer_finish(Namer *namer)
{
    wait_for_jobs(namer);
    vec_append(&namer->collected, namer->unnamed_jit.items, namer->unnamed_jit.count);
    namer_poll(namer);
    wait_for_jobs(namer);
}
