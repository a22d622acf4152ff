#include "report/wait_row.h"

#include "report/print.h"
#include "report/site.h"

static char *object_text(const WaitRow *row)
{
    const char *call = row->example->call, *object = row->target.object;
    WaitCause cause = row->target.cause;
    if (cause == WAIT_MUTEX)
        return g_strconcat("mutex", *object ? " " : "", object, NULL);
    if (cause == WAIT_RUN_QUEUE)
        return g_strdup("run queue");
    if (cause == WAIT_TASK)
        return g_strdup(g_str_equal(call, "futex") ? "thread join" : "child process");
    if (cause == WAIT_CONDITION || cause == WAIT_SLEEP)
        return g_strdup(wait_kinds_cause_name(cause));
    if (!*call)
        return g_strdup_printf("%s wait", wait_kinds_cause_name(cause));

    bool adds_to_call = *object && !strstr(call, object);
    return g_strconcat(cause == WAIT_DISK ? "disk: " : "", call, adds_to_call ? " on " : "",
                       adds_to_call ? object : "", NULL);
}

/* A label stands where no stack was seen. */
static char *place_text(const Site *site)
{
    if (!site || site->function == site->module)
        return g_strdup("");
    g_autofree char *name = site_text(site);
    return g_strconcat(" in ", name, NULL);
}

char *wait_row_text(const WaitRow *row)
{
    if (row->kind == WAIT_KIND_UNPLACED)
        return g_strdup(LABEL_UNPLACED);
    g_autofree char *object = object_text(row);
    if (row->target.cause == WAIT_RUN_QUEUE && row->site->function != row->site->module)
        return g_strconcat(object, " in ", row->site->function, NULL);
    g_autofree char *place = place_text(row->site);
    return g_strconcat(object, place, NULL);
}

char *wait_row_thread_text(const Recording *recording, uint32_t thread)
{
    const Thread *known = &recording->threads.items[thread];
    return g_strdup_printf("%s (%u)", *known->name ? known->name : "thread", known->tid);
}

char *wait_row_holder_text(const Recording *recording, const WaitRow *row, const WaitShare *holder)
{
    static const char *const DOING[WAIT_CAUSE_COUNT] = {
        [WAIT_UNKNOWN] = "waiting",
        [WAIT_RUN_QUEUE] = "waiting for a CPU",
        [WAIT_MUTEX] = "waiting for a mutex",
        [WAIT_CONDITION] = "waiting for a condition",
        [WAIT_DESCRIPTOR] = "waiting for a descriptor",
        [WAIT_SLEEP] = "sleeping",
        [WAIT_DISK] = "waiting for the disk",
        [WAIT_TASK] = "waiting for a thread or child",
        [WAIT_OTHER] = "waiting",
    };
    const char *relation = row->target.cause == WAIT_MUTEX ? "held by" : "waiting for";
    g_autofree char *thread = wait_row_thread_text(recording, holder->thread);
    const Holding *holding = &holder->holding;
    if (holding->activity == ACTIVITY_UNKNOWN)
        return g_strdup_printf("%s %s", relation, thread);

    g_autofree char *place = place_text(holder->site);
    return g_strdup_printf("%s %s, which was %s%s", relation, thread,
                           holding->activity == ACTIVITY_CPU ? "running" : DOING[holding->cause],
                           place);
}

char *wait_row_totals_text(const WaitTotals *totals)
{
    GString *text = g_string_new(NULL);
    g_string_append_printf(text, "%s blocked, %s idle",
                           units_time(totals->kinds_ns[WAIT_KIND_BLOCKED]).text,
                           units_time(totals->kinds_ns[WAIT_KIND_IDLE]).text);
    if (totals->kinds_ns[WAIT_KIND_UNPLACED])
        g_string_append_printf(text, ", %s unplaced",
                               units_time(totals->kinds_ns[WAIT_KIND_UNPLACED]).text);
    g_string_append(text, ", summed over threads");
    return g_string_free(text, FALSE);
}

static void put_stack(json_t *object, const StackTable *table, StackId stack)
{
    SymbolPath path = {0};
    stack_table_expand(table, stack, &path);
    site_put_path(object, &path);
    vec_clear(&path);
}

static json_t *push_share(json_t *array, const Recording *recording, const WaitShare *share)
{
    const Thread *thread = &recording->threads.items[share->thread];
    json_t *json = json_push_object(array);
    json_put_integer(json, "pid", recording->processes.items[thread->process].pid);
    json_put_integer(json, "tid", thread->tid);
    json_put_text(json, "name", thread->name);
    json_put_integer(json, "wait_ns", share->wait_ns);
    return json;
}

bool wait_row_is_counted(const Recording *recording, const WaitRow *row)
{
    return recording->settings.wait_source != WAIT_SOURCE_STATES ||
           row->target.cause != WAIT_RUN_QUEUE;
}

static void put_row(json_t *json, const Recording *recording, const WaitRow *row)
{
    const WaitScene *example = row->example;
    json_put_text(json, "cause", wait_kinds_cause_name(row->target.cause));
    json_put(json, "idle", json_boolean(row->kind == WAIT_KIND_IDLE));
    json_put(json, "unplaced", json_boolean(row->kind == WAIT_KIND_UNPLACED));
    json_put_text(json, "call", *example->call ? example->call : NULL);
    json_put_text(json, "object", *row->target.object ? row->target.object : NULL);
    site_put_place(json, row->site);
    put_stack(json, &recording->stacks, row->stack);
    json_put_integer(json, "wait_ns", row->wait_ns);
    json_put(json, "count", json_integer_if(wait_row_is_counted(recording, row), row->count));
    json_put(json, "max_ns", json_integer_if(wait_row_is_counted(recording, row), row->longest_ns));

    json_t *threads = json_put_array(json, "threads");
    vec_each (share, &row->threads)
        push_share(threads, recording, share);

    json_t *holders = json_put_array(json, "holders");
    vec_each (share, &row->holders) {
        json_t *holder = push_share(holders, recording, share);
        json_put_text(holder, "doing", wait_holders_activity_name(&share->holding));
        json_put_text(holder, "function", share->site ? share->site->function : NULL);
        put_stack(holder, &recording->stacks, share->holding.stack);
    }
}

json_t *wait_row_totals_json(const WaitTotals *totals, size_t shown)
{
    json_t *json = json_object();
    json_put_integer(json, "total_ns", totals->total_ns);
    json_put_integer(json, "blocked_ns", totals->kinds_ns[WAIT_KIND_BLOCKED]);
    json_put_integer(json, "idle_ns", totals->kinds_ns[WAIT_KIND_IDLE]);
    json_put_integer(json, "unplaced_ns", totals->kinds_ns[WAIT_KIND_UNPLACED]);

    json_t *causes = json_put_object(json, "causes");
    for (WaitCause cause = 0; cause < WAIT_CAUSE_COUNT; cause++)
        json_put_integer(causes, wait_kinds_cause_name(cause), totals->causes_ns[cause]);

    json_t *rows = json_put_array(json, "waits");
    for (size_t i = 0; i < shown; i++)
        put_row(json_push_object(rows), totals->recording, &totals->rows.items[i]);
    return json;
}
