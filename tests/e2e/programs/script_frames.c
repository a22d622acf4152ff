/* Pretends to be an interpreter. */
#include <setjmp.h>
#include <sonde.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noipa))

static jmp_buf escape;
static void *volatile kept;

KEPT static void allocate(void)
{
    kept = malloc(16 << 20);
}

KEPT static void burn(void)
{
    for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 5;)
        for (volatile int i = 0; i < 100000; i++) {
        }
}

KEPT static void doze(void)
{
    usleep(300000);
}

KEPT static void enter(const char *function)
{
    SONDE_SCRIPT_PUSH(function, "demo.script", 1);
}

KEPT static void evaluate(const char *function, void (*callback)(void))
{
    enter(function);
    SONDE_SCRIPT_LINE(2);
    callback();
    SONDE_SCRIPT_POP();
}

KEPT static void work(void)
{
    burn();
    doze();
    allocate();
    if (fork() == 0) {
        allocate();
        _exit(0);
    }
    wait(NULL);
}

KEPT static void callback(void)
{
    evaluate("inner", work);
}

KEPT static void throw_from(int depth)
{
    SONDE_SCRIPT_PUSH("abandoned", "demo.script", 3);
    if (!depth)
        longjmp(escape, 1);
    if (depth > 0)
        throw_from(depth - 1);
    SONDE_SCRIPT_POP();
}

int main(void)
{
    SONDE_SCRIPT_POP();
    SONDE_SCRIPT_LINE(9);
    if (!setjmp(escape))
        throw_from(8);
    evaluate("outer", callback);
    allocate();
    return 0;
}
