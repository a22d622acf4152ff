#include "live/places.h"

#include "base/error.h"
#include "base/text.h"

#include <inttypes.h>

typedef struct {
    uint32_t kind;
    char *path;
} CodeFile;

struct Places {
    GHashTable *all;     /* a set, which owns them */
    VEC(Place *) listed; /* all that have a sum, so that a ranking need not visit the rest */
    Place lost;          /* for events without a stack */

    /* Of this segment. */
    GHashTable *modules; /* of CodeFile, by key */
    GPtrArray *strings;
    VEC(Place *) by_frame;
    VEC(Place *) by_stack;
};

static guint place_hash(const void *data)
{
    const Place *place = data;
    return (guint)((place->address ^ place->module << 40) * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

static gboolean place_equal(const void *a, const void *b)
{
    const Place *one = a, *other = b;
    return one->module == other->module && one->address == other->address;
}

static void place_free(void *place)
{
    g_free(((Place *)place)->function);
    g_free(place);
}

static void code_file_free(void *file)
{
    g_free(((CodeFile *)file)->path);
    g_free(file);
}

Places *places_new(void)
{
    Places *places = g_new0(Places, 1);
    places->all = g_hash_table_new_full(place_hash, place_equal, place_free, NULL);
    places->lost.function = LABEL_LOST;
    places->modules = g_hash_table_new_full(NULL, NULL, NULL, code_file_free);
    places->strings = g_ptr_array_new_with_free_func(g_free);
    return places;
}

void places_free(Places *places)
{
    g_hash_table_unref(places->all);
    g_hash_table_unref(places->modules);
    g_ptr_array_unref(places->strings);
    vec_clear(&places->listed);
    vec_clear(&places->by_frame);
    vec_clear(&places->by_stack);
    g_free(places);
}

static void unlist_empty(Places *places)
{
    size_t kept = 0;
    vec_each (entry, &places->listed) {
        Place *place = *entry;
        place->is_listed = place->cpu_ns || place->live_bytes || place->left_bytes;
        if (place->is_listed)
            places->listed.items[kept++] = place;
    }
    places->listed.count = kept;
}

static gboolean is_unneeded(void *key, G_GNUC_UNUSED void *value, G_GNUC_UNUSED void *context)
{
    const Place *place = key;
    return !place->is_listed && !place->holders;
}

static void begin_segment(Places *places)
{
    vec_each (place, &places->listed)
        (*place)->live_bytes = 0;
    unlist_empty(places);
    g_hash_table_foreach_remove(places->all, is_unneeded, NULL);
    g_hash_table_remove_all(places->modules);
    g_ptr_array_set_size(places->strings, 0);
    places->by_frame.count = places->by_stack.count = 0;
}

static void add_module(Places *places, const TraceModule *module)
{
    CodeFile *file = g_new(CodeFile, 1);
    *file = (CodeFile){module->kind, g_strdup(module->path)};
    g_hash_table_insert(places->modules, GUINT_TO_POINTER(module->key.number), file);
}

static const CodeFile *find_module(const Places *places, uint64_t key)
{
    return g_hash_table_lookup(places->modules, GUINT_TO_POINTER(key));
}

static char *stand_in_name(const CodeFile *file, uint64_t address)
{
    if (file->kind != MODULE_ELF && file->kind != MODULE_FILE)
        return g_strdup(file->path);
    return g_strdup_printf("%s+0x%" PRIx64, text_basename(file->path), address);
}

static bool add_frame(Places *places, const TraceFrame *frame, GError **error)
{
    const CodeFile *file = find_module(places, frame->module.number);
    if (!file)
        return error_set(error, "a frame names module %u, which is not declared",
                         frame->module.number);
    Place key = {.module = frame->module.number, .address = frame->address};
    Place *place = g_hash_table_lookup(places->all, &key);
    if (!place) {
        place = g_memdup2(&key, sizeof key);
        place->function = stand_in_name(file, frame->address);
        g_hash_table_add(places->all, place);
    }
    vec_push(&places->by_frame, place);
    return true;
}

static void add_symbol(Places *places, const TraceSymbol *symbol)
{
    if (symbol->depth || !symbol->frame.index)
        return;
    Place *place = places->by_frame.items[symbol->frame.index - 1];
    const char *name =
        symbol->function.index ? places->strings->pdata[symbol->function.index - 1] : "";
    uint64_t start = symbol->function_start ? symbol->function_start : place->address;
    g_free(place->function);
    place->function =
        *name ? g_strdup(name) : stand_in_name(find_module(places, place->module), start);
}

bool places_add(Places *places, const TraceRecord *record, GError **error)
{
    switch (record->kind) {
    case TRACE_SEGMENT:
        begin_segment(places);
        return true;
    case TRACE_STRING:
        g_ptr_array_add(places->strings, g_strdup(record->string));
        return true;
    case TRACE_MODULE:
        add_module(places, &record->module);
        return true;
    case TRACE_FRAME:
        return add_frame(places, &record->frame, error);
    case TRACE_STACK:
        if (!record->stack.frame.index)
            return error_set(error, "a stack has no frame");
        vec_push(&places->by_stack, places->by_frame.items[record->stack.frame.index - 1]);
        return true;
    case TRACE_SYMBOL:
        add_symbol(places, &record->symbol);
        return true;
    default:
        g_assert_not_reached();
    }
}

Place *places_of_stack(Places *places, StackId stack)
{
    return stack.index ? places->by_stack.items[stack.index - 1] : &places->lost;
}

void places_list(Places *places, Place *place)
{
    if (!place->is_listed)
        vec_push(&places->listed, place);
    place->is_listed = true;
}

void places_end_interval(Places *places)
{
    vec_each (place, &places->listed)
        (*place)->cpu_ns = 0;
    unlist_empty(places);
}

static void add_share(Ranking *ranking, Place *place, uint64_t value)
{
    if (!value)
        return;
    place->holders++;
    vec_push(ranking, (Share){place, value});
}

void places_rank(Places *places, bool with_left_bytes, Ranking *cpu, Ranking *heap)
{
    vec_each (entry, &places->listed) {
        Place *place = *entry;
        add_share(cpu, place, place->cpu_ns);
        add_share(heap, place, place->live_bytes + (with_left_bytes ? place->left_bytes : 0));
    }
}

static int by_function(const void *a, const void *b)
{
    return strcmp(((const Share *)a)->place->function, ((const Share *)b)->place->function);
}

static int by_value(const void *a, const void *b)
{
    int order = COMPARE(((const Share *)b)->value, ((const Share *)a)->value);
    return order ? order : by_function(a, b);
}

static void cut(Ranking *ranking, size_t count)
{
    while (ranking->count > count)
        ranking->items[--ranking->count].place->holders--;
}

void ranking_settle(Ranking *ranking, size_t count)
{
    vec_sort(ranking, by_function);
    size_t kept = 0;
    vec_each (share, ranking) {
        if (kept && by_function(share, &ranking->items[kept - 1]) == 0) {
            ranking->items[kept - 1].value += share->value;
            share->place->holders--;
        } else {
            ranking->items[kept++] = *share;
        }
    }
    ranking->count = kept;
    vec_sort(ranking, by_value);
    cut(ranking, count);
}

void ranking_clear(Ranking *ranking)
{
    cut(ranking, 0);
    vec_clear(ranking);
}
