/* An ELF file that a process has mapped, held open so that it outlives its path.
 *
 * A Binary is reference-counted, and any thread may use it. The file is read, never mapped, so one
 * that is overwritten under us yields no data instead of a SIGBUS or another file's. */
#pragma once

#include "base/build_id.h"
#include "symbols/elf_file.h"
#include "unwind/table.h"

#include <glib.h>

typedef struct Binary Binary;

/* Opens `open_path`, which may lead through /proc. `path` is the name that the process knew; it
 * names stripped functions, and debug files are sought beside it. Fails unless this is a regular
 * ELF file for our processor with the `expected` build id; an empty id accepts any. Never blocks
 * on a FIFO or a device, and reads headers only. */
Binary *binary_open(const char *open_path, const char *path, const BuildId *expected,
                    GError **error);

/* This kernel's vDSO, copied from our own process. Its path is "[vdso]". */
Binary *binary_open_vdso(GError **error);

Binary *binary_ref(Binary *binary);
void binary_unref(Binary *binary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Binary, binary_unref)

const char *binary_path(const Binary *binary);
const BuildId *binary_build_id(const Binary *binary);
const ElfFile *binary_file(const Binary *binary);
bool binary_is_vdso(const Binary *binary);

/* The link-time address of the entry point, or 0. */
uint64_t binary_entry(const Binary *binary);

/* True for a file that names no interpreter, so that nothing can be preloaded into it. */
bool binary_is_static(const Binary *binary);

/* True if the size or modification time is no longer what it was when opened. */
bool binary_has_changed(const Binary *binary);

/* The link-time address that an executable mapping from `file_offset` starts at. The offset is
 * page-aligned, so it may lie a little before the segment. */
bool binary_mapping_address(const Binary *binary, uint64_t file_offset, uint64_t *address);

/* In link-time addresses; empty if there is none. Read on first use, and owned by the Binary. */
const UnwindTable *binary_unwind_table(Binary *binary);

/* Frees that table until its next use, and returns whether there was one. No other thread may be
 * using the Binary. */
bool binary_drop_unwind_table(Binary *binary);

/* A copy for g_free of the code from `start` up to `end`, or NULL unless all of that is code. */
uint8_t *binary_copy_code(const Binary *binary, uint64_t start, uint64_t end);

/* When the file was last written, in nanoseconds since 1970; 0 for the vDSO. */
int64_t binary_modified_ns(const Binary *binary);

/* Copies up to `size` bytes of the code around a link-time address. Empty if there is none. */
UnwindSpan binary_read_code(const Binary *binary, uint64_t address, uint8_t *buffer, size_t size);

/* Whether the code before a link-time address can be a call, so that it is a return address. */
bool binary_follows_call(const Binary *binary, uint64_t address);
