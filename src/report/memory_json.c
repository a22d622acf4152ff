#include "report/memory_json.h"

#include "report/ledger.h"
#include "report/site.h"

const char *memory_json_kind(PieceKind kind)
{
    static const char *const KINDS[PIECE_KIND_COUNT] = {
        [PIECE_BLOCK] = "heap",
        [PIECE_ANONYMOUS] = "mapped",
        [PIECE_FILE] = "file",
        [PIECE_SHARED] = "shared",
    };
    return KINDS[kind];
}

static void put_size(json_t *object, const char *key, bool is_known, uint64_t size_bytes)
{
    json_put(object, key, json_integer_if(is_known, (int64_t)size_bytes));
}

void memory_json_put_account(json_t *object, const MemoryAccounts *accounts,
                             const MemoryAccount *account)
{
    bool is_read = account->audit;
    TraceLedger ledger = is_read ? account->audit->ledger : (TraceLedger){0};
    json_put_integer(object, "pid", account->process->pid);
    json_put_text(object, "command", account->process->command);
    json_put_integer(object, "latest_ns", account->latest.time_ns);
    json_put_integer(object, "latest_rss_bytes", account->latest.rss_bytes);
    json_put_integer(object, "peak_rss_bytes", account->peak_rss_bytes);
    json_put(object, "ledger", ledger_json(is_read ? &ledger : NULL));
    json_put(object, "ledger_ns", json_integer_if(is_read, ledger.time_ns));
    put_size(object, "pss_bytes", is_read, ledger.pss_bytes);
    put_size(object, "heap_error_bytes", ledger.sees_heap, ledger.heap_error_bytes);
    put_size(object, "padding_bytes", ledger.sees_heap, ledger.padding_bytes);
    put_size(object, "static_bytes", is_read, ledger.static_bytes);

    json_t *pins = json_put_array(object, "pins");
    vec_each (pin, &account->pins) {
        json_t *row = json_push_object(pins);
        site_put(row, accounts->pin_sites, pin->id);
        json_put_estimate(row, "pinned_bytes", pin->pinned_bytes);
    }
}

json_t *memory_json_site(const MemoryAccounts *accounts, const ResidentSite *site)
{
    json_t *json = json_object();
    site_put(json, accounts->sites, site->id);
    json_put_text(json, "kind", memory_json_kind(site->kind));
    json_put_estimate(json, "size_bytes", site->size_bytes);
    json_put_estimate(json, "resident_bytes", site->resident_bytes);
    return json;
}

/* NULL unless the reading was taken because the memory interval had passed. */
static const TraceTick *find_tick(const Recording *recording, const Reading *reading)
{
    if (reading->tick >= recording->ticks.count)
        return NULL;
    const TraceTick *tick = &recording->ticks.items[reading->tick];
    return tick->reasons & TICK_MEMORY ? tick : NULL;
}

/* The first from the tick with this index until the next of the memory interval, or NULL. */
static const TraceLedger *find_ledger(const Recording *recording, const MemoryHistory *history,
                                      size_t tick)
{
    size_t index = vec_partition_point(&history->audits, audit, audit->tick_count <= tick);
    if (index == history->audits.count)
        return NULL;
    const Audit *audit = &history->audits.items[index];
    while (++tick < audit->tick_count) {
        if (recording->ticks.items[tick].reasons & TICK_MEMORY)
            return NULL;
    }
    return &audit->ledger;
}

static void put_point(json_t *row, const Reading *reading, const TraceTick *tick,
                      const TraceLedger *ledger)
{
    const TraceMemory *counters = &reading->counters;
    json_put_integer(row, "uptime_ns", counters->time_ns);
    json_put_integer(row, "rss_bytes", reading_rss_bytes(reading));
    put_size(row, "pss_bytes", ledger, ledger ? ledger->pss_bytes : 0);
    json_put_integer(row, "swap_bytes", (int64_t)counters->swap_bytes);
    json_put_integer(row, "anonymous_bytes", (int64_t)counters->anonymous_bytes);
    json_put_integer(row, "file_bytes", (int64_t)counters->file_bytes);
    json_put_integer(row, "shared_bytes", (int64_t)counters->shared_bytes);
    json_put_integer(row, "threads", counters->thread_count);
    json_put_integer(row, "threads_started", counters->threads_started);
    json_put_integer(row, "stacks", tick->stack_count);
    json_put_integer(row, "stack_bytes", (int64_t)tick->stack_bytes);
    json_put_integer(row, "recorder_rss_bytes", (int64_t)tick->recorder_rss_bytes);
    json_put(row, "ledger", ledger_json(ledger));
}

typedef struct {
    const Reading *reading;
    const TraceTick *tick;
    const TraceLedger *ledger;
    int64_t step;
} Point;

json_t *memory_json_series(const Selection *selection, const MemoryHistory *history,
                           int64_t point_count)
{
    const Recording *recording = selection->recording;
    int64_t start_ns = selection_start_ns(selection);
    int64_t step_ns = point_count ? selection_duration_ns(selection) / point_count + 1 : 1;
    VEC(Point) points = {0};
    Readings readings = memory_history_readings(history, selection->from_ns, selection->to_ns);
    vec_each (reading, &readings) {
        const TraceTick *tick = find_tick(recording, reading);
        if (!tick)
            continue;
        Point point = {reading, tick, find_ledger(recording, history, reading->tick),
                       (reading->counters.time_ns - start_ns) / step_ns};
        if (!point_count || !points.count || vec_last(&points)->step != point.step)
            vec_push(&points, point);
        else if (point.ledger || !vec_last(&points)->ledger)
            *vec_last(&points) = point;
    }

    json_t *series = json_array();
    vec_each (point, &points)
        put_point(json_push_object(series), point->reading, point->tick, point->ledger);
    vec_clear(&points);
    return series;
}
