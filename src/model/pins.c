#include "model/pins.h"

#include "base/units.h"
#include "model/ledger.h"

enum {
    STANDARD_ERRORS = 3,
    LEAST_FREE_PERCENT = 10, /* of RSS */
    LEAST_FREE_BYTES = MIB,
    /* A few intervals of live blocks can go without a sample, and then without an error too. */
    LEAST_FREE_INTERVALS = 6,
    LEAST_PINNED_PERCENT = 5, /* of heap_free */
};

bool pins_matter(const Recording *recording, const TraceLedger *ledger)
{
    const TraceSettings *settings = &recording->settings;
    uint64_t free_bytes = (uint64_t)ledger_bytes(ledger, LEDGER_HEAP_FREE);
    if (settings->heap_mode == HEAP_MODE_SAMPLED &&
        free_bytes < LEAST_FREE_INTERVALS * settings->heap_interval_bytes)
        return false;
    return free_bytes >= LEAST_FREE_BYTES &&
           100 * free_bytes >= LEAST_FREE_PERCENT * ledger->rss_bytes &&
           free_bytes > STANDARD_ERRORS * ledger->heap_error_bytes;
}

static Pins sum_by_site(const MemoryHistory *history, const Audit *audit, Sites *sites)
{
    g_auto(Interner) keys = {0};
    Pins sums = {0};
    for (size_t i = audit->first_pin; i < audit->end_pin; i++) {
        const TracePin *pin = &history->pins.items[i];
        SiteId id = sites_find(sites, pin->stack);
        uint32_t index = interner_add(&keys, &id, sizeof id, NULL);
        if (index >= sums.count)
            vec_push(&sums, (Pin){id, .site = sites_get(sites, id)});

        double error = (double)pin->error_bytes;
        Estimate pinned = {(int64_t)pin->span_bytes - (int64_t)pin->live_bytes, error * error};
        estimate_add(&sums.items[index].pinned_bytes, pinned);
        sites_vote(sites, pin->stack, pinned.value);
    }
    return sums;
}

static bool is_evident(Estimate pinned, int64_t free_bytes)
{
    return (double)pinned.value > STANDARD_ERRORS * sqrt(pinned.variance) &&
           100 * (double)pinned.value >= LEAST_PINNED_PERCENT * (double)free_bytes;
}

/* Each is an estimate of its own, so together they may overshoot. */
static void fit_into(Pins *pins, int64_t free_bytes)
{
    double claimed = 0;
    vec_each (pin, pins)
        claimed += (double)pin->pinned_bytes.value;
    double scale = MIN(1, (double)free_bytes / MAX(claimed, 1));
    vec_each (pin, pins) {
        Estimate *pinned = &pin->pinned_bytes;
        pinned->value = llround(MIN((double)pinned->value * scale, (double)free_bytes));
        pinned->value = MIN(pinned->value, free_bytes);
        pinned->variance *= scale * scale;
        free_bytes -= pinned->value;
    }
}

static int compare_pinned(const void *left, const void *right)
{
    const Pin *a = left, *b = right;
    int order = COMPARE(b->pinned_bytes.value, a->pinned_bytes.value);
    return order ? order : sites_compare(a->site, b->site);
}

Pins pins_find(const MemoryHistory *history, const Audit *audit, Sites *sites)
{
    int64_t free_bytes = ledger_bytes(&audit->ledger, LEDGER_HEAP_FREE);
    Pins sums = sum_by_site(history, audit, sites);
    Pins pins = {0};
    vec_each (sum, &sums) {
        if (is_evident(sum->pinned_bytes, free_bytes))
            vec_push(&pins, *sum);
    }
    vec_clear(&sums);
    vec_sort(&pins, compare_pinned);
    fit_into(&pins, free_bytes);
    return pins;
}
