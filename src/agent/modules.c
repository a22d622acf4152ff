#include "agent/modules.h"

#include "agent/lane.h"
#include "agent/next.h"
#include "agent/watch.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

_Atomic uint32_t modules_generation = 1;

/* The linker marks the two ends of our own code with these. */
extern HIDDEN const char __ehdr_start[], __etext[];

typedef struct {
    const struct link_map *map;
    const ElfW(Phdr) * segments;
    size_t segment_count;
    uint64_t entry;
} Loaded;

void modules_invalidate(void)
{
    while (++modules_generation == 0) {
    }
}

/* Watching for the free of a link_map catches glibc's own unloading too, and catches it before the
 * address can be reused. This hook is for programs whose free is not ours. dlopen must never be
 * hooked: it searches relative to its caller. */
HOOK int dlclose(void *handle)
{
    next_resolve();
    int result = next.dlclose(handle);
    if (!next_malloc_is_ours())
        modules_invalidate();
    return result;
}

bool modules_is_agent(uint64_t address)
{
    return address >= (uintptr_t)__ehdr_start && address < (uintptr_t)__etext;
}

static bool describe(const struct dl_find_object *found, Loaded *loaded)
{
    const struct link_map *map = found->dlfo_link_map;
    /* The executable's segments may lie apart, and then the range found need not be its first. */
    if (!map->l_prev) {
        *loaded = (Loaded){map, (const ElfW(Phdr) *)getauxval(AT_PHDR), getauxval(AT_PHNUM),
                           getauxval(AT_ENTRY)};
        return true;
    }
    const ElfW(Ehdr) *header = found->dlfo_map_start;
    if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
        return false;
    *loaded = (Loaded){map, (const ElfW(Phdr) *)((const char *)header + header->e_phoff),
                       header->e_phnum, header->e_entry ? map->l_addr + header->e_entry : 0};
    return true;
}

/* The span of the segments of this type that have all of these flags. */
static UnwindSpan span_of(const Loaded *loaded, uint32_t type, uint32_t flags)
{
    uint64_t start = UINT64_MAX, end = 0;
    for (size_t i = 0; i < loaded->segment_count; i++) {
        const ElfW(Phdr) *segment = &loaded->segments[i];
        if (segment->p_type != type || (segment->p_flags & flags) != flags)
            continue;
        if (segment->p_vaddr < start)
            start = segment->p_vaddr;
        if (segment->p_vaddr + segment->p_memsz > end)
            end = segment->p_vaddr + segment->p_memsz;
    }
    uint64_t address = loaded->map->l_addr + start;
    return end ? (UnwindSpan){(const uint8_t *)address, end - start, address} : (UnwindSpan){0};
}

bool modules_find(__attribute__((unused)) void *context, uint64_t address, UnwindModule *module)
{
    struct dl_find_object found;
    Loaded loaded;
    if (_dl_find_object((void *)address, &found) != 0 || !describe(&found, &loaded))
        return false;
    if (!watch_has(loaded.map, WATCH_MODULE))
        watch_add(loaded.map, WATCH_MODULE);

    *module = (UnwindModule){.entry = loaded.entry, .code = span_of(&loaded, PT_LOAD, PF_X | PF_R)};
    unwind_table_from_header(span_of(&loaded, PT_GNU_EH_FRAME, 0), span_of(&loaded, PT_LOAD, 0),
                             &module->table);
    return true;
}

static void copy_build_id(const Loaded *loaded, ChannelModule *event)
{
    event->build_id_bytes = 0;
    for (size_t i = 0; i < loaded->segment_count; i++) {
        const ElfW(Phdr) *segment = &loaded->segments[i];
        if (segment->p_type != PT_NOTE)
            continue;
        const char *notes = (const char *)(loaded->map->l_addr + segment->p_vaddr);
        size_t mask = segment->p_align == 8 ? 7 : 3;
        for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= segment->p_memsz;) {
            const ElfW(Nhdr) *note = (const ElfW(Nhdr) *)(notes + at);
            size_t body = (at + sizeof *note + note->n_namesz + mask) & ~mask;
            at = (body + note->n_descsz + mask) & ~mask;
            if (body + note->n_descsz > segment->p_memsz || note->n_type != NT_GNU_BUILD_ID ||
                note->n_namesz != 4 || memcmp(note + 1, "GNU", 4) != 0)
                continue;
            size_t size = sizeof event->build_id;
            event->build_id_bytes = note->n_descsz < size ? note->n_descsz : size;
            memcpy(event->build_id, notes + body, event->build_id_bytes);
            return;
        }
    }
}

/* Writes an absolute path where there is one, and returns its size with the NUL. The recorder
 * checks the file against the build id, so a guess that is out of date does no harm. */
static size_t copy_path(const struct link_map *map, char path[CHANNEL_MAX_TEXT_BYTES])
{
    enum {
        ROOM = CHANNEL_MAX_TEXT_BYTES - 1
    };
    const char *name = map->l_name;
    long length = 0;
    if (!*name) {
        length = syscall(SYS_readlinkat, AT_FDCWD, "/proc/thread-self/exe", path, ROOM);
    } else if (*name != '/' && strchr(name, '/')) {
        length = syscall(SYS_getcwd, path, ROOM);
        if (length > 0)
            path[length - 1] = '/';
    }
    size_t size = length > 0 ? (size_t)length : 0;
    size_t rest = strnlen(name, ROOM - size);
    memcpy(path + size, name, rest);
    path[size + rest] = '\0';
    return size + rest + 1;
}

static void announce(Lane *lane, const Loaded *loaded)
{
    ChannelModule *event = lane_reserve(lane, sizeof *event + CHANNEL_MAX_TEXT_BYTES);
    UnwindSpan code = span_of(loaded, PT_LOAD, PF_X);
    event->start = code.address;
    event->end = code.address + code.size;
    event->bias = loaded->map->l_addr;
    copy_build_id(loaded, event);
    size_t size = sizeof *event + copy_path(loaded->map, event->path);
    lane_publish(lane, &event->event, EVENT_MODULE, size, CHANNEL_NO_STACK);
}

/* Where the module is noted, or else where to note it. A crowded table only repeats itself. */
static const void **note_for(ModuleNotes *notes, const void *map)
{
    enum {
        WAYS = 4,
        SETS = sizeof notes->announced / sizeof *notes->announced / WAYS
    };
    uint64_t hash = (uintptr_t)map * UINT64_C(0x9e3779b97f4a7c15) >> 32;
    const void **note = &notes->announced[hash % SETS * WAYS];
    for (int way = 1; way < WAYS && *note && *note != map; way++)
        note++;
    return note;
}

bool modules_announce(Lane *lane, ModuleNotes *notes, const uint64_t *frames, size_t count)
{
    struct dl_find_object found = {0};
    for (size_t i = 0; i < count; i++) {
        if (frames[i] >= (uintptr_t)found.dlfo_map_start &&
            frames[i] < (uintptr_t)found.dlfo_map_end)
            continue;
        if (_dl_find_object((void *)frames[i], &found) != 0) {
            found.dlfo_map_end = NULL;
            continue;
        }

        const void **note = note_for(notes, found.dlfo_link_map);
        Loaded loaded;
        if (*note == found.dlfo_link_map || !describe(&found, &loaded))
            continue;
        announce(lane, &loaded);
        *note = found.dlfo_link_map;
        if (!lane_has_room_for_large(lane))
            return false;
    }
    return true;
}
