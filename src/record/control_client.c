#include "record/control_client.h"

#include "base/descriptor.h"
#include "base/error.h"
#include "base/vec.h"
#include "record/procfs.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    FIND_PATIENCE_S = 5,
    UNRELATED_PATIENCE_S = 1,
    ACTION_PATIENCE_S = 30, /* well over what snapshot_order.h allows itself */
    MAX_GENERATIONS = 4096,
    UNRELATED = MAX_GENERATIONS,
};

typedef struct {
    char name[64];
    uint32_t pid;
    size_t distance; /* in generations, from the process in question */
} Candidate;

typedef VEC(Candidate) Candidates;
typedef VEC(uint32_t) Lineage;

void control_answer_clear(ControlAnswer *answer)
{
    trace_parts_clear(&answer->parts);
    answer->reply = (ControlReply){0};
}

static size_t distance_to(const Lineage *lineage, uint32_t pid)
{
    for (size_t i = 0; i < lineage->count; i++) {
        if (lineage->items[i] == pid)
            return i;
    }
    return UNRELATED;
}

/* A process that was attached to may have lost descendants to init, so its recorder is a candidate
 * for any process. */
static void consider(const char *name, const Lineage *lineage, Candidates *candidates)
{
    Candidate candidate = {0};
    g_strlcpy(candidate.name, name, MIN(strcspn(name, "\n") + 1, sizeof candidate.name));
    char *rest;
    candidate.pid = (uint32_t)strtoul(candidate.name + strlen(CONTROL_NAME_PREFIX), &rest, 10);
    if (*rest != '-')
        return;
    uint32_t root_pid = (uint32_t)strtoul(rest + 1, NULL, 10);
    candidate.distance = candidate.pid == lineage->items[0] ? 0 : distance_to(lineage, root_pid);
    vec_each (known, candidates) {
        if (g_str_equal(known->name, candidate.name))
            return; /* each of its connections is listed too */
    }
    if (candidate.distance != UNRELATED || root_pid != candidate.pid)
        vec_push(candidates, candidate);
}

static int by_distance(const void *a, const void *b)
{
    return COMPARE(((const Candidate *)a)->distance, ((const Candidate *)b)->distance);
}

static bool list_candidates(uint32_t pid, Candidates *candidates, GError **error)
{
    Lineage lineage = {0};
    vec_push(&lineage, pid);
    while ((pid = procfs_parent(pid)) && lineage.count < MAX_GENERATIONS)
        vec_push(&lineage, pid);

    /* The list can skip a line when another socket closes during the reading, so it is read twice.
     */
    bool is_read = true;
    for (int pass = 0; pass < 2 && is_read; pass++) {
        g_autofree char *sockets = NULL;
        is_read = g_file_get_contents("/proc/net/unix", &sockets, NULL, error);
        for (const char *at = sockets; at && (at = strstr(at, " @" CONTROL_NAME_PREFIX)); at++)
            consider(at + strlen(" @"), &lineage, candidates);
    }
    vec_clear(&lineage);
    vec_sort(candidates, by_distance);
    return is_read;
}

static bool fail_to_talk(int patience_s, GError **error)
{
    if (errno == EAGAIN)
        return error_set(error, "it did not answer within %d s: is it stopped?", patience_s);
    if (errno == ECONNRESET || errno == EPIPE || errno == ECONNREFUSED)
        return error_set(error, "the recording ended before it answered");
    return error_set_errno(error, "cannot talk to it");
}

static bool receive_part(int fd, TraceParts *parts)
{
    TracePart part;
    int trace_fd = -1;
    ssize_t size = descriptor_receive(fd, &part, sizeof part, &trace_fd);
    if (trace_fd < 0)
        return false;
    part.fd = trace_fd;
    vec_push(parts, part);
    struct stat status;
    return size == sizeof part && fstat(trace_fd, &status) == 0 && S_ISREG(status.st_mode);
}

