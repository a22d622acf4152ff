#include "symbols/disassembly.h"

#include "base/arena.h"
#include "base/error.h"
#include "symbols/data_names.h"
#include "symbols/demangle.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#define TOOL "objdump"

enum {
    MAX_SECTIONS = 30000, /* in one run: ELF counts them in 16 bits */
};

static char *find_tool(const char *tools, GError **error)
{
    g_auto(GStrv) places = g_strsplit(tools ?: g_getenv("PPROF_TOOLS") ?: "", ",", -1);
    for (char **place = places; *place; place++) {
        const char *directory = *place + (g_str_has_prefix(*place, TOOL ":") ? sizeof TOOL : 0);
        g_autofree char *path = g_build_filename(directory, TOOL, NULL);
        if (*directory && g_file_test(path, G_FILE_TEST_IS_REGULAR) && access(path, X_OK) == 0)
            return g_steal_pointer(&path);
    }
    char *path = g_find_program_in_path(TOOL);
    if (!path)
        error_set(error, "cannot find " TOOL ": install binutils, or name its folder with --tools");
    return path;
}

/* Returns the number of parts that were code. */
static size_t write_excerpt(const Binary *binary, const SymbolPart *parts, size_t count, FILE *out)
{
    static const char names[] = "\0.text\0.shstrtab";
    Elf64_Ehdr header = {
        .e_type = ET_EXEC,
        .e_machine = MACHINE_ELF_ID,
        .e_version = EV_CURRENT,
        .e_ehsize = sizeof header,
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shstrndx = 1,
    };
    memcpy(header.e_ident, binary_file(binary)->header.e_ident, EI_NIDENT);
    g_auto(Arena) scratch = {0};
    Elf64_Shdr *sections = arena_new(&scratch, Elf64_Shdr, count + 2);
    sections[1] = (Elf64_Shdr){.sh_name = sizeof "\0.text",
                               .sh_type = SHT_STRTAB,
                               .sh_offset = sizeof header,
                               .sh_size = sizeof names};
    header.e_shnum = 2;
    fseek(out, sizeof header, SEEK_SET);
    fwrite(names, 1, sizeof names, out);

    for (const SymbolPart *part = parts; part < parts + count; part++) {
        g_autofree uint8_t *code = binary_copy_code(binary, part->start, part->end);
        if (!code)
            continue;
        sections[header.e_shnum++] = (Elf64_Shdr){.sh_name = 1,
                                                  .sh_type = SHT_PROGBITS,
                                                  .sh_flags = SHF_ALLOC | SHF_EXECINSTR,
                                                  .sh_addr = part->start,
                                                  .sh_offset = (uint64_t)ftell(out),
                                                  .sh_size = part->end - part->start};
        fwrite(code, 1, part->end - part->start, out);
    }

    header.e_shoff = ((uint64_t)ftell(out) + 7) & ~UINT64_C(7);
    fseek(out, (long)header.e_shoff, SEEK_SET);
    fwrite(sections, sizeof *sections, header.e_shnum, out);
    fseek(out, 0, SEEK_SET);
    fwrite(&header, sizeof header, 1, out);
    return header.e_shnum - 2U;
}

static char *run_tool(const Disassembler *how, int excerpt, GError **error)
{
    g_autofree char *tool = find_tool(how->tools, error);
    if (!tool)
        return NULL;
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", excerpt);
    const char *syntax = how->intel_syntax ? MACHINE_INTEL_SYNTAX : NULL;
    const char *arguments[] = {tool, "-d", "-z", "--no-show-raw-insn", path, syntax, NULL};
    g_autofree char *output = NULL, *complaint = NULL;
    int status;
    if (!g_spawn_sync(NULL, (char **)arguments, NULL, G_SPAWN_LEAVE_DESCRIPTORS_OPEN, NULL, NULL,
                      &output, &complaint, &status, error))
        return NULL;
    if (status != 0) {
        *strchrnul(complaint, '\n') = '\0';
        error_set(error, "%s failed%s%s", tool, *complaint ? ": " : "", complaint);
        return NULL;
    }
    return g_steal_pointer(&output);
}

/* Adds to an instruction the name of what it refers to. */
typedef struct {
    const ElfFile *file;
    Symbolizer *symbolizer;
    DataNames *data;
    GString *text;
    uint64_t target;
    const char *suffix;
} Namer;

