/* Pretends to be an interpreter. */
#include "common.h"

#include <setjmp.h>
#include <sonde.h>

static jmp_buf escape;

FRAME static void allocate(void)
{
    keep(malloc(LARGE));
}

FRAME static void burn(void)
{
    report("burn", burn_ms(200));
}

FRAME static void doze(void)
{
    report("dozing", 1);
    getchar();
}

FRAME static void enter(const char *function)
{
    SONDE_SCRIPT_PUSH(function, "demo.script", 1);
}

FRAME static void evaluate(const char *function, void (*callback)(void))
{
    enter(function);
    SONDE_SCRIPT_LINE(2);
    callback();
    SONDE_SCRIPT_POP();
}

FRAME static void work(void)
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

FRAME static void callback(void)
{
    evaluate("inner", work);
}

FRAME static void throw_from(int depth)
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
