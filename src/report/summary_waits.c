#include "report/summary_parts.h"

#include "report/wait_row.h"

enum {
    WAITS_SHOWN = 3,
    LEAST_WAIT_PERCENT = 5, /* of the duration: less is not worth a look */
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

void summary_waits_print(const WaitSummary *waits, const char *arguments, FILE *out)
{
    if (waits->absence) {
        print_line(out, "Waits: %s", waits->absence->message);
        return;
    }
    g_autofree char *kinds = wait_row_totals_text(&waits->totals);
    print_line(out, "Waits: %s: %s", wait_verdict(waits), kinds);
    for (size_t i = 0; i < waits->shown; i++) {
        const WaitRow *row = &waits->totals.rows.items[i];
        g_autofree char *name = wait_row_text(row);
        summary_print_row(units_time, (Estimate){.value = row->wait_ns},
                          (Estimate){.value = waits->totals.kinds_ns[WAIT_KIND_BLOCKED]}, name,
                          out);
        if (!row->holders.count)
            continue;
        g_autofree char *holder =
            wait_row_holder_text(waits->selection->recording, row, row->holders.items);
        g_autofree char *shortened = print_shorten(holder, 2 * SUMMARY_COLUMNS);
        print_line(out, "%22s%s", "", shortened);
    }
    print_line(out, "  more: sonde waits%s", arguments);
}

void summary_waits_clear(WaitSummary *waits)
{
    g_clear_error(&waits->absence);
    wait_totals_clear(&waits->totals);
}
