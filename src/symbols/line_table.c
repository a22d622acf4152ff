#include "symbols/line_table.h"

#include "base/cursor.h"
#include "symbols/range_index.h"

#include <dwarf.h>

typedef struct {
    uint64_t address;
    uint32_t file;
    uint32_t line;
} Row;

typedef struct {
    size_t first_row;
    size_t end_row;
} Sequence;

/* A file or a directory. */
typedef struct {
    const char *name;
    uint64_t directory;
    const uint8_t *md5;
    char *path; /* joined on first use */
} Place;

typedef VEC(Place) Places;

struct LineTable {
    Places directories; /* the first is the unit's own */
    Places files;
    VEC(Row) rows;
    VEC(Sequence) sequences;
    RangeIndex code; /* values are indexes of `sequences` */
};

typedef struct {
    const DwarfImage *image;
    size_t offset_size;
    uint16_t version;
    uint8_t instruction_size;
    int8_t line_base;
    uint8_t line_range;
    uint8_t opcode_base;
    const uint8_t *operand_counts; /* of the standard opcodes, from 1 */
} Header;

/* An unsigned integer of up to 8 bytes. */
static uint64_t take_integer(Cursor *cursor, size_t size)
{
    uint64_t value = 0;
    cursor_read(cursor, &value, MIN(size, sizeof value));
    return value;
}

static uint8_t take_byte(Cursor *cursor)
{
    return (uint8_t)take_integer(cursor, 1);
}

/* Signed LEB128, in two's complement. */
static uint64_t take_signed(Cursor *cursor)
{
    const uint8_t *start = cursor->at;
    uint64_t value = cursor_varint(cursor);
    size_t bits = 7 * (size_t)(cursor->at - start);
    bool is_negative = bits > 0 && bits < 64 && value >> (bits - 1);
    return is_negative ? value | UINT64_MAX << bits : value;
}

static const char *take_string_in(Cursor *cursor, const Header *header, DwarfSectionId id)
{
    const DwarfSection *section = &header->image->sections[id];
    uint64_t offset = take_integer(cursor, header->offset_size);
    return offset < section->size ? (const char *)section->data + offset : "";
}

/* Leaves the value in `text` or in `number`, according to its form. */
static void take_field(Cursor *cursor, const Header *header, uint64_t form, const char **text,
                       uint64_t *number)
{
    switch (form) {
    case DW_FORM_string:
        *text = cursor_string(cursor);
        break;
    case DW_FORM_line_strp:
        *text = take_string_in(cursor, header, DWARF_LINE_STR);
        break;
    case DW_FORM_strp:
        *text = take_string_in(cursor, header, DWARF_STR);
        break;
    case DW_FORM_udata:
        *number = cursor_varint(cursor);
        break;
    case DW_FORM_data1:
        *number = take_integer(cursor, 1);
        break;
    case DW_FORM_data2:
        *number = take_integer(cursor, 2);
        break;
    case DW_FORM_data4:
        *number = take_integer(cursor, 4);
        break;
    case DW_FORM_data8:
        *number = take_integer(cursor, 8);
        break;
    case DW_FORM_data16:
        cursor_take(cursor, 16);
        break;
    case DW_FORM_block:
        cursor_take(cursor, cursor_varint(cursor));
        break;
    default:
        cursor_fail(cursor);
    }
}

/* From DWARF 5, a list starts by describing the fields of its entries. */
static void take_places(Cursor *cursor, const Header *header, Places *places)
{
    uint8_t field_count = take_byte(cursor);
    const Cursor format = *cursor;
    for (unsigned i = 0; i < 2U * field_count; i++)
        cursor_varint(cursor);

    for (uint64_t left = cursor_varint(cursor); left && field_count && !cursor->failed; left--) {
        Place place = {.name = ""};
        Cursor fields = format;
        for (unsigned i = 0; i < field_count; i++) {
            uint64_t content = cursor_varint(&fields), number = 0;
            const char *text = "";
            const uint8_t *start = cursor->at;
            uint64_t form = cursor_varint(&fields);
            take_field(cursor, header, form, &text, &number);
            if (content == DW_LNCT_path)
                place.name = text;
            else if (content == DW_LNCT_directory_index)
                place.directory = number;
            else if (content == DW_LNCT_MD5 && form == DW_FORM_data16 && !cursor->failed)
                place.md5 = start;
        }
        vec_push(places, place);
    }
}

