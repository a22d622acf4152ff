/* What the page shows side by side: the routines of `list`, the bodies of `disasm`, and the calls
 * of `entries`, each at its line and its instruction. */
#include "report/code.h"

#include "base/error.h"
#include "model/call_costs.h"
#include "report/code_json.h"
#include "report/code_parts.h"
#include "report/ranking.h"

/* A small function may be inlined into thousands of others. Beyond these, the cheapest are left
 * out. */
enum {
    MAX_ROUTINES = 20,
    MAX_BODIES = 20,
    ENOUGH_INSTRUCTIONS = 5000,
    MAX_CALLEES = 20,
};

typedef struct {
    const CodeQuery *query;
    Scale scale;
    json_t **line_rows; /* by location, as is the next: where in the JSON its calls belong */
    json_t **instruction_rows;
} View;

/* Lists under each row the callees of the locations that belong to it. */
static void put_calls(const View *view, json_t *const *rows)
{
    const Profile *profile = view->query->profile;
    g_auto(Arena) scratch = {0};
    bool *is_caller = arena_new(&scratch, bool, profile->functions.count);
    for (size_t i = 0; i < profile->functions.count; i++)
        is_caller[i] = view->query->is_chosen[profile->functions.items[i].name.index];
    g_autofree const Location **sites = call_costs_find_sites(profile, is_caller);
    g_autoptr(GHashTable) site_of_row = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < profile->locations.count; i++) {
        if (sites[i] && rows[i] && !g_hash_table_contains(site_of_row, rows[i]))
            g_hash_table_insert(site_of_row, rows[i], (void *)sites[i]);
        sites[i] = sites[i] ? g_hash_table_lookup(site_of_row, rows[i]) : NULL;
    }

    g_auto(CallCosts) calls = call_costs_of_sites(profile, sites);
    vec_each (call, &calls) {
        json_t *items = json_put_array(rows[call->location - profile->locations.items], "calls");
        for (size_t i = 0; i < MIN(call->callees.count, MAX_CALLEES); i++) {
            const Callee *callee = &call->callees.items[i];
            json_t *item = json_push_object(items);
            json_put_text(item, "name", callee->name);
            json_put_integer(item, "value", scale_divide(&view->scale, callee->value.value));
        }
    }
}

/* The routine's line at which a location is, or NULL. */
static const CodeLine *line_at(const View *view, const CodeRoutine *routine,
                               const Location *location)
{
    const Profile *profile = view->query->profile;
    for (uint32_t depth = 0; depth < location->lines.count; depth++) {
        const Function *function = code_query_function(view->query, location, depth);
        int32_t number = profile->lines.items[location->lines.first + depth].number;
        if (profile_text(profile, function->name) == routine->name &&
            profile_text(profile, function->file) == routine->file &&
            function->mapping.index == routine->mapping.index)
            return code_routine_line(routine, (uint32_t)MAX(number, 0));
    }
    return NULL;
}

static void put_routine(const View *view, const CodeRoutine *routine, json_t *object)
{
    code_json_put_routine(routine, &view->scale, object);
    json_put_text(object, "remark", routine->source.remark);
    json_t *rows = json_object_get(object, "lines");
    const Profile *profile = view->query->profile;
    for (size_t i = 0; i < profile->locations.count; i++) {
        const CodeLine *line = view->query->roles[i] & CODE_AS_CALLER
                                   ? line_at(view, routine, &profile->locations.items[i])
                                   : NULL;
        if (line)
            view->line_rows[i] = json_array_get(rows, (size_t)(line - routine->lines.items));
    }
}

static void put_body(const View *view, const CodeAssembly *assembly, const CodeBody *body,
                     json_t *object)
{
    code_json_put_body(assembly, body, &view->scale, object);
    json_t *rows = json_object_get(object, "instructions");
    vec_each (hit, &body->hits) {
        if (hit->role == CODE_AS_CALLER)
            view->instruction_rows[hit->location.index] = json_array_get(rows, hit->instruction);
    }
}

static int compare_costs(const CodeCost *a, const CodeCost *b)
{
    return COMPARE(graph_magnitude(graph_figure(b->cum)), graph_magnitude(graph_figure(a->cum)));
}

static int compare_routines(const void *left, const void *right)
{
    const CodeRoutine *a = left, *b = right;
    return compare_costs(&a->cost, &b->cost) ?: strcmp(a->name, b->name) ?: strcmp(a->file, b->file);
}

/* A function's own code comes before that which it was inlined into. */
static int compare_bodies(const void *left, const void *right)
{
    const CodeBody *a = left, *b = right;
    return COMPARE(a->inlined != NULL, b->inlined != NULL) ?: compare_costs(&a->cost, &b->cost) ?: strcmp(a->name, b->name);
}

