#include "report/summary_parts.h"

#include "report/wait_row.h"

enum {
    WAITS_SHOWN = 3,
    LEAST_WAIT_PERCENT = 5, /* of the duration: less is not worth a look */
    HEAVY_WAIT_PERCENT = 25,
    CONVOY_PERCENT = 20,    /* of the time that threads ran, or wanted to */
    LONE_WAIT_PERCENT = 90, /* of its row */
};

static bool matters(const WaitSummary *waits, int64_t wait_ns)
{
    return print_percent(wait_ns, selection_duration_ns(waits->selection)) >= LEAST_WAIT_PERCENT;
}

/* A convoy is a queue. One long wait is none, and neither are threads that each sit in one behind
 * nobody that we know of: that is also how a pool rests, if its workers share a locked channel. */
static bool is_queue(const WaitSummary *waits, const WaitRow *row)
{
    if (row->target.cause != WAIT_MUTEX)
        return false;
    if (!matters(waits, row->threads.items[0].wait_ns))
        return true;
    if (print_percent(row->longest_stretch_ns, row->wait_ns) >= LONE_WAIT_PERCENT)
        return false;
    return row->sure_count > (int64_t)row->threads.count ||
           (row->threads.count > 1 && row->holders.count);
}

static int64_t queued_ns(const WaitSummary *waits)
{
    int64_t left_ns = waits->totals.causes_ns[WAIT_MUTEX];
    vec_each (row, &waits->totals.rows) {
        if (row->target.cause == WAIT_MUTEX && !is_queue(waits, row))
            left_ns -= MIN(row->wait_ns, left_ns);
    }
    return left_ns;
}

static double mutex_share(const WaitSummary *waits)
{
    const int64_t *causes_ns = waits->totals.causes_ns;
    double mutex_ns = (double)queued_ns(waits);
    return mutex_ns / MAX(1, mutex_ns + (double)causes_ns[WAIT_RUN_QUEUE] + (double)waits->cpu_ns);
}

/* Many threads add small waits up to the duration, so the time that they worked counts too. */
static bool has_convoy(const WaitSummary *waits)
{
    return print_percent(queued_ns(waits), selection_duration_ns(waits->selection)) >=
               HEAVY_WAIT_PERCENT &&
           100 * mutex_share(waits) >= CONVOY_PERCENT;
}

void summary_waits_gather(WaitSummary *waits, const Selection *selection, int64_t cpu_ns,
                          Notes *notes)
{
    waits->selection = selection;
    waits->cpu_ns = cpu_ns;
    if (!selection_require(selection, SUBJECT_WAIT, &waits->absence))
        return;
    waits->totals = wait_totals_new(selection, NULL);
    waits->shown = vec_partition_point(
        &waits->totals.rows, row, row->kind == WAIT_KIND_BLOCKED && matters(waits, row->wait_ns));
    waits->shown = MIN(waits->shown, WAITS_SHOWN);
    if (waits->shown || has_convoy(waits))
        notes_add_all(notes, &waits->totals.notes);
}

double summary_waits_busy_share(const WaitSummary *waits)
{
    int64_t left_ns =
        selection_duration_ns(waits->selection) - waits->totals.causes_ns[WAIT_RUN_QUEUE];
    return (double)waits->cpu_ns / (double)MAX(MAX(left_ns, waits->cpu_ns), 1);
}

json_t *summary_waits_json(const WaitSummary *waits)
{
    return waits->absence ? json_null() : wait_row_totals_json(&waits->totals, waits->shown);
}

static const char *wait_verdict(const WaitSummary *waits)
{
    const WaitTotals *totals = &waits->totals;
    int64_t blocked_ns = totals->kinds_ns[WAIT_KIND_BLOCKED];
    int64_t unplaced_ns = totals->kinds_ns[WAIT_KIND_UNPLACED];
    if (matters(waits, unplaced_ns) && unplaced_ns > blocked_ns)
        return "too little was seen to say what held threads up";
    if (!matters(waits, blocked_ns))
        return "nothing held threads up for long";
    if (totals->causes_ns[WAIT_RUN_QUEUE] > blocked_ns / 2)
        return "threads were ready to run, but had no CPU";
    if (queued_ns(waits) > blocked_ns / 2)
        return "threads queued for a mutex";
    if (totals->causes_ns[WAIT_MUTEX] > blocked_ns / 2)
        return "a long wait for a mutex";
    if (totals->causes_ns[WAIT_DISK] > blocked_ns / 2)
        return "threads were held up by the disk";
    return waits->shown ? "threads were held up" : "threads were held up, in many places";
}

