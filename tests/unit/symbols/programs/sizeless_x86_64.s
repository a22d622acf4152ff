# Hand-written code of the kinds that have no size in the symbol table.
	.text
	.globl	framed
	.type	framed, @function
framed:
	.cfi_startproc
	nop
	ret
	.cfi_endproc

	# A function with no symbol at all.
	.cfi_startproc
	nop
	ret
	.cfi_endproc

bare:
	nop
	ret

	.type	sized, @function
sized:
	nop
label:
	ret
	.size	sized, . - sized
	int3

	.section .note.GNU-stack, "", @progbits