/* Before DWARF 5, both lists count from 1 and end with an empty name. */
static void take_old_places(Cursor *cursor, const char *directory, LineTable *table)
{
    vec_push(&table->directories, (Place){.name = directory});
    for (const char *name; *(name = cursor_string(cursor));)
        vec_push(&table->directories, (Place){.name = name});

    vec_push(&table->files, (Place){.name = ""});
    for (const char *name; *(name = cursor_string(cursor));) {
        vec_push(&table->files, (Place){.name = name, .directory = cursor_varint(cursor)});
        cursor_varint(cursor); /* modification time */
        cursor_varint(cursor); /* size */
    }
}

/* Narrows `cursor` to the table's program. */
static bool take_header(Cursor *cursor, const char *directory, Header *header, LineTable *table)
{
    uint64_t length = cursor_u32(cursor);
    header->offset_size = length == DWARF3_LENGTH_64_BIT ? 8 : 4;
    *cursor = cursor_take(cursor, header->offset_size == 8 ? cursor_u64(cursor) : length);

    header->version = (uint16_t)take_integer(cursor, 2);
    if (header->version < 2 || header->version > 5)
        return false;
    if (header->version >= 5)
        cursor_take(cursor, 2); /* the sizes of an address and of a segment selector */

    Cursor fields = cursor_take(cursor, take_integer(cursor, header->offset_size));
    header->instruction_size = take_byte(&fields);
    if (header->version >= 4)
        take_byte(&fields); /* operations per instruction */
    take_byte(&fields);     /* whether rows are statements by default */
    header->line_base = (int8_t)take_byte(&fields);
    header->line_range = take_byte(&fields);
    header->opcode_base = take_byte(&fields);
    header->operand_counts = cursor_take(&fields, header->opcode_base - 1U).at;

    if (header->version >= 5) {
        take_places(&fields, header, &table->directories);
        take_places(&fields, header, &table->files);
        if (table->directories.count && !table->directories.items[0].name[0])
            table->directories.items[0].name = directory;
    } else {
        take_old_places(&fields, directory, table);
    }
    return !fields.failed && header->line_range;
}

/* The rows since the last sequence make a new one, unless the linker discarded their code. */
static void end_sequence(LineTable *table, uint64_t end, const ElfFile *binary)
{
    size_t first = table->sequences.count ? vec_last(&table->sequences)->end_row : 0;
    if (first == table->rows.count || !elf_file_is_code(binary, table->rows.items[first].address)) {
        table->rows.count = first;
        return;
    }
    range_index_add(&table->code, table->rows.items[first].address, end,
                    (uint32_t)table->sequences.count);
    vec_push(&table->sequences, (Sequence){first, table->rows.count});
}

static void run_standard_opcode(Cursor *program, const Header *header, uint8_t opcode, Row *row)
{
    switch (opcode) {
    case DW_LNS_advance_pc:
        row->address += cursor_varint(program) * header->instruction_size;
        break;
    case DW_LNS_const_add_pc:
        row->address += (uint64_t)(UINT8_MAX - header->opcode_base) / header->line_range *
                        header->instruction_size;
        break;
    case DW_LNS_fixed_advance_pc:
        row->address += take_integer(program, 2);
        break;
    case DW_LNS_advance_line:
        row->line += (uint32_t)take_signed(program);
        break;
    case DW_LNS_set_file:
        row->file = (uint32_t)cursor_varint(program);
        break;
    default:
        for (unsigned i = 0; i < header->operand_counts[opcode - 1]; i++)
            cursor_varint(program);
    }
}

