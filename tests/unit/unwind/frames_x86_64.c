#include "frames.h"

// clang-format off
__asm__(
    ".text\n"
    ".globl trap_at_entry, call_last, call_with_rbx_frame, call_realigned\n"
    ".globl call_without_table, call_without_table_end\n"

    "call_last:\n"
    "   .cfi_startproc\n"
    "   sub $24, %rsp;          .cfi_def_cfa_offset 32\n"
    "   call *%rdi\n"
    "   .cfi_endproc\n"

    "trap_at_entry:\n"
    "   .cfi_startproc\n"
    "   ud2\n"
    "   ret\n"
    "   .cfi_endproc\n"

    "call_with_rbx_frame:\n"
    "   .cfi_startproc\n"
    "   push %rbx;              .cfi_def_cfa_offset 16; .cfi_offset %rbx, -16\n"
    "   mov %rsp, %rbx;         .cfi_def_cfa_register %rbx\n"
    "   and $-64, %rsp\n"
    "   call *%rdi\n"
    "   mov %rbx, %rsp;         .cfi_def_cfa_register %rsp\n"
    "   pop %rbx;               .cfi_def_cfa_offset 8\n"
    "   ret\n"
    "   .cfi_endproc\n"

    "call_realigned:\n"
    "   .cfi_startproc\n"
    "   lea 8(%rsp), %r10;      .cfi_def_cfa %r10, 0\n"
    "   and $-64, %rsp\n"
    "   push -8(%r10)\n"
    "   push %rbp\n"
    "   mov %rsp, %rbp;         .cfi_escape 0x10, 6, 2, 0x76, 0\n"       /* RBP is at RBP */
    "   push %r10;              .cfi_escape 0x0f, 3, 0x76, 0x78, 0x06\n" /* CFA = *(RBP - 8) */
    "   sub $8, %rsp\n"
    "   call *%rdi\n"
    "   add $8, %rsp\n"
    "   pop %r10;               .cfi_def_cfa %r10, 0\n"
    "   pop %rbp\n"
    "   lea -8(%r10), %rsp;     .cfi_def_cfa %rsp, 8\n"
    "   ret\n"
    "   .cfi_endproc\n"

    "   .p2align 4\n"
    "call_without_table:\n"
    "   push %rbp\n"
    "   mov %rsp, %rbp\n"
    "   push $0\n"
    "   push $0\n"
    "   call *%rdi\n"
    "   leave\n"
    "   ret\n"
    "call_without_table_end:\n");
// clang-format on
