#include "agent/link.h"

#include "agent/allocator.h"
#include "agent/next.h"
#include "agent/pages.h"
#include "channel/stamp.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    SAMPLED_RING_BYTES = 1 << 20,
    NAP_NS = 100000,
    LIFE_CHECK_NS = 50000000,
};
static const uint64_t PATIENCE_NS = 1000000000, EXACT_PATIENCE_NS = 10000000000;

Link *agent_link;

/* Unlike the Link, these survive a fork. */
static ChannelHeader *inherited_memory;
static ChannelShape inherited_shape;
static THREAD_LOCAL uint64_t expected_fork_id;

static THREAD_LOCAL bool is_connecting;
static THREAD_LOCAL uint32_t thread_id;

uint32_t link_thread_id(void)
{
    if (unlikely(!thread_id)) {
        /* The kernel's ABI makes a thread's clock from its id in this way. */
        clockid_t clock = 0;
        pthread_getcpuclockid(pthread_self(), &clock);
        thread_id = ~(uint32_t)clock >> 3;
    }
    return thread_id;
}

bool link_prepare(void)
{
    static void *_Atomic memory;
    agent_link = pages_map_once(&memory, sizeof *agent_link, true);
    return agent_link != NULL;
}

void link_expect_fork(uint64_t fork_id)
{
    expected_fork_id = fork_id;
}

static uint64_t soft_limit(int resource)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    syscall(SYS_prlimit64, 0, resource, NULL, &limit);
    return limit.rlim_cur;
}

/* Takes little of a limited address space, and stays under the limit on file size, which applies
 * to a memfd and is enforced with a fatal signal. */
static bool choose_shape(ChannelShape *shape)
{
    bool exact = agent_settings.heap == CHANNEL_HEAP_EXACT;
    *shape = (ChannelShape){agent_settings.lane_count,
                            exact ? CHANNEL_MAX_RING_BYTES : SAMPLED_RING_BYTES,
                            agent_settings.lane_count};
    uint64_t file_limit = soft_limit(RLIMIT_FSIZE);
    uint64_t space_budget = soft_limit(RLIMIT_AS) / 64;

    while (channel_size(*shape) > file_limit || channel_size(*shape) > space_budget) {
        if (shape->lane_count > 1 &&
            (shape->lane_count > 4 || shape->ring_bytes == CHANNEL_MIN_RING_BYTES))
            shape->lane_count /= 2;
        else if (shape->ring_bytes > CHANNEL_MIN_RING_BYTES)
            shape->ring_bytes /= 2;
        else
            break;
    }
    while (shape->zone_ring_count > ZONE_MAX_RINGS ||
           (shape->zone_ring_count &&
            (channel_file_size(*shape) > file_limit || zone_memory_size(*shape) > space_budget)))
        shape->zone_ring_count--;
    errno = EFBIG;
    return channel_size(*shape) <= file_limit;
}

/* A child's memory replaces its parent's in place where it can. If the fork came from a signal
 * handler, the interrupted code may still hold a pointer into it. */
static bool map_memory(int fd, ChannelShape shape)
{
    size_t size = channel_size(shape);
    bool in_place = inherited_memory && size == channel_size(inherited_shape);
    if (inherited_memory && !in_place)
        syscall(SYS_munmap, inherited_memory, channel_size(inherited_shape));

    long memory = syscall(SYS_mmap, in_place ? inherited_memory : NULL, size,
                          PROT_READ | PROT_WRITE, MAP_SHARED | (in_place ? MAP_FIXED : 0), fd, 0L);
    inherited_memory = memory == -1 ? NULL : (ChannelHeader *)memory;
    inherited_shape = shape;
    if (memory == -1)
        return false;
    syscall(SYS_madvise, memory, size, MADV_DONTDUMP);
    return true;
}

/* Returns the descriptor of the mapped memory, or -1 with errno. */
static int create_memory(ChannelShape *shape)
{
    if (!choose_shape(shape))
        return -1;
    int fd = (int)syscall(SYS_memfd_create, CHANNEL_MEMORY_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd < 0)
        return -1;
    if (syscall(SYS_ftruncate, fd, channel_file_size(*shape)) == 0 &&
        syscall(SYS_fcntl, fd, F_ADD_SEALS, F_SEAL_SHRINK) == 0 && map_memory(fd, *shape))
        return fd;
    syscall(SYS_close, fd);
    return -1;
}

