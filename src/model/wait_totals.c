#include "model/wait_totals.h"

#include "model/label_shares.h"
#include "model/wait_sums.h"

/* A thread hardly runs if it waits this many times as long. */
#define HARDLY_RUNS_RATIO 100

/* A holder can let go and fall idle just as it is seen. So a stack counts as holding a mutex only
 * if others waited for it for this share of the time that it waited itself. */
#define LEAST_HOLDING_SHARE 0.1

/* What is known of all threads, so that selecting some changes no verdict on them. */
typedef struct {
    double *stack_wait_ns;  /* by stack */
    double *stack_holds_ns; /* by stack: the time that others waited for a mutex held there */
    double *thread_wait_ns; /* by thread */
    double *thread_cpu_ns;  /* by thread; NULL if it was not recorded */
} Background;

typedef enum {
    TALLY_ROW_STACK,
    TALLY_ACTIVITY,
    TALLY_ACTIVITY_STACK,
} TallyKind;

typedef struct {
    int64_t wait_ns;
    int64_t example_ns; /* of an activity: its longest stack */
    StackId example;
} Tally;

typedef struct {
    WaitTotals *totals;
    Interner row_keys; /* in the order of the rows */
    Interner share_keys;
    VEC(size_t) share_places; /* by share key: its index in its row */
    Interner tally_keys;
    VEC(Tally) tallies;
} Builder;

static void add_ns(int64_t *sum_ns, int64_t wait_ns)
{
    if (__builtin_add_overflow(*sum_ns, wait_ns, sum_ns))
        *sum_ns = INT64_MAX;
}

static Background survey(const Selection *selection, const WaitSums *sums,
                         const WaitHolders *holders, Arena *arena)
{
    Recording *recording = selection->recording;
    Background background = {0};
    background.stack_wait_ns = arena_new(arena, double, recording->stacks.stacks.count + 1);
    background.stack_holds_ns = arena_new(arena, double, recording->stacks.stacks.count + 1);
    background.thread_wait_ns = arena_new(arena, double, recording->threads.count);
    vec_each (sum, sums) {
        double wait_ns = (double)sum->wait_ns.value;
        background.stack_wait_ns[sum->stack.index] += wait_ns;
        background.thread_wait_ns[sum->scene->thread] += wait_ns;
        Holding holding;
        if (sum->scene->cause == WAIT_MUTEX && wait_holders_find(holders, sum->scene, &holding) &&
            holding.activity == ACTIVITY_WAIT)
            background.stack_holds_ns[holding.stack.index] += wait_ns;
    }
    if (recording->settings.cpu_source == CPU_SOURCE_NONE)
        return background;

    background.thread_cpu_ns = arena_new(arena, double, recording->threads.count);
    const EventSums *cpu = recording_cpu_sums(recording, selection->from_ns, selection->to_ns);
    vec_each (sum, cpu)
        background.thread_cpu_ns[recording_origin(recording, (OriginId){sum->key}).thread] +=
            (double)sum->value.value;
    return background;
}

static WaitKind classify(const Background *background, const WaitSum *sum, WaitCause cause)
{
    uint32_t stack = sum->stack.index, thread = sum->scene->thread;
    Waiter waiter = {
        .holds_mutex = background->stack_holds_ns[stack] >
                       LEAST_HOLDING_SHARE * background->stack_wait_ns[stack],
        .hardly_runs =
            background->thread_cpu_ns && HARDLY_RUNS_RATIO * background->thread_cpu_ns[thread] <
                                             background->thread_wait_ns[thread],
    };
    return wait_kinds_classify(sum->scene, cause, waiter);
}

static const Site *find_site(const Builder *builder, StackId stack)
{
    Sites *sites = builder->totals->sites;
    return sites_get(sites, sites_find(sites, stack));
}

static uint32_t find_row(Builder *builder, const WaitSum *sum, WaitTarget target, WaitKind kind)
{
    const Site *site = find_site(builder, sum->stack);
    /* Equal sites and equal texts have one address. */
    uintptr_t key[] = {kind, target.cause, (uintptr_t)site,
                       target.cause == WAIT_CONDITION ? 0 : (uintptr_t)target.object};
    /* The line at which a thread lost its CPU is chance. */
    if (target.cause == WAIT_RUN_QUEUE)
        key[2] = (uintptr_t)site->function;
    bool added;
    uint32_t index = interner_add(&builder->row_keys, key, sizeof key, &added);
    if (added)
        vec_push(&builder->totals->rows,
                 (WaitRow){kind, site, sum->scene, target, .stack = sum->stack});
    return index;
}

