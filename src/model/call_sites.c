#include "model/call_sites.h"

#include "base/parallel.h"
#include "model/call_tree.h"

typedef struct {
    CallSites *sites;
    const NodeTable *table;
    SiteRules rules;
    uint32_t *function_of; /* for each node */
    Interner function_keys;
    Interner spellings;
} Builder;

static uint32_t add_function(Builder *builder, const char *module, const char *file,
                             const char *name)
{
    CallSites *sites = builder->sites;
    uint32_t key[] = {interner_add_string(&sites->modules, module, NULL),
                      interner_add_string(&sites->files, file, NULL),
                      interner_add_string(&sites->names, name, NULL)};
    bool is_new;
    uint32_t index = interner_add(&builder->function_keys, key, sizeof key, &is_new);
    if (is_new) {
        uint32_t spelling = interner_add(&builder->spellings, key + 1, 2 * sizeof *key, NULL);
        vec_push(&sites->functions,
                 (SiteFunction){key[0], key[1], key[2], spelling, UINT64_MAX, INT32_MAX});
    }
    return index;
}

static uint32_t add_function_of(Builder *builder, const Node *node)
{
    if (*node->name)
        return add_function(builder, node->module, node->file, node->name);
    g_autofree char *name = node_place(&(Node){.name = "", .file = "", .module = node->module});
    return add_function(builder, node->module, node->file, name);
}

static void find_functions(Builder *builder)
{
    const NodeTable *table = builder->table;
    add_function(builder, "", "", "");
    /* The last node of each of the profile's functions, and of none, saves hashing text again. */
    size_t nameless = table->profile->functions.count;
    const Node **latest = g_new0(const Node *, nameless + 1);
    vec_each (node, &table->nodes) {
        const Node **like = &latest[MIN(node->function.index, nameless)];
        bool is_known = *like && (*like)->name == node->name && (*like)->file == node->file &&
                        (*like)->module == node->module;
        uint32_t index = is_known ? builder->function_of[*like - table->nodes.items]
                                  : add_function_of(builder, node);
        builder->function_of[node - table->nodes.items] = index;
        *like = node;

        SiteFunction *function = &builder->sites->functions.items[index];
        if (node->address < function->address ||
            (node->address == function->address && node->line < function->line)) {
            function->address = node->address;
            function->line = node->line;
        }
    }
    g_free(latest);
}

static int compare_costs(const void *left, const void *right)
{
    const SiteCost *a = left, *b = right;
    if (a->address != b->address)
        return COMPARE(a->address, b->address);
    return a->line != b->line ? COMPARE(a->line, b->line) : COMPARE(a->callee, b->callee);
}

/* Completes a context whose costs are all there. */
static void finish_context(Builder *builder, uint32_t index, GraphSum flat, GraphSum cum)
{
    CallSites *sites = builder->sites;
    SiteContext *context = &sites->contexts.items[index];
    context->is_dropped = builder->rules.drop_negative && index != CALL_SITES_TOP &&
                          (flat.value ? flat.value : cum.value) < 0;
    if (context->costs.count > 1)
        qsort(sites->costs.items + context->costs.first, context->costs.count, sizeof(SiteCost),
              compare_costs);
    if (builder->rules.mean) {
        vec_extend_to(&sites->divisors, sites->contexts.count);
        sites->divisors.items[index] = (SiteDivisors){flat.count, cum.count};
    }
}

/* The call tree. */

/* Adds one cost for each place in a run of samples. `cost_of` has, for each place, the index of its
 * latest cost plus one. */
static void add_tree_costs(Builder *builder, const CallTreeWalk *walk, Span run, uint32_t callee,
                           uint32_t *cost_of)
{
    CallSites *sites = builder->sites;
    size_t first = sites->costs.count;
    for (uint32_t i = 0; i < run.count; i++) {
        const CallTreeSample *sample = &walk->samples[run.first + i];
        uint32_t *number = &cost_of[sample->place.index];
        if (*number <= first) {
            const Node *node = node_get(builder->table, sample->place);
            vec_push(&sites->costs, (SiteCost){node->address, 0, node->line, callee});
            *number = (uint32_t)sites->costs.count;
        }
        call_sites_add(&sites->costs.items[*number - 1].value, sample->value);
    }
}

