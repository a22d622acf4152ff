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
    CallCosts calls;
    const CallCost **call_at; /* by location */
} View;

/* The calls that the chosen functions make. A mean has no such parts. */
static void find_calls(View *view)
{
    const Profile *profile = view->query->profile;
    g_autofree bool *is_caller = g_new0(bool, profile->functions.count + 1);
    for (size_t i = 0; i < profile->functions.count && !view->query->mean; i++)
        is_caller[i] = view->query->is_chosen[profile->functions.items[i].name.index];
    view->calls = call_costs_new(profile, is_caller);
    view->call_at = g_new0(const CallCost *, profile->locations.count + 1);
    vec_each (call, &view->calls)
        view->call_at[call->location - profile->locations.items] = call;
}

static void add_call(const View *view, const CallCost *call, json_t *row)
{
    json_t *calls = json_object_get(row, "calls") ?: json_put_array(row, "calls");
    for (size_t i = 0; i < MIN(call->callees.count, MAX_CALLEES); i++) {
        json_t *item = json_push_object(calls);
        json_put_text(item, "name", call->callees.items[i].name);
        json_put_integer(item, "value",
                         scale_divide(&view->scale, call->callees.items[i].value.value));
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
    vec_each (call, &view->calls) {
        const CodeLine *line = line_at(view, routine, call->location);
        if (line)
            add_call(view, call, json_array_get(rows, (size_t)(line - routine->lines.items)));
    }
}

static void put_body(const View *view, const CodeAssembly *assembly, const CodeBody *body,
                     json_t *object)
{
    code_json_put_body(assembly, body, &view->scale, object);
    json_t *rows = json_object_get(object, "instructions");
    vec_each (hit, &body->hits) {
        const CallCost *call = view->call_at[hit->location.index];
        if (call && hit->role == CODE_AS_CALLER)
            add_call(view, call, json_array_get(rows, hit->instruction));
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

static GRegex *costliest_function(const Profile *profile, const ReportOptions *options,
                                  GError **error)
{
    ReportOptions by_function = *options;
    by_function.granularity = GRANULARITY_FUNCTIONS;
    by_function.by_cum = false;
    by_function.row_count = 1;
    g_autoptr(Ranking) ranking = ranking_new(profile, &by_function, 0);
    if (!ranking->row_count) {
        error_set(error, "the selection has no samples");
        return NULL;
    }
    const char *name = node_get(ranking->table, ranking->graph->nodes.items[0].id)->name;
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

    View view = {query, .scale = scale_new(profile, options)};
    find_calls(&view);
    json_t *root = code_parts_json(profile, &view.scale, &notes);
    CodeCost cost = sum_chosen(query);
    code_parts_put_cost(root, &view.scale, &cost);
    put_routines(&view, &listing, root);
    put_bodies(&view, assembly, root);
    json_put_text(root, "assembly_error", trouble ? trouble->message : NULL);
    json_write(root, out);
    call_costs_clear(&view.calls);
    g_free((void *)view.call_at);
    return true;
}
