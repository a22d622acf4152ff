#include "server/push_spool.h"

#include "base/units.h"

#include <pthread.h>
#include <string.h>

static const int64_t FIRST_BACK_OFF_NS = 500 * NS_PER_MS;
static const int64_t LONGEST_BACK_OFF_NS = 30 * NS_PER_SECOND;
/* Pyroscope refuses what is older than an hour, by its own clock. */
static const int64_t OLDEST_NS = 55 * NS_PER_SECOND * 60;

enum {
    MOST_SUSPECT_ATTEMPTS = 10, /* so that one request cannot hold up the rest for long */
    OUTAGE_ATTEMPTS = 8,        /* which take about a minute */
};

typedef struct {
    PushPlace place;
    int64_t unix_ns;
    size_t size;
    char json[];
} Request;

struct PushSpool {
    PushOutlet outlet;
    PushPlace resumed_after;
    int64_t failure_count; /* of the attempts since one was taken */

    pthread_mutex_t lock; /* for what follows */
    pthread_cond_t changed;
    PushLedger *ledger;
    GQueue requests; /* oldest first, without the one being sent */
    size_t size_bytes;
    int64_t back_off_ns; /* 0 unless the last attempt has failed */
};

void push_spool_tell(PushSpool *spool, unsigned trouble, const char *format, ...)
{
    if (atomic_fetch_or(&spool->ledger->told, 1u << trouble) & 1u << trouble)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *message = g_strconcat("--push: ", text, NULL);
    spool->outlet.tell(message);
}

static void tell_answer(PushSpool *spool, const PushAnswer *answer)
{
    static const char *const TEXTS[PUSH_OUTCOME_COUNT][2] = {
        [PUSH_UNREACHABLE] = {"the server does not answer", "profiles wait, and are tried again"},
        [PUSH_UNAVAILABLE] = {"the server is failing", "profiles wait, and are tried again"},
        [PUSH_LIMITED] = {"the server is at a limit", "profiles wait, and are tried again"},
        [PUSH_DENIED] = {"the server denies access",
                         "profiles are dropped. Check $SONDE_PUSH_TOKEN, or $SONDE_PUSH_USER and "
                         "$SONDE_PUSH_PASSWORD, and $SONDE_PUSH_TENANT"},
        [PUSH_REDIRECTED] = {"the server redirects", "profiles are dropped. Give the final URL"},
        [PUSH_REFUSED] = {"the server refuses a profile", "such profiles are dropped"},
    };
    if (answer->outcome != PUSH_TAKEN) {
        spool->failure_count++;
        push_spool_tell(spool, answer->outcome, "%s (%s); %s", TEXTS[answer->outcome][0],
                        answer->cause, TEXTS[answer->outcome][1]);
        return;
    }
    /* A recording of weeks sees several outages, and each deserves a word. */
    if (spool->failure_count >= OUTAGE_ATTEMPTS) {
        spool->ledger->told &= ~((1u << PUSH_OUTCOME_COUNT) - 1);
        spool->outlet.tell("--push: the server takes profiles again");
    }
    spool->failure_count = 0;
}

/* With the lock. */
static void settle(PushSpool *spool, Request *request, PushFate fate)
{
    spool->ledger->counts[fate]++;
    spool->ledger->waiting_count--;
    spool->size_bytes -= request->size;
    g_free(request);
    pthread_cond_broadcast(&spool->changed);
}

/* Chance keeps the machines of a fleet from all coming back at once. */
static void back_off(PushSpool *spool, int64_t at_least_ns)
{
    int64_t start_ns = g_get_monotonic_time() * NS_PER_US;
    double share = g_random_double_range(0.5, 1);
    pthread_mutex_lock(&spool->lock);
    spool->back_off_ns = CLAMP(2 * spool->back_off_ns, FIRST_BACK_OFF_NS, LONGEST_BACK_OFF_NS);
    for (bool waits = true; waits;) {
        int64_t until_ns = start_ns + at_least_ns + (int64_t)(share * (double)spool->back_off_ns);
        waits = !pthread_cond_clockwait(
            &spool->changed, &spool->lock, CLOCK_MONOTONIC,
            &(struct timespec){until_ns / NS_PER_SECOND, until_ns % NS_PER_SECOND});
    }
    pthread_mutex_unlock(&spool->lock);
}