/* The run queue tells of the machine, and a program that keeps a core busy is not held up by its
 * other waits, as at the ends of a pipeline. */
static void rank(const WaitSummary *waits, Topic *topic)
{
    const WaitTotals *totals = &waits->totals;
    int64_t held_ns = totals->kinds_ns[WAIT_KIND_BLOCKED] - totals->causes_ns[WAIT_RUN_QUEUE];
    double percent = print_percent(held_ns, selection_duration_ns(waits->selection));
    topic->weight = MIN(percent / 100, 1 - summary_waits_busy_share(waits));
    if (100 * topic->weight >= HEAVY_WAIT_PERCENT)
        topic->severity = SEVERITY_NOTABLE;
    topic->weight *= SUMMARY_WEAK_SIGN;
}

/* With few CPU samples, the first holder may be one that none of them caught. */
static const WaitShare *choose_holder(const WaitRow *row)
{
    const WaitShare *first = row->holders.items;
    vec_each (holder, &row->holders) {
        if (!first->site && holder->holding.activity == ACTIVITY_CPU)
            return holder;
    }
    return first;
}

static void describe_row(const WaitSummary *waits, const WaitRow *row, Topic *topic)
{
    g_autofree char *name = wait_row_text(row);
    Estimate blocked_ns = {.value = waits->totals.kinds_ns[WAIT_KIND_BLOCKED]};
    TopicLine *line =
        topic_add_share(topic, units_time, (Estimate){.value = row->wait_ns}, blocked_ns, name);
    line->function = row->site ? row->site->function : NULL;
    if (!row->holders.count)
        return;
    const WaitShare *holder = choose_holder(row);
    g_autofree char *text = wait_row_holder_text(waits->selection->recording, row, holder);
    g_autofree char *shortened = print_shorten(text, 2 * SUMMARY_COLUMNS);
    line = topic_add_line(topic, TOPIC_LINE_DETAIL, NULL, "%s", shortened);
    line->function = holder->site ? holder->site->function : NULL;
}

/* The first row is shown however many sites share the time. */
static void describe_convoy(const WaitSummary *waits, Topic *topic)
{
    topic->weight = mutex_share(waits);
    topic_conclude(topic, SEVERITY_PROBLEM,
                   "a lock convoy: threads queued for a mutex for %s in all",
                   units_time(queued_ns(waits)).text);
    size_t count = 0;
    vec_each (row, &waits->totals.rows) {
        if (!is_queue(waits, row))
            continue;
        if (count == WAITS_SHOWN || (count && !matters(waits, row->wait_ns)))
            return;
        describe_row(waits, row, topic);
        if (!count++ && !row->holders.count)
            topic_add_line(topic, TOPIC_LINE_DETAIL, NULL,
                           "its holder was not seen: only glibc's mutexes record one");
    }
}

void summary_waits_describe(const WaitSummary *waits, Topics *topics)
{
    Topic *topic = topics_add(topics, "waits", "Waits");
    if (waits->absence) {
        topic_conclude(topic, SEVERITY_UNMEASURED, "%s", waits->absence->message);
        return;
    }
    g_autofree char *kinds = wait_row_totals_text(&waits->totals);
    if (has_convoy(waits)) {
        describe_convoy(waits, topic);
    } else {
        topic_conclude(topic, SEVERITY_NORMAL, "%s: %s", wait_verdict(waits), kinds);
        rank(waits, topic);
        for (size_t i = 0; i < waits->shown; i++)
            describe_row(waits, &waits->totals.rows.items[i], topic);
    }
    topic_add_evidence(topic, (TopicEvidence){.verb = "waits"});
}

void summary_waits_clear(WaitSummary *waits)
{
    g_clear_error(&waits->absence);
    wait_totals_clear(&waits->totals);
}
