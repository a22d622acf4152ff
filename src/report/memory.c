/* Resident memory over time, a ledger that adds up to it, and the sites behind the ledger. */
#include "report/report.h"

#include "report/ledger.h"
#include "report/memory_chart.h"
#include "report/memory_json.h"
#include "report/print.h"
#include "report/site.h"

enum {
    PROCESSES_SHOWN = 3,
    PROCESSES_LISTED = 10,
    SITES_SHOWN = 8,
    ABSENT_SITES_SHOWN = 3, /* beyond those */
    CALLERS_SHOWN = 4,
    COMMAND_COLUMNS = 60,
};

static void write_json(const MemoryAccounts *accounts, size_t count, const Notes *notes,
                       const ReportOptions *options, FILE *out)
{
    json_t *root = json_object();
    json_t *processes = json_put_array(root, "processes");
    json_t *warnings = json_notes(notes);
    for (size_t index = 0; index < count; index++) {
        const MemoryAccount *account = &accounts->items[index];
        json_t *row = json_push_object(processes);
        memory_json_put_account(row, accounts, account);
        json_t *sites = json_put_array(row, "sites");
        size_t shown = report_limit(options, options->row_count, SITES_SHOWN, account->sites.count);
        for (size_t i = 0; i < shown; i++)
            json_array_append_new(sites, memory_json_site(accounts, &account->sites.items[i]));
        json_put(row, "series",
                 memory_json_series(accounts->selection, &account->process->memory,
                                    options->point_count));

        vec_each (note, &account->notes) {
            g_autofree char *text = g_strdup_printf("process %u: %s", account->process->pid, *note);
            json_array_append_new(warnings, json_text(text));
        }
    }
    json_put(root, "warnings", warnings);
    json_write(root, out);
}

static void print_site(const ResidentSite *site, bool has_errors, FILE *out)
{
    g_autofree char *name = site_text(site->site);
    print_line(out, "  %10s %s%10s  %-6s  %s", units_size(site->resident_bytes.value).text,
               has_errors ? print_error_column(units_size, site->resident_bytes).text : "",
               units_size(site->size_bytes.value).text, memory_json_kind(site->kind), name);
}

/* A large block that was never touched ranks last, and is shown all the same. */
static void print_sites(const Selection *selection, const MemoryAccount *account,
                        const ReportOptions *options, FILE *out)
{
    const ResidentSites *sites = &account->sites;
    if (!sites->count)
        return;
    bool has_errors = false;
    vec_each (site, sites)
        has_errors |= estimate_error(site->resident_bytes) > 0;

    fputc('\n', out);
    if (selection->from_ns)
        print_line(out, "Sites, for what was allocated or mapped since %s:",
                   units_time(selection->from_ns).text);
    else
        print_line(out, "Sites:");
    print_line(out, "  %10s %*s%10s  %-6s  %s", "resident", has_errors ? PRINT_ERROR_COLUMNS : 0,
               "", "size", "kind", "site");

    size_t largest = report_limit(options, options->row_count, SITES_SHOWN, sites->count);
    size_t shown = 0;
    for (size_t i = 0; i < sites->count && shown < largest + ABSENT_SITES_SHOWN; i++) {
        if (i >= largest &&
            !resident_site_is_absent(&sites->items[i], (int64_t)account->audit->ledger.rss_bytes))
            continue;
        print_site(&sites->items[i], has_errors, out);
        shown++;
    }
    print_rest(out, shown, sites->count);
}

static void print_pin(const MemoryAccounts *accounts, const Pin *pin, FILE *out)
{
    g_autofree char *name = site_text(pin->site);
    print_line(out, "  %s around blocks from %s", print_figure(units_size, pin->pinned_bytes).text,
               name);
    SymbolPath path = {0};
    sites_example(accounts->pin_sites, pin->id, &path);
    site_print_path(out, &path, 1, CALLERS_SHOWN);
    vec_clear(&path);
}

