/* Time is cut into equal slots, and each bar is the largest reading of its slot, so that a spike
 * shows however long the recording is. */
#include "report/memory_chart.h"

#include "report/ledger.h"
#include "report/print.h"

enum {
    MOST_BARS = 16,
    BAR_COLUMNS = 55,
    NEAR_PERCENT = 5, /* a ledger this close to the largest reading of its slot stands for it */
    SAME_PERCENT = 1, /* and an earlier one does, if RSS has stayed this close to it */
    UNSPLIT_GLYPH = '?',
};

/* Either may be NULL. */
typedef struct {
    const Reading *reading;
    const TraceLedger *ledger;
} Slot;

typedef struct {
    int64_t time_ns;
    int64_t rss_bytes;
    int64_t parts[LEDGER_ROW_COUNT];
    int64_t unsplit_bytes; /* the anonymous memory of a cheap reading */
} Bar;

/* Round, like the intervals that people choose, so that a tick and its ledger share a slot. */
static int64_t choose_slot_ns(int64_t first_ns, int64_t last_ns)
{
    static const int64_t STEPS[] = {1, 2, 5};
    for (int64_t decade = 10 * NS_PER_MS;; decade *= 10) {
        for (size_t i = 0; i < G_N_ELEMENTS(STEPS); i++) {
            int64_t slot_ns = decade * STEPS[i];
            if (last_ns / slot_ns - first_ns / slot_ns < MOST_BARS)
                return slot_ns;
        }
    }
}

static void fill_slots(Readings readings, Audits audits, Slot slots[MOST_BARS])
{
    int64_t first_ns = TIME_NEVER;
    int64_t last_ns = 0;
    if (readings.count) {
        first_ns = readings.items->counters.time_ns;
        last_ns = vec_last(&readings)->counters.time_ns;
    }
    if (audits.count) {
        first_ns = MIN(first_ns, audits.items->ledger.time_ns);
        last_ns = MAX(last_ns, vec_last(&audits)->ledger.time_ns);
    }
    int64_t slot_ns = choose_slot_ns(first_ns, last_ns);

    vec_each (reading, &readings) {
        Slot *slot = &slots[reading->counters.time_ns / slot_ns - first_ns / slot_ns];
        if (!slot->reading || reading_rss_bytes(reading) > reading_rss_bytes(slot->reading))
            slot->reading = reading;
    }
    vec_each (audit, &audits) {
        Slot *slot = &slots[audit->ledger.time_ns / slot_ns - first_ns / slot_ns];
        if (!slot->ledger || audit->ledger.rss_bytes > slot->ledger->rss_bytes)
            slot->ledger = &audit->ledger;
    }
}

static Bar ledger_bar(const TraceLedger *ledger, int64_t time_ns, int64_t rss_bytes)
{
    Bar bar = {.time_ns = time_ns, .rss_bytes = rss_bytes};
    for (LedgerRow row = 0; row < LEDGER_ROW_COUNT; row++)
        bar.parts[row] = ledger_bytes(ledger, row);
    return bar;
}

/* The last ledger before the reading, or NULL if RSS has moved since. */
static const TraceLedger *standing_ledger(const MemoryHistory *history, const Reading *reading)
{
    int64_t time_ns = reading->counters.time_ns;
    Audits audits = memory_history_audits(history, 0, time_ns);
    if (!audits.count)
        return NULL;
    const TraceLedger *ledger = &vec_last(&audits)->ledger;
    int64_t rss_bytes = (int64_t)ledger->rss_bytes;
    Readings since = memory_history_readings(history, ledger->time_ns, time_ns + 1);
    vec_each (later, &since) {
        if (ABS(reading_rss_bytes(later) - rss_bytes) > rss_bytes / 100 * SAME_PERCENT)
            return NULL;
    }
    return ledger;
}

static Bar choose_bar(const MemoryHistory *history, Slot slot)
{
    int64_t cheap_bytes = slot.reading ? reading_rss_bytes(slot.reading) : 0;
    if (slot.reading && (!slot.ledger || (int64_t)slot.ledger->rss_bytes <
                                             cheap_bytes / 100 * (100 - NEAR_PERCENT))) {
        const TraceMemory *counters = &slot.reading->counters;
        const TraceLedger *standing = standing_ledger(history, slot.reading);
        if (standing)
            return ledger_bar(standing, counters->time_ns, cheap_bytes);
        return (Bar){counters->time_ns, cheap_bytes,
                     .parts[LEDGER_FILES] = (int64_t)counters->file_bytes,
                     .parts[LEDGER_SHARED] = (int64_t)counters->shared_bytes,
                     .unsplit_bytes = (int64_t)counters->anonymous_bytes};
    }
    return ledger_bar(slot.ledger, slot.ledger->time_ns, (int64_t)slot.ledger->rss_bytes);
}

/* Rounds the running sum, so that the bar's length is right whatever its parts. */
static void extend(GString *text, char glyph, int64_t sum_bytes, int64_t full_bytes)
{
    double share = (double)MIN(sum_bytes, full_bytes) / (double)full_bytes;
    while ((long)text->len < lround(share * BAR_COLUMNS))
        g_string_append_c(text, glyph);
}

/* Returns whether a part of it is not broken down. */
static bool print_bar(const Bar *bar, int64_t full_bytes, FILE *out)
{
    /* Anonymous memory comes first, as it does in the bar of a cheap reading. */
    static const LedgerRow ORDER[] = {LEDGER_HEAP_LIVE, LEDGER_HEAP_FREE, LEDGER_MAPPED,
                                      LEDGER_GC_HEAP,   LEDGER_STACKS,    LEDGER_OTHER,
                                      LEDGER_PROFILER,  LEDGER_FILES,     LEDGER_SHARED};
    _Static_assert(G_N_ELEMENTS(ORDER) == LEDGER_ROW_COUNT, "a bar has every row");

    g_autoptr(GString) text = g_string_new(NULL);
    int64_t sum_bytes = bar->unsplit_bytes;
    extend(text, UNSPLIT_GLYPH, sum_bytes, full_bytes);
    bool has_unsplit = text->len;
    for (size_t i = 0; i < LEDGER_ROW_COUNT; i++) {
        sum_bytes += bar->parts[ORDER[i]];
        extend(text, ledger_glyph(ORDER[i]), sum_bytes, full_bytes);
    }
    print_line(out, "%10s %11s |%s", units_time(bar->time_ns).text, units_size(bar->rss_bytes).text,
               text->str);
    return has_unsplit;
}

void memory_chart_print(const Selection *selection, const MemoryHistory *history, FILE *out)
{
    Readings readings = memory_history_readings(history, selection->from_ns, selection->to_ns);
    Audits audits = memory_history_audits(history, selection->from_ns, selection->to_ns);
    if (!readings.count && !audits.count)
        return;
    Slot slots[MOST_BARS] = {0};
    fill_slots(readings, audits, slots);

    Bar bars[MOST_BARS];
    size_t count = 0;
    int64_t full_bytes = 1;
    for (size_t i = 0; i < MOST_BARS; i++) {
        if (!slots[i].reading && !slots[i].ledger)
            continue;
        bars[count] = choose_bar(history, slots[i]);
        full_bytes = MAX(full_bytes, bars[count].rss_bytes);
        count++;
    }

    fprintf(out, "\n%10s %11s\n", "time", "RSS");
    bool has_unsplit = false;
    for (size_t i = 0; i < count; i++)
        has_unsplit |= print_bar(&bars[i], full_bytes, out);
    if (has_unsplit)
        print_line(out, "%24s%c is anonymous memory, with no detailed reading", "", UNSPLIT_GLYPH);
}
