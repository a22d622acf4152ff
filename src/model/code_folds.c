#include "model/code_folds.h"

#include "base/text.h"

enum {
    MAX_INLINED_LINES = 100
};

typedef struct {
    CodeQuery *query;
    const CodeAssembly *assembly;
    const CodeListing *listing;
    Interner keys; /* in the order of the folds */
    GPtrArray *folds;
    CodeCharges charges;
} Builder;

static void free_fold(void *data)
{
    CodeFold *fold = data;
    vec_clear(&fold->instructions);
    vec_clear(&fold->inlined);
    g_free(fold);
}

/* The line of the listing that `line` of a module is, or NULL. */
static CodeLine *listed_line(const CodeListing *listing, const CodeModule *module,
                             const SymbolLine *line)
{
    const CodeRoutine *best = NULL;
    size_t at = vec_partition_point(listing, routine, strcmp(routine->name, line->function) < 0);
    for (; at < listing->count && g_str_equal(listing->items[at].name, line->function); at++) {
        const CodeRoutine *routine = &listing->items[at];
        /* Another tool may spell the folders differently. */
        if (!g_str_equal(text_basename(routine->file), text_basename(line->file)))
            continue;
        if (!best || (routine->module == module && g_str_equal(routine->file, line->file)))
            best = routine;
    }
    return best ? code_routine_line(best, line->line) : NULL;
}

/* `line` is NULL for the fold of a CodeLine, which is then the parent. */
static CodeFold *fold_of(Builder *builder, const void *parent, const SymbolLine *line, bool *added)
{
    uintptr_t key[] = {(uintptr_t)parent, line ? (uintptr_t)line->function : 0,
                       line ? (uintptr_t)line->file : 0, line ? line->line : 0};
    uint32_t number = interner_add(&builder->keys, key, sizeof key, added);
    if (*added)
        g_ptr_array_add(builder->folds, g_new0(CodeFold, 1));
    return builder->folds->pdata[number];
}

static CodeFold *inlined_fold(Builder *builder, const CodeModule *module, CodeFold *parent,
                              const SymbolLine *line)
{
    bool added;
    CodeFold *fold = fold_of(builder, parent, line, &added);
    if (!added)
        return fold;
    vec_push(&parent->inlined, fold);
    fold->line = line;
    /* Optimized code often has a line of one function in the scope of another, from another file.
     */
    bool is_near = line->line - line->function_line < MAX_INLINED_LINES;
    CodeClaim claim = {line->file,
                       line->function,
                       is_near ? line->function_line : 0,
                       line->line,
                       module->binary ? line->file_md5 : NULL,
                       module};
    CodeSource source = code_sources_find(builder->query->sources, &claim);
    fold->source_state = source.state;
    fold->text = source.text ? source_text_line(source.text, line->line) : NULL;
    return fold;
}

static void add_instruction(Builder *builder, const CodeBody *body,
                            const CodeInstruction *instruction, Span hits)
{
    const SymbolLine *chain = &builder->assembly->lines.items[instruction->lines.first];
    for (uint32_t depth = instruction->lines.count; depth-- > 0;) {
        /* A function may be inlined into itself, but a line shows an instruction once. */
        bool is_repeated = false, added;
        for (uint32_t outer = depth + 1; outer < instruction->lines.count; outer++)
            is_repeated |= chain[outer].function == chain[depth].function &&
                           chain[outer].line == chain[depth].line;
        CodeLine *line =
            is_repeated ? NULL : listed_line(builder->listing, body->module, &chain[depth]);
        if (!line)
            continue;

        CodeFold *fold = fold_of(builder, line, NULL, &added);
        line->fold = fold;
        for (uint32_t inner = depth; inner-- > 0;) {
            fold = inlined_fold(builder, body->module, fold, &chain[inner]);
            for (uint32_t i = hits.first; i < hits.first + hits.count; i++) {
                const CodeHit *hit = &body->hits.items[i];
                vec_push(&builder->charges,
                         (CodeCharge){hit->location, (uint8_t)hit->role, inner == 0, &fold->cost});
            }
        }
        if (instruction->text)
            vec_push(&fold->instructions, instruction);
    }
}

static int compare_folds(const void *left, const void *right)
{
    const SymbolLine *a = (*(CodeFold *const *)left)->line, *b = (*(CodeFold *const *)right)->line;
    return strcmp(a->function, b->function) ?: strcmp(a->file, b->file) ?: COMPARE(a->line, b->line);
}

GPtrArray *code_folds_attach(CodeQuery *query, const CodeAssembly *assembly, CodeListing *listing)
{
    Builder builder = {query, assembly, listing,
                       .folds = g_ptr_array_new_with_free_func(free_fold)};
    vec_each (body, &assembly->bodies) {
        Span hits = {0};
        for (uint32_t i = 0; i < body->instructions.count; i++) {
            hits = (Span){hits.first + hits.count, 0};
            while (hits.first + hits.count < body->hits.count &&
                   body->hits.items[hits.first + hits.count].instruction == i)
                hits.count++;
            if (body->instructions.items[i].lines.count)
                add_instruction(&builder, body, &body->instructions.items[i], hits);
        }
    }
    code_costs_sum(query->profile, query->mean, &builder.charges);
    for (guint i = 0; i < builder.folds->len; i++)
        vec_sort(&((CodeFold *)builder.folds->pdata[i])->inlined, compare_folds);
    interner_clear(&builder.keys);
    return builder.folds;
}
