# Compiles a few of the test programs. VPATH says where they are.
checksums: chain.o cpu.o jit.o plugin.o
	@cksum $^

%.o: %.c
	@gcc -D_GNU_SOURCE -c -o $@ $<