static void append_name(Namer *namer, const char *name, const char *part, uint64_t offset)
{
    g_string_append_printf(namer->text, " <%s%s%s", name, part, namer->suffix);
    if (offset)
        g_string_append_printf(namer->text, "+0x%" PRIx64, offset);
    g_string_append_c(namer->text, '>');
}

static void append_function(void *context, size_t index G_GNUC_UNUSED, const Symbol *symbol)
{
    Namer *namer = context;
    if (!symbol->line_count || !symbol->function_start)
        return;
    const SymbolLine *real = &symbol->lines[symbol->line_count - 1];
    append_name(namer, real->function, strstr(real->system_name, ".cold") ? ".cold" : "",
                namer->target - symbol->function_start);
}

/* An address is the last word of a direct jump or call, or of a comment. */
static void name_target(Namer *namer, MachineFlow flow)
{
    GString *text = namer->text;
    const char *word = strrchr(text->str, ' ');
    if (!word || !g_str_has_prefix(word, " 0x") ||
        (flow == MACHINE_FLOW_ONWARD && !strchr(text->str, '#')))
        return;
    char *end;
    namer->target = g_ascii_strtoull(word, &end, 16);
    if (*end)
        return;
    g_string_erase(text, word + 1 - text->str, 2);

    DataName data = {0};
    if (data_names_find(namer->data, namer->target, &data))
        namer->target = data.target;
    namer->suffix = data.is_slot ? "@got" : "";
    if (data.name) {
        g_autofree char *name = demangle(data.name);
        append_name(namer, name, "", data.offset);
    } else if (elf_file_is_code(namer->file, namer->target)) {
        symbolizer_resolve(namer->symbolizer, &namer->target, 1, append_function, namer);
    }
}

/* Instructions are the lines of the form "  ADDRESS: TEXT". */
static void parse(char *output, const Binary *binary, Symbolizer *symbolizer, Disassembly *out)
{
    if (!output)
        return;
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(DataNames) data = data_names_read(binary_file(binary));
    Namer namer = {binary_file(binary), symbolizer, data, .text = text};
    for (char *line; (line = strsep(&output, "\n"));) {
        char *end;
        uint64_t address = g_ascii_strtoull(line, &end, 16);
        if (end == line || *end != ':' ||
            (out->instructions.count && address <= vec_last(&out->instructions)->address))
            continue;
        *strchrnul(end, '<') = '\0'; /* a name, which can only be that of our section */
        g_string_assign(text, g_strstrip(g_strdelimit(end + 1, "\t", ' ')));
        MachineFlow flow = machine_flow_of(text->str);
        name_target(&namer, flow);
        vec_push(&out->instructions,
                 (Instruction){address, g_string_chunk_insert(out->texts, text->str),
                               flow == MACHINE_FLOW_CALL});
    }
}

/* Leaves `output` NULL if none of the parts is code. */
static bool dump(const Disassembler *how, const Binary *binary, const SymbolPart *parts,
                 size_t count, char **output, GError **error)
{
    FILE *excerpt = fdopen(memfd_create("code", 0), "w");
    if (!excerpt)
        return error_set_errno(error, "cannot make a file for " TOOL);
    bool is_done = true;
    if (write_excerpt(binary, parts, count, excerpt)) {
        if (fflush(excerpt) != 0 || ferror(excerpt))
            error_set_errno(error, "cannot write a file for " TOOL);
        else
            *output = run_tool(how, fileno(excerpt), error);
        is_done = *output != NULL;
    }
    fclose(excerpt);
    return is_done;
}

bool disassembly_make(const Disassembler *how, Binary *binary, Symbolizer *symbolizer,
                      const SymbolPart *parts, size_t count, Disassembly *out, GError **error)
{
    out->texts = g_string_chunk_new(1 << 16);
    for (size_t first = 0; first < count; first += MAX_SECTIONS) {
        g_autofree char *output = NULL;
        if (!dump(how, binary, parts + first, MIN(count - first, MAX_SECTIONS), &output, error))
            return false;
        parse(output, binary, symbolizer, out);
    }
    return true;
}

void disassembly_clear(Disassembly *disassembly)
{
    vec_clear(&disassembly->instructions);
    g_clear_pointer(&disassembly->texts, g_string_chunk_free);
}
