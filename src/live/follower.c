#include "live/follower.h"

#include "base/error.h"
#include "base/units.h"
#include "channel/stamp.h"

#include <errno.h>
#include <pthread.h>
#include <time.h>

enum {
    SLICE_BYTES = 128 << 10, /* read at a time, with the lock held */
    REST_FACTOR = 100,
};
static const int64_t REST_NS = NS_PER_SECOND;
static const int64_t GLANCE_NS = 200 * NS_PER_MS;

struct Follower {
    TraceFeed *feed;
    int64_t unix_lead_ns;
    pthread_t thread;

    pthread_mutex_t lock;
    pthread_cond_t stopping;
    bool is_stopping;
    bool was_asked;
    size_t window_count; /* that are open */
    RunningSums *sums;
    TraceReader *reader;
    uint64_t offset;
    bool is_at_end; /* for good */
    GError *failure;
};

static int64_t clock_ns(clockid_t clock)
{
    return (int64_t)stamp_clock_ns(clock);
}

static const Vitals *vitals_of(const Follower *follower)
{
    return running_sums_vitals(follower->sums);
}

static int64_t now_ns(const Follower *follower)
{
    int64_t unix_ns = clock_ns(CLOCK_MONOTONIC) + follower->unix_lead_ns;
    return MAX(unix_ns - (int64_t)vitals_of(follower)->settings.start_unix_ns,
               running_sums_frontier_ns(follower->sums));
}

static void start_over(Follower *follower, uint64_t offset)
{
    g_clear_pointer(&follower->reader, trace_reader_free);
    g_clear_pointer(&follower->sums, running_sums_free);
    follower->sums = running_sums_new();
    follower->reader = trace_reader_new(running_sums_add, follower->sums);
    follower->offset = offset;
    g_clear_error(&follower->failure);
}

/* With the lock. Returns whether there is more to read at once. */
static bool read_slice(Follower *follower)
{
    FeedExtent extent = trace_feed_extent(follower->feed);
    if (follower->offset < extent.oldest && !follower->window_count)
        start_over(follower, extent.oldest);
    uint64_t end = MIN(extent.end, follower->offset + SLICE_BYTES);
    if (follower->failure ||
        (end > follower->offset && !trace_feed_pour(follower->feed, follower->reader,
                                                    &follower->offset, end, &follower->failure)))
        return false;
    follower->is_at_end = extent.has_ended && end == extent.end;
    if (follower->is_at_end)
        running_sums_finish(follower->sums);
    return end < extent.end;
}

static void *keep_up(void *context)
{
    Follower *follower = context;
    pthread_mutex_lock(&follower->lock);
    while (!follower->is_stopping) {
        int64_t before_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
        bool has_more = read_slice(follower);
        int64_t work_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns;

        int64_t rest_ns = follower->was_asked ? NS_PER_MS : work_ns * REST_FACTOR;
        int64_t until_ns = clock_ns(CLOCK_MONOTONIC) + MAX(rest_ns, has_more ? 0 : REST_NS);
        pthread_cond_clockwait(
            &follower->stopping, &follower->lock, CLOCK_MONOTONIC,
            &(struct timespec){until_ns / NS_PER_SECOND, until_ns % NS_PER_SECOND});
    }
    pthread_mutex_unlock(&follower->lock);
    return NULL;
}

static void destroy(Follower *follower)
{
    trace_reader_free(follower->reader);
    running_sums_free(follower->sums);
    g_clear_error(&follower->failure);
    pthread_cond_destroy(&follower->stopping);
    pthread_mutex_destroy(&follower->lock);
    g_free(follower);
}

Follower *follower_new(TraceFeed *feed, int64_t unix_lead_ns, GError **error)
{
    Follower *follower = g_new(Follower, 1);
    *follower = (Follower){feed, unix_lead_ns, .lock = PTHREAD_MUTEX_INITIALIZER,
                           .stopping = PTHREAD_COND_INITIALIZER};
    start_over(follower, trace_feed_extent(feed).oldest);
    errno = pthread_create(&follower->thread, NULL, keep_up, follower);
    if (!errno)
        return follower;
    error_set_errno(error, "cannot start a thread to follow the recording");
    destroy(follower);
    return NULL;
}

void follower_free(Follower *follower)
{
    pthread_mutex_lock(&follower->lock);
    follower->is_stopping = true;
    pthread_cond_signal(&follower->stopping);
    pthread_mutex_unlock(&follower->lock);
    pthread_join(follower->thread, NULL);
    destroy(follower);
}

/* With the lock, which it lets go of meanwhile. Reads up to a watermark and an offset. */
static bool reach(Follower *follower, int64_t watermark_ns, uint64_t offset, Patience patience,
                  GError **error)
{
    for (;;) {
        bool has_more = read_slice(follower);
        follower->was_asked = true;
        if (follower->failure)
            return error_set(error, "%s", follower->failure->message);
        int64_t reached_ns = vitals_of(follower)->watermark_ns;
        if (follower->is_at_end)
            return reached_ns >= 0 || error_set(error, "the recording has ended without any data");
        if (reached_ns >= watermark_ns && follower->offset >= offset)
            return true;

        uint64_t read_until = follower->offset;
        pthread_mutex_unlock(&follower->lock);
        if (!has_more)
            trace_feed_wait(follower->feed, read_until, GLANCE_NS);
        bool gives_up = patience.has_run_out(patience.context);
        pthread_mutex_lock(&follower->lock);
        if (gives_up)
            return error_set(error, "the request was given up");
    }
}

Window *follower_open(Follower *follower, Measure measure, int64_t time_ns, int64_t duration_ns,
                      Patience patience, GError **error)
{
    Window *window = NULL;
    pthread_mutex_lock(&follower->lock);
    if (reach(follower, 0, 0, patience, error)) {
        int64_t earliest_ns = now_ns(follower);
        window = running_sums_open(follower->sums, measure, MAX(time_ns, earliest_ns), duration_ns,
                                   error);
    }
    follower->window_count += window != NULL;
    pthread_mutex_unlock(&follower->lock);
    return window;
}

Profile *follower_collect(Follower *follower, Window *window, Patience patience, GError **error)
{
    Profile *profile = NULL;
    pthread_mutex_lock(&follower->lock);
    if (reach(follower, window->to_ns, 0, patience, error))
        profile = running_sums_profile(follower->sums, window, error);
    running_sums_close(follower->sums, window);
    follower->window_count--;
    pthread_mutex_unlock(&follower->lock);
    return profile;
}

bool follower_state(Follower *follower, Patience patience, FollowerState *state, GError **error)
{
    uint64_t end = trace_feed_extent(follower->feed).end;
    pthread_mutex_lock(&follower->lock);
    bool is_reached = reach(follower, 0, end, patience, error);
    if (is_reached)
        *state = (FollowerState){*vitals_of(follower), now_ns(follower), follower->offset};
    pthread_mutex_unlock(&follower->lock);
    return is_reached;
}
