#include "model/resident.h"

#include "base/error.h"
#include "base/units.h"
#include "model/blocks.h"

typedef struct {
    const Selection *selection;
    uint32_t process;
    int64_t from_ns;
    PieceVisitor visit;
    void *context;
    GHashTable *absences; /* from a Block to its last TraceBlockAbsent */
} Walk;

static const Process *process_at(const Selection *selection, uint32_t index)
{
    return &selection->recording->processes.items[index];
}

static bool is_between(int64_t time_ns, int64_t after_ns, int64_t before_ns)
{
    return after_ns < time_ns && time_ns < before_ns;
}

const Audit *resident_audit(const Selection *selection, uint32_t process)
{
    const Process *known = process_at(selection, process);
    Audits audits = memory_history_audits(&known->memory, 0, selection->to_ns);
    if (!audits.count)
        return NULL;
    const Audit *audit = vec_last(&audits);
    int64_t time_ns = audit->ledger.time_ns;
    bool is_replaced = is_between(known->exec_ns, time_ns, selection->to_ns) ||
                       (audit->heap && is_between(audit->heap->exec_ns, time_ns, selection->to_ns));
    return is_replaced ? NULL : audit;
}

bool resident_counts(const Selection *selection, uint32_t process)
{
    const Process *known = process_at(selection, process);
    return selection->has_process[process] && known->start_ns < selection->to_ns &&
           (selection->reaches_end || known->end_ns >= selection->to_ns);
}

static Estimate take_part(Estimate whole, int64_t part, int64_t size)
{
    if (part == size)
        return whole;
    if (whole.value == size && whole.variance == 0)
        return (Estimate){.value = part};
    double share = (double)part / (double)size;
    return (Estimate){llround((double)whole.value * share), whole.variance * share * share};
}

static void visit_block(void *context, const Heap *holder G_GNUC_UNUSED, const Block *block)
{
    const Walk *walk = context;
    if (!selection_has_block(walk->selection, block))
        return;
    const TraceBlockAbsent *absence = g_hash_table_lookup(walk->absences, block);
    int64_t absent_bytes = absence ? MIN((int64_t)absence->absent_bytes, block->size_bytes) : 0;
    Estimate size = weight_of(walk->selection->recording, block).bytes;
    Estimate resident = take_part(size, block->size_bytes - absent_bytes, block->size_bytes);
    walk->visit(walk->context, &(Piece){PIECE_BLOCK, walk->process, block->allocated_by,
                                        block->alloc_ns, size, resident});
}

static void visit_blocks(Walk *walk, const MemoryHistory *history, const Audit *audit)
{
    g_autoptr(GHashTable) absences = g_hash_table_new(NULL, NULL);
    for (size_t i = audit->first.absences; i < audit->end.absences; i++) {
        TraceBlockAbsent *absence = &history->absences.items[i];
        void *block = (void *)heap_find(audit->heap, absence->serial);
        if (absence->absent_bytes)
            g_hash_table_insert(absences, block, absence);
        else
            g_hash_table_remove(absences, block);
    }
    walk->absences = absences;
    heap_visit_inherited(audit->heap, walk->from_ns, audit->ledger.time_ns, visit_block, walk);
    heap_visit_own(audit->heap, walk->from_ns, audit->ledger.time_ns, visit_block, walk);
}

static void visit_mappings(const Walk *walk, const MemoryHistory *history, const Audit *audit)
{
    static const PieceKind KINDS[] = {[BACKING_ANONYMOUS] = PIECE_ANONYMOUS,
                                      [BACKING_FILE] = PIECE_FILE,
                                      [BACKING_SHARED] = PIECE_SHARED};
    /* Backwards, so that the first word on each mapping is the last that was said. */
    g_auto(Interner) seen = {0};
    for (size_t i = audit->end.mappings; i-- > audit->first.mappings;) {
        const OwnMapping *mapping = &history->mappings.items[i];
        bool is_latest;
        interner_add(&seen, &mapping->serial, sizeof mapping->serial, &is_latest);
        if (!is_latest || !mapping->size_bytes || mapping->mapped_ns < walk->from_ns ||
            !selection_has_origin_at(walk->selection, mapping->origin, mapping->mapped_ns))
            continue;
        Piece piece = {KINDS[mapping->backing],
                       walk->process,
                       mapping->origin,
                       mapping->mapped_ns,
                       .size_bytes.value = mapping->size_bytes,
                       .resident_bytes.value = mapping->resident_bytes};
        walk->visit(walk->context, &piece);
    }
}

