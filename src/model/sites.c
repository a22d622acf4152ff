#include "model/sites.h"

#include "model/wrappers.h"

typedef struct {
    uint32_t site;   /* its index plus one; 0 until it is known */
    uint32_t folded; /* how many functions lie inside the site */
    double votes;
} StackSite;

typedef enum {
    ROLE_UNKNOWN,
    ROLE_WRAPPER,
    ROLE_USER,
} Role;

struct Sites {
    const StackTable *table;
    WrapperTest is_wrapper;
    StackSite *by_stack;
    uint8_t *roles; /* by symbol */
    Interner sites;
    VEC(StackId) examples; /* by site */
};

Sites *sites_new(const StackTable *table)
{
    return sites_new_outside(table, wrappers_include);
}

Sites *sites_new_outside(const StackTable *table, WrapperTest is_wrapper)
{
    Sites *sites = g_new0(Sites, 1);
    sites->table = table;
    sites->is_wrapper = is_wrapper;
    sites->by_stack = g_new0(StackSite, table->stacks.count + 1);
    sites->roles = g_new0(uint8_t, table->symbols.count);
    return sites;
}

void sites_free(Sites *sites)
{
    g_free(sites->by_stack);
    g_free(sites->roles);
    interner_clear(&sites->sites);
    vec_clear(&sites->examples);
    g_free(sites);
}

static bool is_wrapper(Sites *sites, const Module *module, uint32_t symbol)
{
    if (sites->roles[symbol] == ROLE_UNKNOWN)
        sites->roles[symbol] = sites->is_wrapper(module, &sites->table->symbols.items[symbol])
                                   ? ROLE_WRAPPER
                                   : ROLE_USER;
    return sites->roles[symbol] == ROLE_WRAPPER;
}

static Site site_at(const StackTable *table, const Frame *frame, uint32_t depth)
{
    const FrameSymbol *symbol = &table->symbols.items[frame->first_symbol + depth];
    return (Site){symbol->function, symbol->file, table->modules.items[frame->module].path,
                  symbol->line, symbol->line ? 0 : frame->address};
}

/* What an interpreter does natively, it does for the script. A built-in function has no file. */
static const Frame *find_script_frame(const StackTable *table, StackId stack, uint32_t *folded)
{
    for (; stack.index; stack = stack_table_callers(table, stack)) {
        const Frame *frame = stack_table_frame(table, stack_table_stack(table, stack).frame);
        const FrameSymbol *symbol = &table->symbols.items[frame->first_symbol];
        if (table->modules.items[frame->module].kind == MODULE_SCRIPT &&
            (*symbol->file || symbol->line))
            return frame;
        *folded += frame->symbol_count;
    }
    *folded = 0;
    return NULL;
}

/* A stack that has only wrappers and labels keeps its innermost. */
static Site locate(Sites *sites, StackId stack, uint32_t *folded)
{
    const StackTable *table = sites->table;
    const Frame *script = find_script_frame(table, stack, folded);
    if (script)
        return site_at(table, script, 0);
    for (StackId at = stack; at.index; at = stack_table_callers(table, at)) {
        const Frame *frame = stack_table_frame(table, stack_table_stack(table, at).frame);
        const Module *module = &table->modules.items[frame->module];
        for (uint32_t depth = 0; depth < frame->symbol_count; depth++, ++*folded) {
            if (module->kind != MODULE_LABEL &&
                !is_wrapper(sites, module, frame->first_symbol + depth))
                return site_at(table, frame, depth);
        }
    }
    *folded = 0;
    return site_at(table, stack_table_frame(table, stack_table_stack(table, stack).frame), 0);
}

SiteId sites_find(Sites *sites, StackId stack)
{
    StackSite *known = &sites->by_stack[stack.index];
    if (!known->site) {
        /* Equal texts have one address, so a site's bytes are its identity. */
        Site site = locate(sites, stack, &known->folded);
        known->site = interner_add(&sites->sites, &site, sizeof site, NULL) + 1;
        if (known->site > sites->examples.count)
            vec_push(&sites->examples, stack);
    }
    return (SiteId){known->site - 1};
}

const Site *sites_get(const Sites *sites, SiteId id)
{
    return interner_get(&sites->sites, id.index);
}

void sites_vote(Sites *sites, StackId stack, int64_t bytes)
{
    SiteId id = sites_find(sites, stack);
    StackId *example = &sites->examples.items[id.index];
    sites->by_stack[stack.index].votes += (double)bytes;
    if (sites->by_stack[stack.index].votes > sites->by_stack[example->index].votes)
        *example = stack;
}

void sites_example(const Sites *sites, SiteId id, SymbolPath *path)
{
    StackId stack = sites->examples.items[id.index];
    uint32_t folded = sites->by_stack[stack.index].folded;
    stack_table_expand(sites->table, stack, path);
    path->count -= folded;
    memmove(path->items, path->items + folded, path->count * sizeof *path->items);
}

int sites_compare(const Site *a, const Site *b)
{
    int order = strcmp(a->function, b->function);
    order = order ? order : strcmp(a->file, b->file);
    order = order ? order : COMPARE(a->line, b->line);
    order = order ? order : strcmp(a->module, b->module);
    return order ? order : COMPARE(a->address, b->address);
}