static void add_top_costs(Builder *builder, const CallTreeWalk *walk)
{
    CallSites *sites = builder->sites;
    if (walk->node.flat.value)
        vec_push(&sites->costs, (SiteCost){.value = walk->node.flat.value});
    if (!builder->rules.mean) /* the parts of a root add up to its cum, unless they are means */
        return;
    vec_each (root, &walk->children)
        vec_push(&sites->costs, (SiteCost){.value = root->cum.value, .callee = root->id});
}

static void build_tree(Builder *builder)
{
    CallSites *sites = builder->sites;
    uint32_t *cost_of = g_new0(uint32_t, builder->table->nodes.count + 1);
    g_autoptr(CallTreeWalk) walk =
        call_tree_walk_new(builder->table, builder->function_of, builder->rules.mean);
    while (call_tree_walk_next(walk)) {
        const CallTreeNode *node = &walk->node;
        uint32_t first = (uint32_t)sites->costs.count;
        if (node->id == CALL_SITES_TOP) {
            add_top_costs(builder, walk);
        } else {
            add_tree_costs(builder, walk, (Span){node->samples.first, node->flat_samples},
                           CALL_SITES_SELF, cost_of);
            vec_each (child, &walk->children)
                add_tree_costs(builder, walk, child->samples, child->id, cost_of);
        }
        vec_extend_to(&sites->contexts, walk->node_count);
        sites->contexts.items[node->id] =
            (SiteContext){node->key, .costs = {first, (uint32_t)sites->costs.count - first}};
        finish_context(builder, node->id, node->flat, node->cum);
    }
    g_free(cost_of);
}

/* The call graph, in which contexts are functions. */

/* One line of a location. A pass over the stacks mostly waits for memory, so a location's outermost
 * place has the location's index, and holds all that is needed of a place with one callee. */
typedef struct {
    int64_t value;   /* of the calls to `callee` */
    uint32_t callee; /* 0 until there is one */
    uint32_t function;
    uint32_t spelling;
    uint32_t inlined; /* the next place inwards, or 0 */
} Place;

typedef struct {
    int64_t value;
    NodeId node;
    bool is_leaf;
} OwnCost;

typedef struct {
    uint32_t place;
    uint32_t callee;
} CallKey;

typedef struct {
    GraphSum flat;
    GraphSum cum;
    int64_t as_root; /* the part of `cum` from stacks that start in it */
    bool is_root;
    bool is_called;
} FunctionSums;

typedef struct {
    Place *places;
    OwnCost *own_costs; /* for each place */
    uint32_t top;       /* the last place, which calls the roots */
    Interner other_keys;
    VEC(int64_t) other_values;
    FunctionSums *functions;
    VEC(Place) stack;  /* copies of the outermost places of one sample */
    uint32_t *seen_in; /* for each spelling, the number of the last sample that had it */
} Tally;

static void add_places(Tally *tally, const Builder *builder)
{
    const NodeTable *table = builder->table;
    uint32_t location_count = (uint32_t)table->profile->locations.count;
    uint32_t next_inlined = location_count;
    for (uint32_t location = 0; location < location_count; location++) {
        Span frames = table->locations[location];
        for (uint32_t at = location, i = frames.count; i-- > 0; at = tally->places[at].inlined) {
            NodeId node = table->frames.items[frames.first + i];
            uint32_t function = builder->function_of[node.index];
            tally->own_costs[at].node = node;
            tally->places[at] = (Place){
                .function = function,
                .spelling = builder->sites->functions.items[function].spelling,
                .inlined = i ? next_inlined++ : 0,
            };
        }
    }
}

static int64_t *find_other_call(Tally *tally, CallKey key)
{
    uint32_t index = interner_add(&tally->other_keys, &key, sizeof key, NULL);
    vec_extend_to(&tally->other_values, (size_t)index + 1);
    return &tally->other_values.items[index];
}

static inline void tally_call(Tally *tally, CallKey key, int64_t value)
{
    Place *place = &tally->places[key.place];
    if (!place->callee)
        place->callee = key.callee;
    call_sites_add(place->callee == key.callee ? &place->value : find_other_call(tally, key),
                   value);
}

