#include "record/perf_events.h"

#include "base/error.h"
#include "base/units.h"
#include "record/perf_registers.h"
#include "record/procfs.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    MAX_SAMPLE_RING_BYTES = 4 << 20,
    MIN_SAMPLE_RING_BYTES = 64 << 10,
    MAX_TASK_RING_BYTES = 256 << 10,
    ALL_RINGS_BYTES = 128 << 20,
    /* A sample takes its full stack size in the ring, however little of it is in use. */
    MIN_SAMPLES_IN_RING = 8,
};

static struct perf_event_attr common_attributes(const PerfEvents *events, size_t ring_bytes)
{
    return (struct perf_event_attr){
        .size = sizeof(struct perf_event_attr),
        .type = PERF_TYPE_SOFTWARE,
        .sample_type = PERF_COMMON_FIELDS,
        .read_format = PERF_FORMAT_LOST,
        .sample_id_all = 1,
        .disabled = 1,
        .enable_on_exec = !events->request.is_running,
        .inherit = 1,
        .exclude_hv = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
        .watermark = 1,
        .wakeup_watermark = (uint32_t)(ring_bytes / 4),
    };
}

static struct perf_event_attr task_attributes(const PerfEvents *events, size_t ring_bytes)
{
    struct perf_event_attr attributes = common_attributes(events, ring_bytes);
    attributes.config = PERF_COUNT_SW_DUMMY;
    attributes.exclude_kernel = 1;
    attributes.task = attributes.comm = attributes.comm_exec = 1;
    attributes.mmap = attributes.mmap2 = attributes.build_id = 1;
    attributes.context_switch = events->source != CPU_SOURCE_NONE || events->request.wants_waits;
    return attributes;
}

static struct perf_event_attr sample_attributes(const PerfEvents *events, RingKind kind,
                                                size_t ring_bytes)
{
    struct perf_event_attr attributes = common_attributes(events, ring_bytes);
    if (kind == RING_SWITCH_SAMPLES) {
        attributes.config = PERF_COUNT_SW_CONTEXT_SWITCHES;
        attributes.sample_period = 1;
    } else if (events->source == CPU_SOURCE_CYCLES) {
        attributes.type = PERF_TYPE_HARDWARE;
        attributes.config = PERF_COUNT_HW_CPU_CYCLES;
        attributes.freq = 1;
        attributes.sample_freq = events->frequency_hz;
    } else {
        attributes.config = PERF_COUNT_SW_CPU_CLOCK;
        attributes.sample_period = (uint64_t)NS_PER_SECOND / MAX(events->frequency_hz, 1);
    }
    attributes.sample_type |=
        PERF_SAMPLE_ID | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    attributes.sample_regs_user = PERF_USER_REGISTERS;
    attributes.sample_stack_user = events->stack_bytes;
    attributes.exclude_callchain_user = 1;
    attributes.exclude_kernel = attributes.exclude_callchain_kernel =
        events->source == CPU_SOURCE_USER_CLOCK;
    return attributes;
}

