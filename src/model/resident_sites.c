#include "model/resident_sites.h"

#include "base/units.h"

enum {
    LEAST_ABSENT_PERCENT = 10,
    LEAST_ABSENT_BYTES = 4 * MIB,
};

typedef struct {
    const Recording *recording;
    Sites *sites;
    Interner keys; /* in the order of the rows */
    ResidentSites rows;
} Tally;

static void add_piece(void *context, const Piece *piece)
{
    Tally *tally = context;
    StackId stack = recording_origin(tally->recording, piece->origin).stack;
    SiteId id = sites_find(tally->sites, stack);
    uint32_t key[] = {id.index, piece->kind};
    uint32_t index = interner_add(&tally->keys, key, sizeof key, NULL);
    if (index >= tally->rows.count)
        vec_push(&tally->rows,
                 (ResidentSite){id, sites_get(tally->sites, id), .kind = piece->kind});

    ResidentSite *row = &tally->rows.items[index];
    estimate_add(&row->size_bytes, piece->size_bytes);
    estimate_add(&row->resident_bytes, piece->resident_bytes);
    sites_vote(tally->sites, stack, piece->resident_bytes.value);
}

static int compare_resident(const void *left, const void *right)
{
    const ResidentSite *a = left, *b = right;
    int order = COMPARE(b->resident_bytes.value, a->resident_bytes.value);
    order = order ? order : COMPARE(b->size_bytes.value, a->size_bytes.value);
    order = order ? order : sites_compare(a->site, b->site);
    return order ? order : COMPARE(a->kind, b->kind);
}

ResidentSites resident_sites_new(const Selection *selection, uint32_t process, Sites *sites)
{
    Tally tally = {.recording = selection->recording, .sites = sites};
    resident_visit(selection, process, add_piece, &tally);
    interner_clear(&tally.keys);
    vec_sort(&tally.rows, compare_resident);
    return tally.rows;
}

bool resident_site_is_absent(const ResidentSite *site, int64_t rss_bytes)
{
    int64_t absent_bytes = site->size_bytes.value - site->resident_bytes.value;
    return absent_bytes > site->resident_bytes.value && absent_bytes >= LEAST_ABSENT_BYTES &&
           absent_bytes >= rss_bytes / 100 * LEAST_ABSENT_PERCENT;
}