static void run_program(Cursor *program, const Header *header, const ElfFile *binary,
                        LineTable *table)
{
    const Row initial = {.file = 1, .line = 1};
    for (Row row = initial; cursor_left(program);) {
        uint8_t opcode = take_byte(program);
        if (opcode >= header->opcode_base) {
            int step = opcode - header->opcode_base;
            row.address += (uint64_t)(step / header->line_range) * header->instruction_size;
            row.line += (uint32_t)(header->line_base + step % header->line_range);
            vec_push(&table->rows, row);
        } else if (opcode == DW_LNS_copy) {
            vec_push(&table->rows, row);
        } else if (opcode) {
            run_standard_opcode(program, header, opcode, &row);
        } else {
            Cursor extended = cursor_take(program, cursor_varint(program));
            opcode = take_byte(&extended);
            if (opcode == DW_LNE_set_address) {
                row.address = take_integer(&extended, cursor_left(&extended));
            } else if (opcode == DW_LNE_end_sequence) {
                end_sequence(table, row.address, binary);
                row = initial;
            }
        }
    }
}

LineTable *line_table_read(const DwarfImage *image, uint64_t offset, const char *directory,
                           const ElfFile *binary)
{
    LineTable *table = g_new0(LineTable, 1);
    const DwarfSection *section = &image->sections[DWARF_LINE];
    Cursor cursor = cursor_over(section->data, section->size);
    cursor_take(&cursor, offset);

    Header header = {.image = image};
    if (take_header(&cursor, directory ? directory : "", &header, table))
        run_program(&cursor, &header, binary, table);
    return table;
}

void line_table_free(LineTable *table)
{
    if (!table)
        return;
    vec_each (file, &table->files)
        g_free(file->path);
    vec_clear(&table->files);
    vec_clear(&table->directories);
    vec_clear(&table->rows);
    vec_clear(&table->sequences);
    range_index_clear(&table->code);
    g_free(table);
}

bool line_table_find(LineTable *table, uint64_t address, uint32_t *file, uint32_t *line)
{
    const Range *range = range_index_least(&table->code, address);
    if (!range)
        return false;

    /* Of several rows at one address, only the last covers any code. */
    const Sequence *sequence = &table->sequences.items[range->value];
    size_t low = sequence->first_row;
    for (size_t high = sequence->end_row; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        if (table->rows.items[middle].address <= address)
            low = middle;
        else
            high = middle;
    }
    *file = table->rows.items[low].file;
    *line = table->rows.items[low].line;
    return true;
}

static void append_path(GString *path, const char *part)
{
    if (g_path_is_absolute(part))
        g_string_truncate(path, 0);
    while (path->len && g_str_has_prefix(part, "./"))
        part += 2;
    if (!part[0] || (path->len && strcmp(part, ".") == 0))
        return;
    if (path->len && path->str[path->len - 1] != '/')
        g_string_append_c(path, '/');
    g_string_append(path, part);
}

const char *line_table_path(LineTable *table, uint32_t file)
{
    if (file >= table->files.count || !table->files.items[file].name[0])
        return "";
    Place *place = &table->files.items[file];
    if (!place->path) {
        GString *path = g_string_new(NULL);
        if (place->directory < table->directories.count) {
            append_path(path, table->directories.items[0].name);
            if (place->directory)
                append_path(path, table->directories.items[place->directory].name);
        }
        append_path(path, place->name);
        place->path = g_string_free(path, FALSE);
    }
    return place->path;
}

const uint8_t *line_table_md5(const LineTable *table, uint32_t file)
{
    /* A table has sums for all of its files or for none, so zeroes may stand for a missing one. */
    static const uint8_t none[16];
    const uint8_t *md5 = file < table->files.count ? table->files.items[file].md5 : NULL;
    return md5 && memcmp(md5, none, sizeof none) != 0 ? md5 : NULL;
}