static bool receive(int fd, int patience_s, ControlAnswer *answer, GError **error)
{
    ControlReply *reply = &answer->reply;
    ssize_t size = TEMP_FAILURE_RETRY(recv(fd, reply, sizeof *reply, 0));
    if (size == 0)
        errno = ECONNRESET;
    if (size <= 0)
        return fail_to_talk(patience_s, error);

    if (size != sizeof *reply || reply->protocol != CONTROL_PROTOCOL)
        return error_set(error, "it is another version of Sonde");
    for (uint32_t i = 0; i < reply->part_count; i++) {
        if (!receive_part(fd, &answer->parts))
            return error_set(error, "it did not hand over its trace");
    }
    reply->failure[sizeof reply->failure - 1] = '\0';
    return reply->outcome < CONTROL_FAILED || error_set(error, "%s", reply->failure);
}

static bool converse(int fd, const Candidate *candidate, const ControlRequest *request,
                     ControlAnswer *answer, GError **error)
{
    int patience_s = request->action != CONTROL_FIND    ? ACTION_PATIENCE_S
                     : candidate->distance == UNRELATED ? UNRELATED_PATIENCE_S
                                                        : FIND_PATIENCE_S;
    struct timeval patience = {.tv_sec = patience_s};
    struct sockaddr_un address;
    socklen_t length = control_address(candidate->name, &address);
    struct ucred peer;
    if (setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) != 0 ||
        setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) != 0 ||
        connect(fd, (struct sockaddr *)&address, length) != 0 ||
        getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) != 0)
        return fail_to_talk(patience_s, error);

    if ((uint32_t)peer.pid != candidate->pid) {
        answer->reply.outcome = CONTROL_NOT_RECORDED; /* an impostor, or another PID namespace's */
        return true;
    }
    if (geteuid() != 0 && peer.uid != geteuid())
        return error_set(
            error, "permission denied: only its owner (user %u) and root may control it", peer.uid);
    if (send(fd, request, sizeof *request, MSG_NOSIGNAL) < 0)
        return fail_to_talk(patience_s, error);
    return receive(fd, patience_s, answer, error);
}

static bool exchange(const Candidate *candidate, const ControlRequest *request,
                     ControlAnswer *answer, GError **error)
{
    control_answer_clear(answer);
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return error_set_errno(error, "socket");
    bool is_answered = converse(fd, candidate, request, answer, error);
    close(fd);
    if (!is_answered)
        g_prefix_error(error, "the recorder (process %u): ", candidate->pid);
    return is_answered;
}

static bool fail_to_find(uint32_t pid, GError **error)
{
    return error_set(error, "process %u is not being recorded", pid);
}

/* Anyone can pose as a candidate, so one that refuses or is silent does not end the search. */
static const Candidate *choose(const Candidates *candidates, uint32_t pid, GError **error)
{
    ControlRequest request = {CONTROL_PROTOCOL, CONTROL_FIND, pid, ""};
    g_auto(ControlAnswer) answer = {0};
    g_autoptr(GError) first_failure = NULL;
    vec_each (candidate, candidates) {
        bool is_telling = candidate->distance != UNRELATED && !first_failure;
        if (exchange(candidate, &request, &answer, is_telling ? &first_failure : NULL) &&
            answer.reply.outcome == CONTROL_DONE)
            return candidate;
    }
    if (first_failure)
        g_propagate_error(error, g_steal_pointer(&first_failure));
    else
        fail_to_find(pid, error);
    return NULL;
}

static bool check_answer(const ControlRequest *request, const ControlAnswer *answer, GError **error)
{
    if (answer->reply.outcome != CONTROL_DONE)
        return fail_to_find(request->pid, error);
    return (request->action != CONTROL_STATS && request->action != CONTROL_SNAPSHOT) ||
           answer->parts.count || error_set(error, "the recorder did not hand over its trace");
}

bool control_ask(uint32_t pid, ControlAction action, const char *text, ControlAnswer *answer,
                 GError **error)
{
    ControlRequest request = {CONTROL_PROTOCOL, action, procfs_thread_group(pid), ""};
    if (!request.pid)
        return error_set(error, "there is no process %u", pid);
    g_strlcpy(request.text, text, sizeof request.text);

    Candidates candidates = {0};
    const Candidate *recorder = list_candidates(request.pid, &candidates, error)
                                    ? choose(&candidates, request.pid, error)
                                    : NULL;
    bool is_done = recorder && exchange(recorder, &request, answer, error) &&
                   check_answer(&request, answer, error);
    vec_clear(&candidates);
    return is_done;
}
