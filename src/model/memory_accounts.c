#include "model/memory_accounts.h"

#include "base/units.h"
#include "model/pauses.h"

enum {
    OUTDATED_PERCENT = 10,
    OUTDATED_BYTES = MIB,
};

static int64_t find_peak(const MemoryHistory *history, int64_t to_ns)
{
    int64_t peak_bytes = 0;
    Readings readings = memory_history_readings(history, 0, to_ns);
    vec_each (reading, &readings) {
        peak_bytes = MAX(peak_bytes, (int64_t)reading->counters.peak_rss_bytes);
        peak_bytes = MAX(peak_bytes, reading_rss_bytes(reading));
    }
    Audits audits = memory_history_audits(history, 0, to_ns);
    vec_each (audit, &audits)
        peak_bytes = MAX(peak_bytes, (int64_t)audit->ledger.rss_bytes);
    return peak_bytes;
}

static int compare_accounts(const void *left, const void *right)
{
    const MemoryAccount *a = left, *b = right;
    int order = COMPARE(b->counts, a->counts);
    order = order ? order : COMPARE(b->latest.rss_bytes, a->latest.rss_bytes);
    return order ? order : COMPARE(a->process, b->process);
}

MemoryAccounts memory_accounts_new(const Selection *selection)
{
    const Recording *recording = selection->recording;
    MemoryAccounts accounts = {
        .selection = selection,
        .sites = sites_new(&recording->stacks),
        .pin_sites = sites_new(&recording->stacks),
        .items = g_new(MemoryAccount, recording->processes.count),
    };
    for (uint32_t i = 0; i < recording->processes.count; i++) {
        const Process *process = &recording->processes.items[i];
        if (!selection->has_process[i] || process->start_ns >= selection->to_ns ||
            process->end_ns < selection->from_ns)
            continue;
        MemoryLevel latest = memory_history_last_level(&process->memory, selection->to_ns);
        if (!latest.is_known) {
            accounts.unread_count++;
            continue;
        }
        accounts.items[accounts.count++] = (MemoryAccount){
            .process = process,
            .counts = resident_counts(selection, i),
            .latest = latest,
            .peak_rss_bytes = find_peak(&process->memory, selection->to_ns),
            .audit = resident_audit(selection, i),
        };
    }
    vec_sort(&accounts, compare_accounts);
    return accounts;
}

void memory_accounts_clear(MemoryAccounts *accounts)
{
    vec_each (account, accounts) {
        vec_clear(&account->sites);
        vec_clear(&account->pins);
        notes_clear(&account->notes);
    }
    g_clear_pointer(&accounts->items, g_free);
    g_clear_pointer(&accounts->sites, sites_free);
    g_clear_pointer(&accounts->pin_sites, sites_free);
}

bool memory_account_is_outdated(const MemoryAccount *account)
{
    int64_t rss_bytes = (int64_t)account->audit->ledger.rss_bytes;
    int64_t change_bytes = ABS(account->latest.rss_bytes - rss_bytes);
    return change_bytes > OUTDATED_BYTES && change_bytes > rss_bytes / 100 * OUTDATED_PERCENT;
}

static const char *why_unseen(const TraceSettings *settings, const TraceLedger *ledger)
{
    if (settings->is_attached)
        return "the process was running before the recording began";
    if (settings->heap_mode == HEAP_MODE_OFF)
        return "the heap was not recorded (--heap=off)";
    return ledger->sees_mappings ? "this program's allocator was not seen"
                                 : "Sonde's hooks were not in effect in this program";
}

static void note_unmeasured(const Recording *recording, const TraceLedger *ledger, Notes *notes)
{
    if (ledger->sees_heap && ledger->sees_mappings)
        return;
    const char *rows = ledger->sees_heap       ? "mapped was"
                       : ledger->sees_mappings ? "heap_live and heap_free were"
                                               : "heap_live, heap_free and mapped were";
    notes_add(notes, "%s not measured, because %s; `other` holds that memory", rows,
              why_unseen(&recording->settings, ledger));
}

static void add_notes(const Recording *recording, MemoryAccount *account)
{
    Notes *notes = &account->notes;
    const TraceLedger *ledger = &account->audit->ledger;
    if (memory_account_is_outdated(account))
        notes_add(notes, "RSS was %s by %s, so the ledger from %s is out of date",
                  units_size(account->latest.rss_bytes).text,
                  units_time(account->latest.time_ns).text, units_time(ledger->time_ns).text);
    note_unmeasured(recording, ledger, notes);

    int64_t other_bytes = ledger_bytes(ledger, LEDGER_OTHER);
    if (other_bytes < 0)
        notes_add(notes, "the rows claim %s more than RSS, so `other` is negative",
                  units_size(-other_bytes).text);
    if (!account->audit->is_whole)
        notes_add(notes,
                  "the ledger has no sites, because the trace lacks the reading that it builds on");

    if (ledger->sees_heap && pauses_total_ns(recording, 0, ledger->time_ns))
        notes_add(notes, "heap_free includes any live blocks that were allocated during a pause");
}

static void explain(MemoryAccounts *accounts, MemoryAccount *account)
{
    const Recording *recording = accounts->selection->recording;
    if (!account->audit) {
        notes_add(&account->notes,
                  "there is no ledger, because no detailed reading of this program "
                  "had been taken; a smaller --memory-interval takes them sooner");
        return;
    }
    uint32_t process = (uint32_t)(account->process - recording->processes.items);
    account->sites = resident_sites_new(accounts->selection, process, accounts->sites);
    account->has_much_free = pins_matter(recording, &account->audit->ledger);
    if (account->has_much_free)
        account->pins = pins_find(&account->process->memory, account->audit, accounts->pin_sites);
    add_notes(recording, account);
}

void memory_accounts_explain(MemoryAccounts *accounts, size_t count)
{
    for (size_t i = 0; i < MIN(count, accounts->count); i++)
        explain(accounts, &accounts->items[i]);
}
