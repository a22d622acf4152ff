/* Names from a JIT's perf-PID.map, whose lines are `START SIZE NAME` in hexadecimal. */
#include "symbols/range_index.h"
#include "symbols/symbolizer_source.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
    BLOCK_BYTES = 64 * 1024, /* a longer line is skipped */
    WITNESS_BYTES = 64,
};

typedef struct {
    Symbolizer base;
    char *path;
    uint64_t offset; /* of the first byte not yet parsed */
    bool is_in_long_line;
    /* The bytes before `offset`. Some JITs write the whole file anew, and then these differ. */
    char witness[WITNESS_BYTES];
    size_t witness_size;

    VEC(char) names;
    RangeIndex functions; /* values are offsets in `names`, so a later entry has a greater one */
    SymbolLine line;
} PerfMapSymbolizer;

/* Takes a number and the blanks after it. */
static bool take_field(char **text, uint64_t *value)
{
    if (!g_ascii_isxdigit(**text))
        return false;
    *value = g_ascii_strtoull(*text, text, 16);
    size_t blanks = strspn(*text, " \t");
    *text += blanks;
    return blanks > 0;
}

static void add_line(PerfMapSymbolizer *self, char *line)
{
    if (g_str_has_prefix(line, BYTE_ORDER_MARK))
        line += strlen(BYTE_ORDER_MARK);
    g_strstrip(line);

    uint64_t start, size;
    if (!take_field(&line, &start) || !take_field(&line, &size) || self->names.count > UINT32_MAX)
        return;
    range_index_add(&self->functions, start, start + size, (uint32_t)self->names.count);
    vec_append(&self->names, line, strlen(line) + 1);
}

/* Returns the number of bytes used. A line with no end yet is still being written, and waits. */
static size_t add_block(PerfMapSymbolizer *self, char *block, size_t size)
{
    size_t used = 0;
    for (char *end; (end = memchr(block + used, '\n', size - used));) {
        *end = '\0';
        if (!self->is_in_long_line)
            add_line(self, block + used);
        self->is_in_long_line = false;
        used = (size_t)(end + 1 - block);
    }
    if (used == 0 && size == BLOCK_BYTES) {
        self->is_in_long_line = true;
        return size;
    }
    return used;
}

static size_t read_witness(int fd, uint64_t end, char witness[WITNESS_BYTES])
{
    size_t size = MIN(end, WITNESS_BYTES);
    ssize_t count = pread(fd, witness, size, (off_t)(end - size));
    return count > 0 ? (size_t)count : 0;
}

static void read_new_lines(PerfMapSymbolizer *self, int fd, uint64_t file_size)
{
    char witness[WITNESS_BYTES];
    if (read_witness(fd, self->offset, witness) != self->witness_size ||
        memcmp(witness, self->witness, self->witness_size) != 0) {
        self->offset = 0;
        self->is_in_long_line = false;
    }

    char block[BLOCK_BYTES];
    while (self->offset < file_size) {
        ssize_t count = pread(fd, block, BLOCK_BYTES, (off_t)self->offset);
        size_t used = count > 0 ? add_block(self, block, (size_t)count) : 0;
        if (!used)
            break;
        self->offset += used;
    }
    self->witness_size = read_witness(fd, self->offset, self->witness);
}

static void prepare(Symbolizer *base, G_GNUC_UNUSED const uint64_t *addresses,
                    G_GNUC_UNUSED size_t count)
{
    PerfMapSymbolizer *self = (PerfMapSymbolizer *)base;

    /* Anyone can put anything at a path in /tmp, so look both before and after opening it. */
    struct stat status;
    if (lstat(self->path, &status) != 0)
        return;
    if (!S_ISREG(status.st_mode)) {
        symbolizer_set_note(base, "%s is ignored: it is not a regular file.", self->path);
        return;
    }
    int fd = open(self->path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
    if (fd < 0) {
        symbolizer_set_note(base, "%s is ignored: %s.", self->path, g_strerror(errno));
        return;
    }
    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
        read_new_lines(self, fd, (uint64_t)status.st_size);
    close(fd);
}

static Symbol find(Symbolizer *base, uint64_t address)
{
    PerfMapSymbolizer *self = (PerfMapSymbolizer *)base;
    const Range *function = range_index_greatest(&self->functions, address);
    if (!function)
        return (Symbol){0};
    const char *name = self->names.items + function->value;
    self->line = (SymbolLine){.function = name, .system_name = name, .file = ""};
    return (Symbol){function->start, &self->line, 1};
}

static void clear(Symbolizer *base)
{
    PerfMapSymbolizer *self = (PerfMapSymbolizer *)base;
    range_index_clear(&self->functions);
    vec_clear(&self->names);
    g_free(self->path);
}

Symbolizer *symbolizer_new_for_perf_map(const char *path)
{
    static const SymbolizerMethods methods = {prepare, find, clear};
    PerfMapSymbolizer *self = g_new0(PerfMapSymbolizer, 1);
    self->base.methods = &methods;
    self->path = g_strdup(path);
    return &self->base;
}