static void print_pins(const MemoryAccounts *accounts, const MemoryAccount *account, FILE *out)
{
    UnitsText free_size = units_size(ledger_bytes(&account->audit->ledger, LEDGER_HEAP_FREE));
    fputc('\n', out);
    if (account->pins.count) {
        print_line(out, "Of the %s that is free, surviving blocks pin:", free_size.text);
        vec_each (pin, &account->pins)
            print_pin(accounts, pin, out);
        return;
    }
    print_line(out, "No site is seen to pin the %s that is free: the allocator keeps the",
               free_size.text);
    print_line(out,
               "pages. malloc_trim(), or a shorter decay time in its settings, may release them.");
    if (accounts->selection->recording->settings.heap_mode == HEAP_MODE_SAMPLED)
        print_line(out,
                   "A smaller --heap-interval finds survivors that are too few to be sampled.");
}

static void print_account(const MemoryAccounts *accounts, const MemoryAccount *account,
                          const ReportOptions *options, FILE *out)
{
    const Process *process = account->process;
    g_autofree char *command = print_shorten(process->command, COMMAND_COLUMNS);
    print_line(out, "Process %u: %s", process->pid, command);
    print_line(out, "RSS was %s at %s, and its peak until then %s",
               units_size(account->latest.rss_bytes).text, units_time(account->latest.time_ns).text,
               units_size(account->peak_rss_bytes).text);
    memory_chart_print(accounts->selection, &process->memory, out);

    if (account->audit) {
        fprintf(out, "\nLedger at %s:\n", units_time(account->audit->ledger.time_ns).text);
        ledger_print(&account->audit->ledger, out);
        print_sites(accounts->selection, account, options, out);
    }
    if (account->has_much_free)
        print_pins(accounts, account, out);
    print_notes(out, &account->notes);
}

static void print_others(const MemoryAccounts *accounts, size_t first, FILE *out)
{
    fputs("\nOther processes, which --pid shows in full:\n", out);
    print_line(out, "%9s %10s %9s  %s", "pid", "RSS", "at", "command");
    size_t end = MIN(accounts->count, first + PROCESSES_LISTED);
    for (size_t i = first; i < end; i++) {
        const MemoryAccount *account = &accounts->items[i];
        g_autofree char *command = print_shorten(account->process->command, 48);
        print_line(out, "%9u %10s %9s  %s", account->process->pid,
                   units_size(account->latest.rss_bytes).text,
                   units_time(account->latest.time_ns).text, command);
    }
    if (end < accounts->count)
        print_line(out, "  (%zu more; --json has all)", accounts->count - end);
}

/* The largest, and those that are not dwarfed by it, as a shell is by what it runs. */
static size_t count_shown(const MemoryAccounts *accounts)
{
    size_t shown = MIN(accounts->count, 1);
    while (shown < MIN(accounts->count, PROCESSES_SHOWN) && accounts->items[shown].audit &&
           accounts->items[shown].latest.rss_bytes >= accounts->items[0].latest.rss_bytes / 4)
        shown++;
    return shown;
}

static void write_text(const MemoryAccounts *accounts, size_t shown, const Notes *notes,
                       const ReportOptions *options, FILE *out)
{
    if (!shown)
        print_line(out, "No process that ran in this range has a memory reading.");
    for (size_t i = 0; i < shown; i++) {
        if (i)
            fputs("\n\n", out);
        print_account(accounts, &accounts->items[i], options, out);
    }
    if (shown < accounts->count)
        print_others(accounts, shown, out);
    print_notes(out, notes);
}

void report_memory(const Selection *selection, const ReportOptions *options, FILE *out)
{
    g_auto(MemoryAccounts) accounts = memory_accounts_new(selection);
    size_t shown = report_limit(options, options->log_count, 0,
                                options->json ? accounts.count : count_shown(&accounts));
    memory_accounts_explain(&accounts, shown);

    g_auto(Notes) notes = {0};
    notes_add_recording(&notes, selection, SUBJECT_MEMORY);
    notes_add_recording(&notes, selection, SUBJECT_HEAP);
    if (accounts.unread_count)
        notes_add(&notes, "no reading was taken of %s, which this leaves out",
                  print_plural((int64_t)accounts.unread_count, "short-lived process").text);

    if (options->json)
        write_json(&accounts, shown, &notes, options, out);
    else
        write_text(&accounts, shown, &notes, options, out);
}
