/* Compiled into the seeds of eh_frame and line_table: frames of several shapes, and rare rules. */
#include <alloca.h>

__attribute__((noinline)) static int leaf(volatile char *bytes)
{
    return bytes[0] = 1;
}

__attribute__((noinline)) static int of_any_size(int size)
{
    return leaf(alloca((unsigned)size)) + 1;
}

__attribute__((noinline)) static int realigned(int size)
{
    _Alignas(64) char bytes[8192];
    return size < 9 ? leaf(bytes) : leaf(alloca((unsigned)size)) + leaf(bytes);
}

static int (*volatile pointer)(int) = realigned;

__attribute__((noinline)) static int tail_call(int size)
{
    return of_any_size(size + 1);
}

int entry(int count)
{
    int sum = 0;
    while (count--)
        sum += tail_call(count) + pointer(sum);
    return sum;
}

/* A signal frame whose rules are expressions, and then code with no table. */
__asm__(
    ".text\n"
    ".cfi_startproc\n"
    ".cfi_signal_frame\n"
    ".cfi_escape 0x0f, 11, 0x77, 8, 0x80, 0, 0x3f, 0x1a, 0x3b, 0x2a, 0x33, 0x24, 0x22\n"
    ".cfi_escape 0x10, 16, 2, 0x77, 8\n"
    ".cfi_escape 0x16, 6, 12, 0x12, 0x06, 0x28, 1, 0, 0x96, 0x12, 0x09, 0xff, 0x1b, 0x16, 0x13\n"
    ".cfi_register 3, 12\n"
    "call leaf\n"
    ".cfi_remember_state\n"
    ".cfi_undefined 16\n"
    "call entry\n"
    ".cfi_restore_state\n"
    "call entry\n"
    ".cfi_endproc\n"
    "endbr64\n"
    "push %rbp\n"
    "mov %rsp, %rbp\n"
    "sub $16, %rsp\n"
    "call entry\n"
    "leave\n"
    "ret\n"
    "jmp *pointer(%rip)\n");