static WaitShare *add_share(Builder *builder, uint32_t row_index, bool is_holder, uint32_t thread,
                            int64_t wait_ns)
{
    WaitRow *row = &builder->totals->rows.items[row_index];
    WaitShares *shares = is_holder ? &row->holders : &row->threads;
    uint32_t key[] = {row_index, is_holder, thread};
    bool added;
    uint32_t index = interner_add(&builder->share_keys, key, sizeof key, &added);
    if (added) {
        vec_push(&builder->share_places, shares->count);
        vec_push(shares, (WaitShare){.thread = thread});
    }
    WaitShare *share = &shares->items[builder->share_places.items[index]];
    add_ns(&share->wait_ns, wait_ns);
    return share;
}

/* The result is valid until the next call. */
static Tally *add_tally(Builder *builder, const uintptr_t *key, size_t key_size, int64_t wait_ns)
{
    uint32_t index = interner_add(&builder->tally_keys, key, key_size, NULL);
    vec_extend_to(&builder->tallies, (size_t)index + 1);
    add_ns(&builder->tallies.items[index].wait_ns, wait_ns);
    return &builder->tallies.items[index];
}

/* An activity is a function and what it did there, whichever lines and callers it had. */
static void add_holder(Builder *builder, uint32_t row, Holding holding, int64_t wait_ns)
{
    WaitShare *share = add_share(builder, row, true, holding.thread, wait_ns);
    if (holding.activity == ACTIVITY_UNKNOWN) {
        add_ns(&share->unseen_ns, wait_ns);
        return;
    }

    uintptr_t key[] = {TALLY_ACTIVITY_STACK, row,           holding.thread,
                       holding.activity,     holding.cause, holding.stack.index};
    int64_t stack_ns = add_tally(builder, key, sizeof key, wait_ns)->wait_ns;
    key[0] = TALLY_ACTIVITY;
    key[G_N_ELEMENTS(key) - 1] = (uintptr_t)find_site(builder, holding.stack)->function;
    Tally *activity = add_tally(builder, key, sizeof key, wait_ns);
    if (stack_ns >= activity->example_ns) {
        activity->example_ns = stack_ns;
        activity->example = holding.stack;
    }
    if (activity->wait_ns >= share->holding_ns) {
        share->holding_ns = activity->wait_ns;
        share->holding = holding;
        share->holding.stack = activity->example;
        share->site = find_site(builder, activity->example);
    }
}

/* A holder's waits are nearly always seen, and its running only if a CPU sample is near. So the
 * unseen time outweighs a wait. */
static void forget_minor_waits(WaitShares *holders)
{
    vec_each (share, holders) {
        if (share->holding.activity == ACTIVITY_WAIT && share->holding_ns < share->unseen_ns)
            *share = (WaitShare){share->thread, share->wait_ns, .holding.thread = share->thread};
    }
}

/* A sampled stretch in which the thread ran is many waits, and only their mean is known. */
static int64_t find_longest_ns(const Recording *recording, const WaitSum *sum)
{
    bool is_many = recording->settings.wait_source == WAIT_SOURCE_STATES &&
                   sum->scene->evidence == EVIDENCE_ESTIMATED && sum->count > sum->stretch_count;
    return is_many ? sum->wait_ns.value / sum->count : sum->longest_ns;
}

/* A sampled stretch is estimated if the thread has run, and otherwise goes on with an old wait. */
static int64_t count_surely(const Recording *recording, const WaitSum *sum)
{
    if (recording->settings.wait_source != WAIT_SOURCE_STATES)
        return sum->count;
    return sum->scene->evidence == EVIDENCE_ESTIMATED ? sum->stretch_count : 0;
}

