#include "record/control_socket.h"

#include "base/descriptor.h"
#include "base/error.h"

#include <errno.h>
#include <poll.h>
#include <sys/epoll.h>
#include <unistd.h>

enum {
    MAX_ACCEPTS_IN_ROUND = 64,
    MAX_SILENT = 64, /* beyond this, the one that has been silent for longest is dropped */
};

struct ControlSocket {
    int fd;
    int epoll_fd;
    GQueue silent; /* calls that have yet to say what they want */
};

static bool watch(int epoll_fd, int fd)
{
    return epoll_ctl(epoll_fd, EPOLL_CTL_ADD, fd,
                     &(struct epoll_event){.events = EPOLLIN | EPOLLET}) == 0;
}

ControlSocket *control_socket_open(uint32_t root_pid, int epoll_fd, GError **error)
{
    g_autofree char *name =
        g_strdup_printf(CONTROL_NAME_PREFIX "%d-%u-%08x", getpid(), root_pid, g_random_int());
    struct sockaddr_un address;
    socklen_t length = control_address(name, &address);
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd >= 0 && bind(fd, (struct sockaddr *)&address, length) == 0 &&
        listen(fd, SOMAXCONN) == 0 && watch(epoll_fd, fd))
        return g_memdup2(&(ControlSocket){.fd = fd, .epoll_fd = epoll_fd}, sizeof(ControlSocket));

    error_set_errno(error, "cannot open its socket");
    if (fd >= 0)
        close(fd);
    return NULL;
}

void control_socket_free(ControlSocket *listener)
{
    g_queue_clear_full(&listener->silent, (GDestroyNotify)control_call_drop);
    close(listener->fd);
    g_free(listener);
}

void control_call_drop(ControlCall *call)
{
    close(call->fd);
    g_free(call);
}

void control_call_answer(ControlCall *call, ControlReply reply, const TraceParts *parts)
{
    reply.protocol = CONTROL_PROTOCOL;
    reply.part_count = parts ? (uint32_t)parts->count : 0;
    descriptor_send(call->fd, &reply, sizeof reply, -1);
    for (uint32_t i = 0; i < reply.part_count; i++)
        descriptor_send(call->fd, &parts->items[i], sizeof(TracePart), parts->items[i].fd);
    control_call_drop(call);
}

void control_call_fail(ControlCall *call, const char *reason)
{
    ControlReply reply = {.outcome = CONTROL_FAILED};
    g_strlcpy(reply.failure, reason, sizeof reply.failure);
    control_call_answer(call, reply, NULL);
}

static bool is_allowed(int fd)
{
    struct ucred peer;
    return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0 &&
           (peer.uid == geteuid() || peer.uid == 0);
}

static void accept_calls(ControlSocket *listener)
{
    for (int i = 0; i < MAX_ACCEPTS_IN_ROUND; i++) {
        int fd = accept4(listener->fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
        if (fd < 0)
            return;
        ControlCall *call = g_new0(ControlCall, 1);
        call->fd = fd;
        if (!is_allowed(fd)) {
            control_call_fail(call, "permission denied: only its owner and root may control it");
            continue;
        }
        watch(listener->epoll_fd, fd);
        g_queue_push_tail(&listener->silent, call);
    }
}

static bool is_well_formed(const ControlRequest *request)
{
    size_t room = request->action == CONTROL_MARK ? CONTROL_MAX_MARK_BYTES + 1 : PATH_MAX;
    return request->protocol == CONTROL_PROTOCOL && request->action < CONTROL_ACTION_COUNT &&
           memchr(request->text, '\0', room);
}

/* A client that gave up has told its user that nothing was done. */
static bool has_hung_up(int fd)
{
    return poll(&(struct pollfd){.fd = fd, .events = POLLRDHUP}, 1, 0) > 0;
}

void control_socket_take(ControlSocket *listener, GQueue *calls)
{
    if (poll(&(struct pollfd){.fd = listener->fd, .events = POLLIN}, 1, 0) != 0)
        accept_calls(listener); /* which is costly even when nobody calls */
    for (guint left = listener->silent.length; left > 0; left--) {
        ControlCall *call = g_queue_pop_head(&listener->silent);
        ssize_t size = recv(call->fd, &call->request, sizeof call->request, MSG_TRUNC);
        if (size < 0 && errno == EAGAIN)
            g_queue_push_tail(&listener->silent, call);
        else if (has_hung_up(call->fd))
            control_call_drop(call);
        else if (size != sizeof call->request || !is_well_formed(&call->request))
            control_call_fail(call, "it does not understand the request: is it another version?");
        else
            g_queue_push_tail(calls, call);
    }
    while (listener->silent.length > MAX_SILENT)
        control_call_drop(g_queue_pop_head(&listener->silent));
}
