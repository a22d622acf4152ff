#include "live/sheet.h"

static uint32_t intern_row(Sheet *sheet, const SheetKey *key)
{
    sheet->key.count = 0;
    vec_append(&sheet->key, &key->stack, sizeof key->stack);
    vec_append(&sheet->key, key->tag, key->tag_size);
    uint32_t row = interner_add(&sheet->keys, sheet->key.items, sheet->key.count, NULL);
    vec_extend_to(&sheet->rows, (size_t)row + 1);
    return row;
}

static void add_to_row(Sheet *sheet, uint32_t row, const Sums *sums)
{
    /* They wrap, as counters do. */
    int64_t *values = sheet->rows.items[row].values;
    for (size_t i = 0; i < SHEET_COLUMNS; i++)
        values[i] = (int64_t)((uint64_t)values[i] + (uint64_t)sums->values[i]);
}

void sheet_add(Sheet *sheet, const SheetKey *key, const Sums *sums)
{
    if (key->tag_size) {
        add_to_row(sheet, intern_row(sheet, key), sums);
        return;
    }
    vec_extend_to(&sheet->untagged, (size_t)key->stack.index + 1);
    uint32_t *known = &sheet->untagged.items[key->stack.index];
    if (!*known)
        *known = intern_row(sheet, key) + 1;
    add_to_row(sheet, *known - 1, sums);
}

SheetKey sheet_key(const Sheet *sheet, size_t row)
{
    const InternerKey *key = &sheet->keys.keys.items[row];
    const StackId *stack = key->bytes;
    return (SheetKey){*stack, (const char *)(stack + 1), key->size - sizeof *stack};
}

void sheet_add_all(Sheet *sheet, const Sheet *other)
{
    for (size_t row = 0; row < other->rows.count; row++) {
        SheetKey key = sheet_key(other, row);
        sheet_add(sheet, &key, &other->rows.items[row]);
    }
}

void sheet_move(Sheet *sheet, StackMove *move)
{
    g_auto(Sheet) old = *sheet;
    *sheet = (Sheet){0};
    for (size_t row = 0; row < old.rows.count; row++) {
        SheetKey key = sheet_key(&old, row);
        key.stack = stack_move(move, key.stack);
        sheet_add(sheet, &key, &old.rows.items[row]);
    }
}

void sheet_clear(Sheet *sheet)
{
    interner_clear(&sheet->keys);
    vec_clear(&sheet->rows);
    vec_clear(&sheet->untagged);
    vec_clear(&sheet->key);
}