static void add_sum(Builder *builder, const WaitSum *sum, const Background *background,
                    const WaitHolders *holders)
{
    WaitTotals *totals = builder->totals;
    WaitTarget target = wait_locks_target(&totals->recording->stacks, sum->scene);
    WaitKind kind = classify(background, sum, target.cause);
    int64_t wait_ns = sum->wait_ns.value;
    add_ns(&totals->total_ns, wait_ns);
    add_ns(&totals->kinds_ns[kind], wait_ns);
    add_ns(&totals->causes_ns[target.cause], wait_ns);

    uint32_t index = find_row(builder, sum, target, kind);
    WaitRow *row = &totals->rows.items[index];
    add_ns(&row->wait_ns, wait_ns);
    row->count += sum->count;
    row->sure_count += count_surely(totals->recording, sum);
    row->longest_ns = MAX(row->longest_ns, find_longest_ns(totals->recording, sum));
    row->longest_stretch_ns = MAX(row->longest_stretch_ns, sum->longest_ns);

    uintptr_t key[] = {TALLY_ROW_STACK, index, sum->stack.index};
    int64_t stack_ns = add_tally(builder, key, sizeof key, wait_ns)->wait_ns;
    if (stack_ns > row->stack_ns) {
        row->stack_ns = stack_ns;
        row->stack = sum->stack;
        row->site = find_site(builder, sum->stack);
        row->example = sum->scene;
        row->target = target;
    }

    add_share(builder, index, false, sum->scene->thread, wait_ns);
    Holding holding;
    if (wait_holders_find(holders, sum->scene, &holding))
        add_holder(builder, index, holding, wait_ns);
}

static int compare_shares(const void *left, const void *right)
{
    const WaitShare *a = left, *b = right;
    int order = COMPARE(b->wait_ns, a->wait_ns);
    return order ? order : COMPARE(a->thread, b->thread);
}

static int compare_rows(const void *left, const void *right)
{
    const WaitRow *a = left, *b = right;
    int order = COMPARE(a->kind, b->kind);
    order = order ? order : COMPARE(b->wait_ns, a->wait_ns);
    order = order ? order : sites_compare(a->site, b->site);
    order = order ? order : COMPARE(a->target.cause, b->target.cause);
    return order ? order : strcmp(a->target.object, b->target.object);
}

static void note_stacks(WaitTotals *totals, const WaitSums *sums)
{
    g_auto(LabelShares) shares = label_shares_new(&totals->recording->stacks);
    vec_each (sum, sums)
        label_shares_add(&shares, sum->stack, sum->wait_ns.value);
    wait_sums_note_estimates(sums, &totals->notes);
    label_shares_note(&shares, "wait", &totals->notes);
}

WaitTotals wait_totals_new(const Selection *selection, const bool *has_stack)
{
    Recording *recording = selection->recording;
    g_auto(WaitSums) sums = wait_sums_of_all(selection);
    g_auto(WaitHolders) holders = wait_holders_new(recording);
    g_auto(Arena) scratch = {0};
    Background background = survey(selection, &sums, &holders, &scratch);

    WaitTotals totals = {recording,
                         .sites = sites_new_outside(&recording->stacks, wait_locks_is_wrapper)};
    Builder builder = {.totals = &totals};
    g_auto(WaitSums) chosen = {0};
    if (selection->zone) {
        vec_clear(&sums);
        sums = wait_sums_new(selection);
    }
    vec_each (sum, &sums) {
        if (!selection_has_thread(selection, sum->scene->thread) ||
            (has_stack && !has_stack[sum->stack.index]))
            continue;
        add_sum(&builder, sum, &background, &holders);
        vec_push(&chosen, *sum);
    }
    note_stacks(&totals, &chosen);

    vec_sort(&totals.rows, compare_rows);
    vec_each (row, &totals.rows) {
        vec_sort(&row->threads, compare_shares);
        forget_minor_waits(&row->holders);
        vec_sort(&row->holders, compare_shares);
    }
    interner_clear(&builder.row_keys);
    interner_clear(&builder.share_keys);
    vec_clear(&builder.share_places);
    interner_clear(&builder.tally_keys);
    vec_clear(&builder.tallies);
    return totals;
}

void wait_totals_clear(WaitTotals *totals)
{
    vec_each (row, &totals->rows) {
        vec_clear(&row->threads);
        vec_clear(&row->holders);
    }
    vec_clear(&totals->rows);
    g_clear_pointer(&totals->sites, sites_free);
    notes_clear(&totals->notes);
}
