#include "record/launch.h"

#include "base/error.h"
#include "record/lua_launch.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static bool cannot_run(const char *program, int cause, GError **error)
{
    g_set_error(error, SONDE_ERROR,
                cause == ENOENT ? SONDE_ERROR_NOT_FOUND : SONDE_ERROR_NOT_EXECUTABLE,
                "cannot run %s: %s", program, g_strerror(cause));
    return false;
}

static G_GNUC_NORETURN void run_child(int fd, char **command, const AgentLibrary *agent)
{
    char settings[CHANNEL_SETTINGS_TEXT_BYTES];
    if (TEMP_FAILURE_RETRY(recv(fd, settings, sizeof settings, 0)) != sizeof settings)
        _exit(EXIT_FAILURE);
    if (*settings) {
        setenv(CHANNEL_VARIABLE, settings, true);
        setenv("LD_PRELOAD", agent_library_preload(agent, getenv("LD_PRELOAD")), true);
    }
    execvp(command[0], command);
    int cause = errno;
    send(fd, &cause, sizeof cause, MSG_NOSIGNAL);
    _exit(EXIT_FAILURE);
}

bool launch_prepare(Launch *launch, char **command, const AgentLibrary *agent, GError **error)
{
    launch->path = g_find_program_in_path(command[0]);
    if (!launch->path) {
        bool exists = strchr(command[0], '/') && (access(command[0], F_OK) == 0 || errno == EACCES);
        return cannot_run(command[0], exists ? EACCES : ENOENT, error);
    }

    int fds[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, fds) != 0)
        return error_set_errno(error, "socketpair");
    pid_t pid = fork();
    if (pid == 0) {
        close(fds[0]);
        if (launch->lua_init)
            lua_launch_apply(launch->lua_init);
        run_child(fds[1], command, agent);
    }
    if (pid < 0) {
        error_set_errno(error, "fork");
        close(fds[0]);
    } else {
        launch->pid = (uint32_t)pid;
        launch->fd = fds[0];
    }
    close(fds[1]);
    return pid > 0;
}

bool launch_release(Launch *launch, const ChannelSettings *settings, GError **error)
{
    char text[CHANNEL_SETTINGS_TEXT_BYTES] = {0};
    if (settings)
        channel_settings_format(settings, text);
    send(launch->fd, text, sizeof text, MSG_NOSIGNAL);

    /* A successful exec closes the other end. */
    int cause;
    if (TEMP_FAILURE_RETRY(recv(launch->fd, &cause, sizeof cause, 0)) == sizeof cause)
        return cannot_run(launch->path, cause, error);
    launch->is_running = true;
    return true;
}

void launch_clear(Launch *launch)
{
    if (launch->pid)
        close(launch->fd);
    if (launch->pid && !launch->is_running)
        waitpid((pid_t)launch->pid, NULL, 0);
    g_free(launch->path);
    g_free(launch->lua_init);
}
