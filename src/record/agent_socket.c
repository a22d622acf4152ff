#include "record/agent_socket.h"

#include "base/error.h"
#include "base/vec.h"
#include "channel/zones.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

/* Anyone on the machine can connect. These bound what a stranger can make us hold and do. */
enum {
    MAX_SILENT_CALLERS = 256,
    MAX_CALLERS_IN_A_ROW = 2 * SOMAXCONN
};

struct AgentSocket {
    int fd;
    int epoll_fd;
    uint64_t secret;
    VEC(int) callers; /* connected, and not yet heard; the oldest first */
    size_t next_caller;
    size_t accepted_in_a_row;
    PidfdTaker take_pidfd; /* may be NULL */
    void *context;
};

static void watch(const AgentSocket *listener, int fd)
{
    epoll_ctl(listener->epoll_fd, EPOLL_CTL_ADD, fd,
              &(struct epoll_event){.events = EPOLLIN | EPOLLET});
}

AgentSocket *agent_socket_open(ChannelSettings *settings, int epoll_fd, GError **error)
{
    uint64_t random[2];
    if (getrandom(random, sizeof random, 0) != sizeof random) {
        error_set_errno(error, "getrandom");
        return NULL;
    }
    settings->socket_number = random[0];
    settings->secret = random[1];

    struct sockaddr_un address;
    socklen_t length = channel_socket_address(settings, &address);
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0 || bind(fd, (struct sockaddr *)&address, length) != 0 ||
        listen(fd, SOMAXCONN) != 0) {
        error_set_errno(error, "cannot open a socket for the agent");
        if (fd >= 0)
            close(fd);
        return NULL;
    }

    AgentSocket *listener = g_new(AgentSocket, 1);
    *listener = (AgentSocket){.fd = fd, .epoll_fd = epoll_fd, .secret = settings->secret};
    watch(listener, fd);
    return listener;
}

void agent_socket_close(AgentSocket *listener)
{
    vec_each (fd, &listener->callers)
        close(*fd);
    vec_clear(&listener->callers);
    close(listener->fd);
    g_free(listener);
}

/* Reading a mapping beyond its file's end would kill us, and so could a hole in huge pages. */
static ChannelHeader *map_memory(int fd, ChannelShape shape)
{
    if (shape.lane_count < 1 || shape.lane_count > CHANNEL_MAX_LANES ||
        shape.ring_bytes < CHANNEL_MIN_RING_BYTES || shape.ring_bytes > CHANNEL_MAX_RING_BYTES ||
        shape.ring_bytes & (shape.ring_bytes - 1) || shape.zone_ring_count > ZONE_MAX_RINGS)
        return NULL;

    struct stat status;
    struct statfs system;
    int seals = fcntl(fd, F_GET_SEALS);
    if (seals < 0 || !(seals & F_SEAL_SHRINK) || fstatfs(fd, &system) != 0 ||
        system.f_type != TMPFS_MAGIC || fstat(fd, &status) != 0 ||
        (size_t)status.st_size < channel_file_size(shape))
        return NULL;
    void *memory = mmap(NULL, channel_file_size(shape), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

typedef enum {
    HEARD,
    SILENT,
    NONSENSE
} Hearing;

static Hearing hear(const AgentSocket *listener, int fd, AgentArrival *arrival)
{
    *arrival = (AgentArrival){0};
    int memory_fd = -1;
    /* With room for exactly one descriptor, the kernel closes any others. */
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof memory_fd)];
    struct msghdr message = {.msg_iov = &(struct iovec){&arrival->hello, sizeof arrival->hello},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = CMSG_LEN(sizeof memory_fd)};
    ssize_t size = recvmsg(fd, &message, MSG_CMSG_CLOEXEC);
    /* If the caller sends and closes during that call, the kernel can report the end first. */
    if (size == 0) {
        message.msg_controllen = CMSG_LEN(sizeof memory_fd);
        size = recvmsg(fd, &message, MSG_CMSG_CLOEXEC);
    }
    if (size < 0)
        return errno == EAGAIN ? SILENT : NONSENSE;
    const struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
    if (rights && rights->cmsg_level == SOL_SOCKET && rights->cmsg_type == SCM_RIGHTS)
        memcpy(&memory_fd, CMSG_DATA(rights), sizeof memory_fd);

    struct ucred peer = {0};
    bool is_ours = size == sizeof arrival->hello && arrival->hello.secret == listener->secret &&
                   getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0 &&
                   peer.pid > 0;
    arrival->pid = (uint32_t)peer.pid;
    if (memory_fd >= 0) {
        arrival->memory = is_ours ? map_memory(memory_fd, arrival->hello.shape) : NULL;
        close(memory_fd);
    }
    return is_ours ? HEARD : NONSENSE;
}

static void hang_up(AgentSocket *listener, size_t index)
{
    int *caller = &listener->callers.items[index];
    close(*caller);
    memmove(caller, caller + 1, (--listener->callers.count - index) * sizeof *caller);
}

static bool accept_caller(AgentSocket *listener)
{
    if (listener->accepted_in_a_row++ == MAX_CALLERS_IN_A_ROW)
        return false;
    /* accept4 makes a socket before it finds that nobody is there, which costs far more. */
    if (poll(&(struct pollfd){.fd = listener->fd, .events = POLLIN}, 1, 0) == 0)
        return false;
    int fd = accept4(listener->fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (fd < 0)
        return false;
    if (listener->callers.count == MAX_SILENT_CALLERS) {
        hang_up(listener, 0);
        listener->next_caller--;
    }
    vec_push(&listener->callers, fd);
    return true;
}

void agent_socket_pass_pidfds(AgentSocket *listener, PidfdTaker take, void *context)
{
    listener->take_pidfd = take;
    listener->context = context;
}

static void pass_pidfd(const AgentSocket *listener, int fd, uint32_t pid)
{
    enum {
        PEER_PIDFD = 77 /* SO_PEERPIDFD, which our headers may be too old for */
    };
    int pidfd;
    if (getsockopt(fd, SOL_SOCKET, PEER_PIDFD, &pidfd, &(socklen_t){sizeof pidfd}) == 0)
        listener->take_pidfd(listener->context, pid, pidfd);
}

bool agent_socket_next(AgentSocket *listener, AgentArrival *arrival)
{
    while (listener->next_caller < listener->callers.count || accept_caller(listener)) {
        int fd = listener->callers.items[listener->next_caller];
        Hearing hearing = hear(listener, fd, arrival);
        if (hearing == SILENT) {
            watch(listener, fd);
            listener->next_caller++;
            continue;
        }
        if (hearing == HEARD && listener->take_pidfd)
            pass_pidfd(listener, fd, arrival->pid);
        hang_up(listener, listener->next_caller);
        if (hearing == HEARD)
            return true;
    }
    listener->next_caller = listener->accepted_in_a_row = 0;
    return false;
}

void agent_arrival_dismiss(AgentArrival *arrival)
{
    if (!arrival->memory)
        return;
    arrival->memory->closed = 1;
    munmap(arrival->memory, channel_file_size(arrival->hello.shape));
    arrival->memory = NULL;
}