static void tally_sample(Tally *tally, const Profile *profile, const Sample *sample, bool mean)
{
    GraphSum sum = graph_sum_of(profile, sample, mean);
    if (!sum.value && !sum.count)
        return;
    uint32_t number = (uint32_t)(sample - profile->samples.items) + 1;
    uint32_t caller = tally->top;
    /* With no branch between these loads, the processor waits for all of them at once. */
    const LocationId *locations = profile->stacks.items;
    vec_reserve(&tally->stack, sample->stack.count);
    if (sample->stack.count)
        __builtin_prefetch(&tally->own_costs[locations[sample->stack.first].index]);
    for (uint32_t i = 0; i < sample->stack.count; i++)
        tally->stack.items[i] = tally->places[locations[sample->stack.first + i].index];

    for (uint32_t i = sample->stack.count; i-- > 0;) {
        uint32_t at = locations[sample->stack.first + i].index;
        const Place *place = &tally->stack.items[i];
        do {
            FunctionSums *sums = &tally->functions[place->function];
            bool is_outermost = tally->seen_in[place->spelling] != number;
            tally->seen_in[place->spelling] = number;
            if (sum.count && is_outermost)
                call_sites_add(&sums->cum.count, sum.count);
            if (caller == tally->top) {
                sums->is_root = true;
                call_sites_add(&sums->as_root, sum.value);
            } else {
                tally_call(tally, (CallKey){caller, place->function}, is_outermost ? sum.value : 0);
            }
            caller = at;
            at = place->inlined;
            place = &tally->places[at];
        } while (at);
    }
    tally->own_costs[caller].is_leaf = true;
    call_sites_add(&tally->own_costs[caller].value, sum.value);
    graph_sum_add(&tally->functions[tally->places[caller].function].flat, sum);
}

static void tally_clear(Tally *tally)
{
    g_free(tally->places);
    g_free(tally->own_costs);
    g_free(tally->functions);
    g_free(tally->seen_in);
    interner_clear(&tally->other_keys);
    vec_clear(&tally->other_values);
    vec_clear(&tally->stack);
}

static Tally tally_new(const Builder *builder)
{
    uint32_t top = 0;
    for (size_t i = 0; i < builder->table->profile->locations.count; i++)
        top += builder->table->locations[i].count;
    Tally tally = {
        .places = g_new0(Place, (size_t)top + 1),
        .own_costs = g_new0(OwnCost, (size_t)top + 1),
        .top = top,
        .functions = g_new0(FunctionSums, builder->sites->functions.count),
        .seen_in = g_new0(uint32_t, builder->sites->functions.count),
    };
    add_places(&tally, builder);
    return tally;
}

static void tally_merge(Tally *tally, const Tally *other, size_t function_count)
{
    for (uint32_t i = 0; i <= tally->top; i++) {
        tally->own_costs[i].is_leaf |= other->own_costs[i].is_leaf;
        call_sites_add(&tally->own_costs[i].value, other->own_costs[i].value);
        if (other->places[i].callee)
            tally_call(tally, (CallKey){i, other->places[i].callee}, other->places[i].value);
    }
    for (uint32_t i = 0; i < other->other_values.count; i++) {
        const CallKey *key = interner_get(&other->other_keys, i);
        tally_call(tally, *key, other->other_values.items[i]);
    }
    for (size_t i = 0; i < function_count; i++) {
        FunctionSums *sums = &tally->functions[i];
        graph_sum_add(&sums->flat, other->functions[i].flat);
        graph_sum_add(&sums->cum, other->functions[i].cum);
        call_sites_add(&sums->as_root, other->functions[i].as_root);
        sums->is_root |= other->functions[i].is_root;
    }
}

enum {
    MAX_SHARES = 4,
    SAMPLES_PER_SHARE = 10000, /* fewer do not repay a thread and its tally */
};

typedef struct {
    const Builder *builder;
    size_t count;
    Tally tallies[MAX_SHARES];
} Shares;

static void tally_share(void *context, size_t index)
{
    Shares *shares = context;
    const Profile *profile = shares->builder->table->profile;
    Tally tally = tally_new(shares->builder);
    size_t end = profile->samples.count * (index + 1) / shares->count;
    for (size_t i = profile->samples.count * index / shares->count; i < end; i++)
        tally_sample(&tally, profile, &profile->samples.items[i], shares->builder->rules.mean);
    shares->tallies[index] = tally;
}