/* NULL unless the reading can say what each block and mapping held. */
static const Audit *find_usable_audit(const Selection *selection, uint32_t process)
{
    const Audit *audit = resident_audit(selection, process);
    return audit && audit->is_whole && (audit->heap || audit->ledger.sees_mappings) ? audit : NULL;
}

static void visit_audit(Walk *walk, const Audit *audit)
{
    const MemoryHistory *history = &process_at(walk->selection, walk->process)->memory;
    if (audit->heap)
        visit_blocks(walk, history, audit);
    visit_mappings(walk, history, audit);
}

void resident_visit(const Selection *selection, uint32_t process, PieceVisitor visit, void *context)
{
    const Audit *audit = find_usable_audit(selection, process);
    if (audit)
        visit_audit(&(Walk){selection, process, selection->from_ns, visit, .context = context},
                    audit);
}

void resident_visit_all(const Selection *selection, PieceVisitor visit, void *context)
{
    for (uint32_t i = 0; i < selection->recording->processes.count; i++) {
        const Audit *audit = resident_counts(selection, i) ? find_usable_audit(selection, i) : NULL;
        if (!audit)
            continue;
        const Process *process = process_at(selection, i);
        Walk walk = {selection, i, selection->from_ns, visit, .context = context};
        if (selection->reaches_end && process->end_ns != TIME_NEVER && audit->heap &&
            blocks_is_parent_selected(selection, audit->heap))
            walk.from_ns = MAX(walk.from_ns, process->start_ns);
        visit_audit(&walk, audit);
    }
}

typedef struct {
    int64_t read_count;
    int64_t unread_count;
    int64_t first_ns;
    int64_t last_ns;
} Moment;

static Moment find_moment(const Selection *selection)
{
    Moment moment = {.first_ns = TIME_NEVER};
    for (uint32_t i = 0; i < selection->recording->processes.count; i++) {
        if (!resident_counts(selection, i))
            continue;
        const Audit *audit = find_usable_audit(selection, i);
        if (!audit) {
            moment.unread_count++;
            continue;
        }
        moment.read_count++;
        moment.first_ns = MIN(moment.first_ns, audit->ledger.time_ns);
        moment.last_ns = MAX(moment.last_ns, audit->ledger.time_ns);
    }
    return moment;
}

bool resident_require(const Selection *selection, GError **error)
{
    if (!selection_require(selection, SUBJECT_HEAP, error))
        return false;
    return find_moment(selection).read_count ||
           error_set(error,
                     "resident_space needs a detailed memory reading that saw the heap, and none "
                     "was taken by %s; a smaller --memory-interval takes them sooner",
                     units_time(selection_end_ns(selection)).text);
}

void resident_note_moment(const Selection *selection, Notes *notes)
{
    Moment moment = find_moment(selection);
    if (moment.read_count == 1)
        notes_add(notes, "resident_space is from the detailed reading at %s",
                  units_time(moment.last_ns).text);
    else
        notes_add(notes,
                  "resident_space is from the last detailed reading of each of %s processes, "
                  "between %s and %s",
                  units_count(moment.read_count).text, units_time(moment.first_ns).text,
                  units_time(moment.last_ns).text);
    if (moment.unread_count)
        notes_add(notes,
                  "resident_space leaves out %s of the processes, for want of a detailed reading "
                  "that saw the heap",
                  units_count(moment.unread_count).text);
}
