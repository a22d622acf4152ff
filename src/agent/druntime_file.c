#include "agent/druntime_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef struct {
    const char *bytes;
    uint64_t size;
    const Elf64_Shdr *sections;
    size_t section_count;
} Image;

/* A program runs without its sections, so nothing has checked them. */
static const void *part_of(const Image *image, uint64_t offset, uint64_t size, size_t alignment)
{
    bool is_good = offset <= image->size && size <= image->size - offset && !(offset % alignment);
    return is_good ? image->bytes + offset : NULL;
}

static const char *strings_of(const Image *image, size_t index, size_t *size)
{
    if (index >= image->section_count)
        return NULL;
    *size = image->sections[index].sh_size;
    const char *text = part_of(image, image->sections[index].sh_offset, *size, 1);
    return text && *size && !text[*size - 1] ? text : NULL;
}

static DruntimeFile scan_image(Image *image, uint64_t bias, DruntimeSymbols *found)
{
    const Elf64_Ehdr *header = part_of(image, 0, sizeof *header, 1);
    if (!header)
        return DRUNTIME_FILE_NOT_D;
    image->sections =
        part_of(image, header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr), _Alignof(Elf64_Shdr));
    image->section_count = image->sections ? header->e_shnum : 0;

    size_t names_bytes;
    const char *names = strings_of(image, header->e_shstrndx, &names_bytes);
    const Elf64_Shdr *table = NULL;
    bool is_d = false;
    for (size_t i = 0; names && i < image->section_count; i++) {
        const Elf64_Shdr *section = &image->sections[i];
        is_d |= section->sh_name < names_bytes && druntime_is_module_list(names + section->sh_name);
        if (section->sh_type == SHT_SYMTAB)
            table = section;
    }
    if (!is_d)
        return DRUNTIME_FILE_NOT_D;

    const Elf64_Sym *symbols =
        table ? part_of(image, table->sh_offset, table->sh_size, _Alignof(Elf64_Sym)) : NULL;
    names = symbols ? strings_of(image, table->sh_link, &names_bytes) : NULL;
    if (!names)
        return DRUNTIME_FILE_STRIPPED;
    druntime_scan(symbols, table->sh_size / sizeof *symbols, names, names_bytes, bias, found);
    return DRUNTIME_FILE_SCANNED;
}

/* The kernel lets nobody write to a file that is being run, so the mapping cannot shrink. */
DruntimeFile druntime_file_scan(uint64_t bias, DruntimeSymbols *found)
{
    long fd = syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/exe", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return DRUNTIME_FILE_NOT_D;
    struct stat file;
    long memory = -1;
    if (syscall(SYS_fstat, fd, &file) == 0)
        memory = syscall(SYS_mmap, NULL, file.st_size, (long)PROT_READ, (long)MAP_PRIVATE, fd, 0L);
    syscall(SYS_close, fd);
    if (memory == -1)
        return DRUNTIME_FILE_NOT_D;

    Image image = {.bytes = (const char *)memory, .size = (uint64_t)file.st_size};
    DruntimeFile outcome = scan_image(&image, bias, found);
    syscall(SYS_munmap, memory, file.st_size);
    return outcome;
}