static Tally tally_samples(const Builder *builder)
{
    size_t wanted = 1 + builder->table->profile->samples.count / SAMPLES_PER_SHARE;
    size_t width = parallel_width();
    Shares shares = {builder, .count = MIN(MIN(wanted, width), MAX_SHARES)};
    parallel_run(shares.count, tally_share, &shares);
    for (size_t i = 1; i < shares.count; i++) {
        tally_merge(&shares.tallies[0], &shares.tallies[i], builder->sites->functions.count);
        tally_clear(&shares.tallies[i]);
    }
    return shares.tallies[0];
}

typedef void (*CostVisitor)(Builder *builder, Tally *tally, CallKey key, int64_t value);

static inline void visit_costs(Builder *builder, Tally *tally, CostVisitor visit)
{
    for (uint32_t i = 0; i <= tally->top; i++) {
        if (tally->own_costs[i].is_leaf)
            visit(builder, tally, (CallKey){i, CALL_SITES_SELF}, tally->own_costs[i].value);
        if (tally->places[i].callee)
            visit(builder, tally, (CallKey){i, tally->places[i].callee}, tally->places[i].value);
    }
    for (uint32_t i = 0; i < tally->other_values.count; i++) {
        const CallKey *key = interner_get(&tally->other_keys, i);
        visit(builder, tally, *key, tally->other_values.items[i]);
    }
}

static void count_cost(Builder *builder, Tally *tally, CallKey key, int64_t value)
{
    builder->sites->contexts.items[tally->places[key.place].function].costs.count++;
    if (key.callee != CALL_SITES_SELF) {
        tally->functions[key.callee].is_called = true;
        call_sites_add(&tally->functions[key.callee].cum.value, value);
    }
}

static void store_cost(Builder *builder, Tally *tally, CallKey key, int64_t value)
{
    CallSites *sites = builder->sites;
    SiteCost cost = {.value = value, .callee = key.callee};
    if (key.place != tally->top) {
        const Node *node = node_get(builder->table, tally->own_costs[key.place].node);
        cost.address = node->address;
        cost.line = node->line;
    }
    Span *costs = &sites->contexts.items[tally->places[key.place].function].costs;
    sites->costs.items[costs->first + costs->count++] = cost;
}

static void build_graph(Builder *builder)
{
    CallSites *sites = builder->sites;
    uint32_t function_count = (uint32_t)sites->functions.count;
    Tally tally = tally_samples(builder);
    FunctionSums *functions = tally.functions;
    for (uint32_t i = 0; i < function_count; i++)
        vec_push(&sites->contexts, (SiteContext){.function = i});
    visit_costs(builder, &tally, count_cost);
    uint32_t end = tally.own_costs[tally.top].is_leaf;
    for (uint32_t i = 0; i < function_count; i++) {
        call_sites_add(&functions[i].cum.value, functions[i].as_root);
        if (functions[i].is_root && (functions[i].is_called || builder->rules.mean)) {
            tally_call(&tally, (CallKey){tally.top, i}, functions[i].as_root);
            end++;
        }
    }
    vec_each (context, &sites->contexts) {
        uint32_t count = context->costs.count;
        context->costs = (Span){0};
        if (context->function != CALL_SITES_TOP) {
            context->costs.first = end;
            end += count;
        }
    }
    vec_extend_to(&sites->costs, end);
    visit_costs(builder, &tally, store_cost);
    for (uint32_t i = 0; i < function_count; i++)
        finish_context(builder, i, functions[i].flat, functions[i].cum);
    tally_clear(&tally);
}

CallSites *call_sites_new(const NodeTable *table, SiteRules rules)
{
    g_autofree uint32_t *function_of = g_new(uint32_t, table->nodes.count + 1);
    Builder builder = {g_new0(CallSites, 1), table, rules, .function_of = function_of};
    find_functions(&builder);
    interner_clear(&builder.function_keys);
    interner_clear(&builder.spellings);
    if (rules.call_tree)
        build_tree(&builder);
    else
        build_graph(&builder);
    return builder.sites;
}

void call_sites_free(CallSites *sites)
{
    vec_clear(&sites->functions);
    vec_clear(&sites->contexts);
    vec_clear(&sites->divisors);
    vec_clear(&sites->costs);
    interner_clear(&sites->modules);
    interner_clear(&sites->files);
    interner_clear(&sites->names);
    g_free(sites);
}