static int open_socket(void)
{
    return (int)syscall(SYS_socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

static bool send_hello(int socket_fd, ChannelHello *hello, int memory_fd)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof memory_fd)] = {0};
    struct iovec body = {hello, sizeof *hello};
    struct msghdr message = {.msg_iov = &body, .msg_iovlen = 1};
    if (memory_fd >= 0) {
        message.msg_control = control;
        message.msg_controllen = sizeof control;
        struct cmsghdr *rights = (struct cmsghdr *)control;
        rights->cmsg_len = CMSG_LEN(sizeof memory_fd);
        rights->cmsg_level = SOL_SOCKET;
        rights->cmsg_type = SCM_RIGHTS;
        memcpy(CMSG_DATA(rights), &memory_fd, sizeof memory_fd);
    }
    return syscall(SYS_sendmsg, socket_fd, &message, MSG_NOSIGNAL) == sizeof *hello;
}

static bool hand_over_memory(int socket_fd)
{
    ChannelHello hello = {
        .secret = agent_settings.secret,
        .stamp = stamp_now(agent_settings.use_counter),
        .fork_id = expected_fork_id,
        .pid = (uint32_t)syscall(SYS_getpid),
        .parent_pid = (uint32_t)syscall(SYS_getppid),
        .is_forked = inherited_memory != NULL,
        .malloc_hidden = !next_malloc_is_ours(),
        .malloc_is_glibcs = allocator_is_glibcs(),
        .tracks_mappings = agent_tracks_mappings,
    };
    expected_fork_id = 0;
    thread_id = 0;
    int memory_fd = create_memory(&hello.shape);
    hello.failure = memory_fd < 0 ? (uint32_t)errno : 0;

    bool sent = send_hello(socket_fd, &hello, memory_fd);
    if (memory_fd < 0)
        return false;
    syscall(SYS_close, memory_fd);
    agent_link->header = inherited_memory;
    agent_link->shape = hello.shape;
    return sent;
}

static bool meet_recorder(void)
{
    int fd = open_socket();
    if (fd < 0)
        return false;
    struct sockaddr_un address;
    socklen_t length = channel_socket_address(&agent_settings, &address);
    bool met = syscall(SYS_connect, fd, &address, length) == 0 && hand_over_memory(fd);
    syscall(SYS_close, fd);
    return met;
}

__attribute__((noinline)) bool link_connect(void)
{
    if (!agent_settings.protocol || is_connecting)
        return false;

    KEEP_ERRNO;
    is_connecting = true;
    LinkState expected = LINK_NEW;
    if (atomic_compare_exchange_strong(&agent_link->state, &expected, LINK_CONNECTING))
        agent_link->state = meet_recorder() ? LINK_UP : LINK_DOWN;
    is_connecting = false;
    return link_is_open();
}

/* The kernel frees the socket's name when the recorder dies, even if nobody reaps it. Trying to
 * take the name, unlike connecting, leaves nothing in the queue of a recorder that is stopped. */
static bool recorder_is_dead(void)
{
    int fd = open_socket();
    if (fd < 0)
        return false;
    struct sockaddr_un address;
    socklen_t length = channel_socket_address(&agent_settings, &address);
    bool is_dead = syscall(SYS_bind, fd, &address, length) == 0;
    syscall(SYS_close, fd);
    return is_dead;
}

static uint64_t recorder_progress(void)
{
    uint64_t progress = 1;
    for (size_t i = 0; i < agent_link->shape.lane_count; i++)
        progress += atomic_load_explicit(&agent_link->header->rings[i].tail, memory_order_relaxed);
    ZoneMemory *zones = agent_link->zones.memory;
    for (size_t i = 0; zones && i < agent_link->shape.zone_ring_count; i++)
        progress += atomic_load_explicit(&zones->ends[i].tail, memory_order_relaxed);
    return progress;
}

__attribute__((noinline)) bool link_wait(LinkPatience *patience)
{
    KEEP_ERRNO;
    uint64_t progress = recorder_progress();
    if (progress == agent_link->stalled_at)
        return false;

    uint64_t now_ns = stamp_clock_ns(CLOCK_MONOTONIC);
    if (progress != patience->progress)
        *patience = (LinkPatience){progress, now_ns, now_ns};
    if (now_ns - patience->checked_ns > LIFE_CHECK_NS) {
        patience->checked_ns = now_ns;
        if (recorder_is_dead()) {
            agent_link->state = LINK_DOWN;
            return false;
        }
    }
    bool exact = agent_settings.heap == CHANNEL_HEAP_EXACT;
    if (now_ns - patience->since_ns > (exact ? EXACT_PATIENCE_NS : PATIENCE_NS)) {
        agent_link->stalled_at = progress;
        return false;
    }
    syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = NAP_NS}, NULL);
    return true;
}