static PushFate deliver(PushSpool *spool, const Request *request)
{
    for (int suspect_count = 0; g_get_real_time() * NS_PER_US - request->unix_ns < OLDEST_NS;) {
        PushAnswer answer = spool->outlet.post(spool->outlet.context, request->json);
        if (answer.may_be_its_fault && ++suspect_count == MOST_SUSPECT_ATTEMPTS)
            answer.outcome = PUSH_REFUSED;
        tell_answer(spool, &answer);
        if (answer.outcome == PUSH_TAKEN)
            return PUSH_FATE_SENT;
        if (answer.outcome >= PUSH_DENIED)
            return PUSH_FATE_REFUSED;
        back_off(spool, answer.retry_after_ns);
    }
    push_spool_tell(spool, PUSH_TROUBLE_TOO_OLD,
                    "profiles that have waited for nearly an hour are dropped");
    return PUSH_FATE_TOO_OLD;
}

static G_GNUC_NORETURN void *send_for_ever(void *context)
{
    PushSpool *spool = context;
    pthread_mutex_lock(&spool->lock);
    for (;;) {
        while (!spool->requests.length)
            pthread_cond_wait(&spool->changed, &spool->lock);
        Request *request = g_queue_pop_head(&spool->requests);
        pthread_mutex_unlock(&spool->lock);
        PushFate fate = deliver(spool, request);
        pthread_mutex_lock(&spool->lock);
        if (fate == PUSH_FATE_SENT)
            spool->back_off_ns = 0;
        spool->ledger->settled = request->place;
        settle(spool, request, fate);
    }
}

PushSpool *push_spool_start(PushOutlet outlet, PushLedger *ledger)
{
    PushSpool *spool = g_new(PushSpool, 1);
    *spool = (PushSpool){outlet, ledger->settled, .ledger = ledger};
    ledger->waiting_count = 0;
    pthread_mutex_init(&spool->lock, NULL);
    pthread_cond_init(&spool->changed, NULL);
    g_thread_unref(g_thread_new("sonde-push", send_for_ever, spool));
    return spool;
}

static bool is_after(PushPlace one, PushPlace other)
{
    return one.interval_end_ns != other.interval_end_ns
               ? one.interval_end_ns > other.interval_end_ns
               : one.ordinal > other.ordinal;
}

static Request *request_new(PushPlace place, int64_t unix_ns, const char *json)
{
    size_t size = strlen(json) + 1;
    Request *request = g_malloc(sizeof *request + size);
    *request = (Request){place, unix_ns, size};
    memcpy(request->json, json, size);
    return request;
}

void push_spool_add(PushSpool *spool, PushPlace place, int64_t unix_ns, const char *json)
{
    if (!is_after(place, spool->resumed_after))
        return;
    pthread_mutex_lock(&spool->lock);
    if (json) {
        Request *request = request_new(place, unix_ns, json);
        g_queue_push_tail(&spool->requests, request);
        spool->size_bytes += request->size;
        spool->ledger->waiting_count++;
    } else {
        spool->ledger->counts[PUSH_FATE_REFUSED]++;
    }
    bool is_full = spool->size_bytes > PUSH_SPOOL_BYTES;
    while (spool->size_bytes > PUSH_SPOOL_BYTES && spool->requests.length)
        settle(spool, g_queue_pop_head(&spool->requests), PUSH_FATE_NO_ROOM);
    pthread_cond_broadcast(&spool->changed);
    pthread_mutex_unlock(&spool->lock);

    if (!json)
        push_spool_tell(spool, PUSH_REFUSED, "a stack is too large for the server, and is dropped");
    if (is_full)
        push_spool_tell(spool, PUSH_TROUBLE_NO_ROOM,
                        "%s of profiles are waiting, so the oldest are dropped",
                        units_size(PUSH_SPOOL_BYTES).text);
}

void push_spool_drain(PushSpool *spool)
{
    pthread_mutex_lock(&spool->lock);
    spool->back_off_ns = 0;
    pthread_cond_broadcast(&spool->changed);
    while (spool->ledger->waiting_count)
        pthread_cond_wait(&spool->changed, &spool->lock);
    pthread_mutex_unlock(&spool->lock);
}
