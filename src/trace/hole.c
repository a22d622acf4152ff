#include "trace/hole.h"

#include "trace/chunk.h"

#include <fcntl.h>
#include <unistd.h>

/* Read as a chunk's sizes, it is far too large. */
#define NOTE_MAGIC UINT64_MAX

typedef struct {
    uint64_t magic;
    uint64_t end;
    uint64_t inverse; /* of `end`: the note may be read while it is written */
} Note;

void trace_hole_punch(int fd, uint64_t end)
{
    const off_t start = sizeof(FileHeader) + sizeof(Note);
    if (pwrite(fd, &(Note){NOTE_MAGIC, end, ~end}, sizeof(Note), sizeof(FileHeader)) ==
        sizeof(Note))
        (void)!fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, start, (off_t)end - start);
}

uint64_t trace_hole_end(int fd)
{
    Note note;
    bool is_noted = pread(fd, &note, sizeof note, sizeof(FileHeader)) == sizeof note &&
                    note.magic == NOTE_MAGIC && note.inverse == ~note.end;
    return is_noted ? note.end : 0;
}
