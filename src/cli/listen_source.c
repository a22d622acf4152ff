#include "cli/listen_source.h"

#include "base/units.h"

#include <malloc.h>

static void unload(ListenSource *source)
{
    g_clear_pointer(&source->reader, trace_reader_free);
    g_clear_pointer(&source->sources, sources_free);
    malloc_trim(0);
}

static void begin_loading(ListenSource *source, uint64_t start)
{
    Recording *recording = recording_new();
    source->reader = trace_reader_new(recording_add, recording);
    source->sources = sources_of_recording(source->web.names[0], recording,
                                           &source->web.invocation->settings.source);
    source->start = source->end = start;
}

static Sources *lend(void *context, GError **error)
{
    ListenSource *source = context;
    FeedExtent extent = trace_feed_extent(source->feed);
    if (source->sources && source->start != extent.oldest)
        unload(source);
    if (!source->sources)
        begin_loading(source, extent.oldest);

    if (trace_feed_pour(source->feed, source->reader, &source->end, extent.end, error))
        sources_recording(source->sources)->extent = trace_reader_extent(source->reader);
    else
        unload(source);
    source->web.is_live = !extent.has_ended;
    source->asked_us = g_get_monotonic_time();
    return source->sources;
}

void listen_source_init(ListenSource *source, TraceFeed *feed, const Invocation *invocation,
                        char *const *names)
{
    *source = (ListenSource){
        {invocation, names, true, PTHREAD_MUTEX_INITIALIZER, lend, source},
        .feed = feed,
    };
}

void listen_source_release(ListenSource *source, int64_t idle_ns)
{
    if (pthread_mutex_trylock(&source->web.lock) != 0)
        return;
    if (source->sources && (g_get_monotonic_time() - source->asked_us) * NS_PER_US >= idle_ns)
        unload(source);
    pthread_mutex_unlock(&source->web.lock);
}
