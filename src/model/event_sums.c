#include "model/event_sums.h"

#include "base/parallel.h"

void event_sums_reset(EventSums *sums)
{
    vec_each (sum, sums)
        sums->places.items[sum->key] = 0;
    sums->count = 0;
}

void event_sums_clear(EventSums *sums)
{
    vec_clear(&sums->places);
    vec_clear(sums);
}

typedef struct {
    const EventSource *source;
    VEC(size_t) pages;
    size_t job_count;
} Backlog;

static void sum_pages(void *context, size_t job)
{
    const Backlog *backlog = context;
    const EventSource *source = backlog->source;
    g_auto(EventSums) sums = {0};
    for (size_t i = job; i < backlog->pages.count; i += backlog->job_count) {
        size_t page = backlog->pages.items[i];
        source->read(source->context, page * source->page_size, (page + 1) * source->page_size,
                     &sums);
        vec_append(&source->index->items[page], sums.items, sums.count);
        event_sums_reset(&sums);
    }
}

static void sum_missing_pages(const EventSource *source, size_t first_page, size_t end_page)
{
    Backlog backlog = {.source = source};
    vec_extend_to(source->index, end_page);
    for (size_t page = first_page; page < end_page; page++) {
        if (!source->index->items[page].count)
            vec_push(&backlog.pages, page);
    }
    backlog.job_count = MIN(backlog.pages.count, parallel_width());
    parallel_run(backlog.job_count, sum_pages, &backlog);
    vec_clear(&backlog.pages);
}

static void add_page(EventSums *sums, const EventPage *page)
{
    for (size_t i = 0; i < page->count; i++) {
        const EventSum *term = &page->items[i];
        if (i + EVENT_SUMS_LOOKAHEAD < page->count)
            event_sums_expect(sums, term[EVENT_SUMS_LOOKAHEAD].key);
        EventSum *sum = event_sums_find(sums, term->key);
        sum->event_count += term->event_count;
        estimate_add(&sum->count, term->count);
        estimate_add(&sum->value, term->value);
        sum->largest = MAX(sum->largest, term->largest);
    }
}

void event_sums_add_run(EventSums *sums, const EventSource *source, size_t first, size_t end)
{
    size_t size = source->page_size;
    size_t first_page = (first + size - 1) / size, end_page = end / size;
    if (first_page < end_page) {
        sum_missing_pages(source, first_page, end_page);
        source->read(source->context, first, first_page * size, sums);
        for (size_t page = first_page; page < end_page; page++)
            add_page(sums, &source->index->items[page]);
        first = end_page * size;
    }
    source->read(source->context, first, end, sums);
}

void event_index_truncate(EventIndex *index, size_t page_count)
{
    for (; index->count > page_count; index->count--)
        vec_clear(vec_last(index));
}

void event_index_clear(EventIndex *index)
{
    event_index_truncate(index, 0);
    vec_clear(index);
}