static int open_event(struct perf_event_attr *attributes, uint32_t pid, int cpu)
{
    int fd = (int)syscall(SYS_perf_event_open, attributes, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
    if (fd >= 0 || errno != EINVAL || !(attributes->read_format || attributes->build_id))
        return fd;
    /* We can do without these, which came in Linux 6.0 and 5.12. */
    if (attributes->read_format)
        attributes->read_format = 0;
    else
        attributes->build_id = 0;
    return open_event(attributes, pid, cpu);
}

int perf_events_probe(CpuSource source)
{
    PerfEvents events = {.source = source, .frequency_hz = 1, .stack_bytes = PERF_MAX_STACK_BYTES};
    struct perf_event_attr attributes = sample_attributes(&events, RING_CPU_SAMPLES, 0);
    int fd = open_event(&attributes, 0, -1);
    return fd < 0 ? errno : close(fd);
}

static size_t page_bytes(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

static void close_rings(PerfEvents *events)
{
    vec_each (ring, &events->rings) {
        vec_each (fd, &ring->followers)
            close(*fd);
        vec_clear(&ring->followers);
        munmap(ring->control, page_bytes() + ring->size);
        close(ring->fd);
    }
    vec_clear(&events->rings);
}

typedef enum {
    OPENED,
    REFUSED,
    NO_MEMORY
} Outcome;

static int open_for_ring(const PerfEvents *events, const PerfRing *ring, uint32_t tid)
{
    struct perf_event_attr attributes = ring->kind == RING_TASKS
                                            ? task_attributes(events, ring->size)
                                            : sample_attributes(events, ring->kind, ring->size);
    return open_event(&attributes, tid, (int)ring->cpu);
}

static Outcome open_ring(PerfEvents *events, uint32_t pid, PerfRing ring, GError **error)
{
    ring.fd = open_for_ring(events, &ring, pid);
    if (ring.fd < 0) {
        error_set_errno(error, "perf_event_open");
        return REFUSED;
    }
    ring.control =
        mmap(NULL, page_bytes() + ring.size, PROT_READ | PROT_WRITE, MAP_SHARED, ring.fd, 0);
    if (ring.control == MAP_FAILED) {
        error_set_errno(error, "too little locked memory for perf_event (see `ulimit -l`)");
        close(ring.fd);
        return NO_MEMORY;
    }
    ring.bytes = (const uint8_t *)ring.control + page_bytes();
    vec_push(&events->rings, ring);
    return OPENED;
}

/* An inherited event can be mapped only if it is bound to one CPU. */
static Outcome open_rings(PerfEvents *events, uint32_t pid, size_t sample_ring_bytes,
                          GError **error)
{
    size_t stack_bytes = sample_ring_bytes / MIN_SAMPLES_IN_RING;
    events->stack_bytes = (uint32_t)MIN(stack_bytes, PERF_MAX_STACK_BYTES);

    Outcome outcome = OPENED;
    for (uint32_t cpu = 0; cpu < events->cpu_count && outcome == OPENED; cpu++) {
        PerfRing tasks = {.cpu = cpu, .size = MIN(sample_ring_bytes / 2, MAX_TASK_RING_BYTES)};
        PerfRing samples = {.cpu = cpu, .size = sample_ring_bytes, .kind = RING_CPU_SAMPLES};
        PerfRing switches = {
            .cpu = cpu, .size = sample_ring_bytes / 2, .kind = RING_SWITCH_SAMPLES};
        outcome = open_ring(events, pid, tasks, error);
        if (outcome == REFUSED && errno == ENODEV && cpu > 0) {
            g_clear_error(error); /* it is offline */
            outcome = OPENED;
            continue;
        }
        if (outcome == OPENED && events->source != CPU_SOURCE_NONE)
            outcome = open_ring(events, pid, samples, error);
        if (outcome == OPENED && events->wait_source == WAIT_SOURCE_SWITCH_STACKS)
            outcome = open_ring(events, pid, switches, error);
    }
    if (outcome != OPENED)
        close_rings(events);
    return outcome;
}

static bool open_largest_rings(PerfEvents *events, uint32_t pid, GError **error)
{
    size_t size = MAX_SAMPLE_RING_BYTES;
    while (size * events->cpu_count > ALL_RINGS_BYTES &&
           size > MIN_SAMPLES_IN_RING * PERF_MAX_STACK_BYTES * 2)
        size /= 2;

    Outcome outcome = NO_MEMORY;
    for (; outcome == NO_MEMORY && size >= MIN_SAMPLE_RING_BYTES; size /= 2) {
        g_clear_error(error);
        outcome = open_rings(events, pid, size, error);
    }
    return outcome == OPENED;
}

/* Returns 0, or an errno value. A thread that has ended meanwhile is no failure. */
static int follow(PerfEvents *events, uint32_t tid)
{
    vec_each (ring, &events->rings) {
        int fd = open_for_ring(events, ring, tid);
        if (fd < 0)
            return errno == ESRCH ? 0 : errno;
        vec_push(&ring->followers, fd);
        if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) != 0)
            return errno;
    }
    return 0;
}

