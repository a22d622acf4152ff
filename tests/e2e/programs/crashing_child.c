/* For each line "crash SIGNAL", forks a child that dies of it at once, waits for it, and goes on.
 */
#include "common.h"

#include <signal.h>
#include <sys/wait.h>

FRAME static void doomed(int number)
{
    keep(malloc(LARGE));
    raise(number);
}

int main(void)
{
    for (char line[64]; fgets(line, sizeof line, stdin);) {
        pid_t child = fork();
        if (!child)
            doomed((int)strtol(line + strlen("crash "), NULL, 10));
        waitpid(child, NULL, 0);
        printf("crash %d\n", child);
        fflush(stdout);
    }
    return 0;
}
