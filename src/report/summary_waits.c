#include "report/summary_parts.h"

#include "report/wait_row.h"

enum {
    WAITS_SHOWN = 3,
    LEAST_WAIT_PERCENT = 5, /* of the duration: less is not worth a look */
    HEAVY_WAIT_PERCENT = 25,
};

static bool matters(const WaitSummary *waits, int64_t wait_ns)
{
    return print_percent(wait_ns, selection_duration_ns(waits->selection)) >= LEAST_WAIT_PERCENT;
}

void summary_waits_gather(WaitSummary *waits, const Selection *selection, Notes *notes)
{
    waits->selection = selection;
    if (!selection_require(selection, SUBJECT_WAIT, &waits->absence))
        return;
    waits->totals = wait_totals_new(selection, NULL);
    waits->shown = vec_partition_point(
        &waits->totals.rows, row, row->kind == WAIT_KIND_BLOCKED && matters(waits, row->wait_ns));
    waits->shown = MIN(waits->shown, WAITS_SHOWN);
    if (waits->shown)
        notes_add_all(notes, &waits->totals.notes);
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
    if (totals->causes_ns[WAIT_MUTEX] > blocked_ns / 2)
        return "threads queued for a mutex";
    if (totals->causes_ns[WAIT_DISK] > blocked_ns / 2)
        return "threads were held up by the disk";
    return waits->shown ? "threads were held up" : "threads were held up, in many places";
}

static Severity wait_severity(const WaitSummary *waits)
{
    int64_t blocked_ns = waits->totals.kinds_ns[WAIT_KIND_BLOCKED];
    if (print_percent(blocked_ns, selection_duration_ns(waits->selection)) >= HEAVY_WAIT_PERCENT)
        return SEVERITY_PROBLEM;
    return matters(waits, blocked_ns) ? SEVERITY_NOTABLE : SEVERITY_NORMAL;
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
    const WaitShare *holder = row->holders.items;
    g_autofree char *text = wait_row_holder_text(waits->selection->recording, row, holder);
    g_autofree char *shortened = print_shorten(text, 2 * SUMMARY_COLUMNS);
    line = topic_add_line(topic, TOPIC_LINE_DETAIL, NULL, "%s", shortened);
    line->function = holder->site ? holder->site->function : NULL;
}

void summary_waits_describe(const WaitSummary *waits, Topics *topics)
{
    Topic *topic = topics_add(topics, "waits", "Waits");
    if (waits->absence) {
        topic_conclude(topic, SEVERITY_UNMEASURED, "%s", waits->absence->message);
        return;
    }
    g_autofree char *kinds = wait_row_totals_text(&waits->totals);
    topic_conclude(topic, wait_severity(waits), "%s: %s", wait_verdict(waits), kinds);
    for (size_t i = 0; i < waits->shown; i++)
        describe_row(waits, &waits->totals.rows.items[i], topic);
    topic_add_evidence(topic, (TopicEvidence){.verb = "waits"});
}

void summary_waits_clear(WaitSummary *waits)
{
    g_clear_error(&waits->absence);
    wait_totals_clear(&waits->totals);
}