static void put_routines(const View *view, CodeListing *listing, json_t *root)
{
    vec_sort(listing, compare_routines);
    for (size_t i = 0; i < MIN(listing->count, MAX_ROUTINES); i++)
        put_routine(view, &listing->items[i], json_push_object(json_object_get(root, "routines")));
    json_put_integer(root, "routine_count", (int64_t)listing->count);
}

static void put_bodies(const View *view, CodeAssembly *assembly, json_t *root)
{
    json_t *bodies = json_put_array(root, "bodies");
    json_put_integer(root, "body_count", assembly ? (int64_t)assembly->bodies.count : 0);
    if (!assembly)
        return;
    vec_sort(&assembly->bodies, compare_bodies);
    size_t instructions = 0;
    vec_each (body, &assembly->bodies) {
        if (instructions >= ENOUGH_INSTRUCTIONS || json_array_size(bodies) == MAX_BODIES)
            break;
        put_body(view, assembly, body, json_push_object(bodies));
        instructions += body->instructions.count;
    }
}

/* Of the chosen functions together: one sample may pass through several of their routines. */
static CodeCost sum_chosen(const CodeQuery *query)
{
    const Profile *profile = query->profile;
    CodeCost cost = {0};
    CodeCharges charges = {0};
    for (uint32_t i = 0; i < profile->locations.count; i++) {
        const Location *location = &profile->locations.items[i];
        for (uint32_t depth = 0; query->roles[i] && depth < location->lines.count; depth++) {
            if (query->is_chosen[code_query_function(query, location, depth)->name.index])
                vec_push(&charges, (CodeCharge){{i}, CODE_AS_EITHER, depth == 0, &cost});
        }
    }
    code_costs_sum(profile, query->mean, &charges);
    return cost;
}

/* If it can be, not one of the kernel's or a stand-in such as [unsampled], which have no code. */
static GRegex *costliest_function(const Profile *profile, const ReportOptions *options,
                                  GError **error)
{
    ReportOptions by_function = *options;
    by_function.granularity = GRANULARITY_FUNCTIONS;
    by_function.by_cum = false;
    by_function.row_count = 0;
    g_autoptr(Ranking) ranking = ranking_new(profile, &by_function, 0);
    if (!ranking->row_count) {
        error_set(error, "the selection has no samples");
        return NULL;
    }
    const char *name = node_get(ranking->table, ranking->graph->nodes.items[0].id)->name;
    vec_each (row, &ranking->graph->nodes) {
        const Node *node = node_get(ranking->table, row->id);
        const char *module = node_module(ranking->table, node);
        if (*node_file(ranking->table, node) || (*module && *module != '[')) {
            name = node->name;
            break;
        }
    }
    g_autofree char *escaped = g_regex_escape_string(name, -1);
    g_autofree char *whole = g_strconcat("^", escaped, "$", NULL);
    return g_regex_new(whole, G_REGEX_RAW, 0, error);
}

bool report_source(const Profile *profile, const ReportOptions *options, FILE *out, GError **error)
{
    g_autoptr(GRegex) costliest =
        options->pattern ? NULL : costliest_function(profile, options, error);
    ReportOptions chosen = *options;
    chosen.pattern = options->pattern ?: costliest;
    g_autoptr(CodeQuery) query = chosen.pattern ? code_parts_query(profile, &chosen, error) : NULL;
    if (!query)
        return false;

    /* First, because it may find that a binary is another one, whose dates then mean nothing. */
    g_autoptr(GError) trouble = NULL;
    Disassembler how = {options->tools, options->intel_syntax};
    g_autoptr(CodeAssembly) assembly = code_assembly_new(query, &how, true, &trouble);
    g_auto(CodeListing) listing = code_listing_new(query);
    g_auto(Notes) notes = {0};
    if (assembly)
        notes_add_all(&notes, &assembly->notes);
    notes_add_all(&notes, &profile->notes);

    g_autofree json_t **line_rows = g_new0(json_t *, profile->locations.count);
    g_autofree json_t **instruction_rows = g_new0(json_t *, profile->locations.count);
    View view = {query, scale_new(profile, options), line_rows, instruction_rows};
    json_t *root = code_parts_json(profile, &view.scale, &notes);
    CodeCost cost = sum_chosen(query);
    code_parts_put_cost(root, &view.scale, &cost);
    put_routines(&view, &listing, root);
    put_bodies(&view, assembly, root);
    if (!options->mean) { /* which has no parts */
        put_calls(&view, line_rows);
        put_calls(&view, instruction_rows);
    }
    json_put_text(root, "assembly_error", trouble ? trouble->message : NULL);
    json_write(root, out);
    return true;
}