static void control(const PerfRing *ring, unsigned long request)
{
    ioctl(ring->fd, request, 0);
    vec_each (fd, &ring->followers)
        ioctl(*fd, request, 0);
}

/* A thread that starts meanwhile may or may not have inherited its creator's events, so it gets its
 * own as well, and the reader drops what comes twice. It can be missed only if each of several
 * generations is born just ahead of us. */
static bool follow_all_threads(PerfEvents *events, GError **error)
{
    enum {
        MAX_PASSES = 4
    };
    g_autoptr(GHashTable) followed = g_hash_table_new(NULL, NULL);
    g_hash_table_add(followed, GUINT_TO_POINTER(events->request.pid));
    bool found_new = true;
    for (int pass = 0; pass < MAX_PASSES && found_new; pass++) {
        found_new = false;
        g_autoptr(GArray) tids = procfs_threads(events->request.pid);
        for (guint i = 0; i < tids->len; i++) {
            uint32_t tid = g_array_index(tids, uint32_t, i);
            if (!g_hash_table_add(followed, GUINT_TO_POINTER(tid)))
                continue;
            found_new = true;
            int failure = follow(events, tid);
            if (failure)
                return error_set(error, "perf_event_open for thread %u: %s", tid,
                                 g_strerror(failure));
        }
    }
    return true;
}

void perf_events_start(const PerfEvents *events)
{
    vec_each (ring, &events->rings)
        control(ring, PERF_EVENT_IOC_ENABLE);
}

void perf_events_sample_switches(const PerfEvents *events, bool is_on)
{
    vec_each (ring, &events->rings) {
        if (ring->kind == RING_SWITCH_SAMPLES)
            control(ring, is_on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE);
    }
}

void perf_events_sample(const PerfEvents *events, bool is_on)
{
    vec_each (ring, &events->rings) {
        if (ring->kind != RING_TASKS)
            control(ring, is_on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE);
    }
}

PerfEvents *perf_events_open(PerfRequest request, GError **error)
{
    /* Cycles of user code alone are not on the list. The kernel keeps their rate steady however
     * much of the time goes to itself, and so system time could not be told from the gaps. */
    static const CpuSource BEST_FIRST[] = {CPU_SOURCE_CYCLES, CPU_SOURCE_CLOCK,
                                           CPU_SOURCE_USER_CLOCK};

    PerfEvents *events = g_new0(PerfEvents, 1);
    events->request = request;
    events->cpu_count = (uint32_t)sysconf(_SC_NPROCESSORS_CONF);
    int64_t limit_hz = procfs_kernel_setting("perf_event_max_sample_rate", request.frequency_hz);
    events->frequency_hz = (uint32_t)MIN(request.frequency_hz, limit_hz);

    bool is_open = false;
    for (size_t i = 0; i < G_N_ELEMENTS(BEST_FIRST) && !is_open; i++) {
        events->source = events->frequency_hz ? BEST_FIRST[i] : CPU_SOURCE_NONE;
        if (request.wants_waits)
            events->wait_source = BEST_FIRST[i] == CPU_SOURCE_USER_CLOCK
                                      ? WAIT_SOURCE_SWITCHES
                                      : WAIT_SOURCE_SWITCH_STACKS;
        is_open = open_largest_rings(events, request.pid, error);
    }
    if (is_open && (!request.is_running || follow_all_threads(events, error)))
        return events;
    perf_events_free(events);
    return NULL;
}

void perf_events_free(PerfEvents *events)
{
    close_rings(events);
    g_free(events);
}
