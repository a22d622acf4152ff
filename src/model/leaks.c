#include "model/leaks.h"

#include "base/units.h"
#include "model/blocks.h"
#include "model/pace.h"

typedef struct {
    Growth growth[CLOCK_COUNT];
    double span_ns[CLOCK_COUNT]; /* of the longest run that it took part in */
    /* If the trace lacks its start: the survivors by their real ages, over the heap's life. */
    Growth life;
    double life_ns;
    bool is_in_range;
    Weight live;
    int64_t live_count;
    int64_t oldest_age_ns;
    int64_t newest_age_ns;
    double byte_age_ns;
} LeakEvidence;

typedef struct {
    const Selection *selection;
    Sites *sites;
    VEC(LeakEvidence) by_site;
    BriefBlocks *brief; /* by origin, in the phase that is being added */
    VEC(OriginId) brief_origins;
} Inquiry;

static StackId stack_of(const Inquiry *inquiry, OriginId origin)
{
    return recording_origin(inquiry->selection->recording, origin).stack;
}

static LeakEvidence *evidence_for(Inquiry *inquiry, OriginId origin)
{
    SiteId site = sites_find(inquiry->sites, stack_of(inquiry, origin));
    vec_extend_to(&inquiry->by_site, (size_t)site.index + 1);
    return &inquiry->by_site.items[site.index];
}

static void add_span(LeakEvidence *evidence, const Pace *pace)
{
    for (Clock clock = 0; clock < CLOCK_COUNT; clock++)
        evidence->span_ns[clock] = MAX(evidence->span_ns[clock], pace->span_ns[clock]);
}

static int64_t history_end_ns(const Selection *selection)
{
    return selection->reaches_end ? TIME_NEVER : selection->to_ns;
}

static void add_to_life(LeakEvidence *evidence, const Pace *pace, const Block *block, Weight weight)
{
    int64_t birth_ns = MIN(pace->heap->blocks.items->alloc_ns, pace->start_ns);
    double life_ns = (double)(pace->start_ns - birth_ns) + pace->span_ns[CLOCK_WALL];
    evidence->life_ns = MAX(evidence->life_ns, life_ns);
    double position = (double)(block->alloc_ns - birth_ns) / life_ns;
    growth_add(&evidence->life, CLAMP(position, 0, 1), GROWTH_SURVIVES, weight);
}

static void add_block(Inquiry *inquiry, const Pace *pace, const Block *block)
{
    LeakEvidence *evidence = evidence_for(inquiry, block->allocated_by);
    evidence->is_in_range |= block->alloc_ns >= pace->start_ns;
    add_span(evidence, pace);
    Weight weight = weight_of(inquiry->selection->recording, block);
    bool survives = block->free_ns >= history_end_ns(inquiry->selection);
    for (Clock clock = 0; clock < CLOCK_COUNT; clock++) {
        double start = pace_position(pace, clock, block->alloc_ns);
        double until = survives ? GROWTH_SURVIVES : pace_position(pace, clock, block->free_ns);
        growth_add(&evidence->growth[clock], start, until, weight);
    }

    if (survives && pace->heap->carried_count &&
        inquiry->selection->from_ns <= pace->heap->start_ns)
        add_to_life(evidence, pace, block, weight);

    /* The best example of a site is the stack through which it grows. */
    if (survives && pace_position(pace, CLOCK_WORK, block->alloc_ns) >= 0.5)
        sites_vote(inquiry->sites, stack_of(inquiry, block->allocated_by), weight.bytes.value);
}

/* A stretch in which the clocks keep their speed, and a verdict tells no two moments apart. Most
 * blocks come and go within one, and then only their sums matter. */
typedef struct {
    int64_t first_ns;
    int64_t last_ns;
} Phase;

static Phase find_phase(const Pace *pace, int64_t first_ns, int64_t end_ns)
{
    int64_t last_ns = MIN(pace_steady_until(pace, first_ns), end_ns - 1);
    for (Clock clock = 0; clock < CLOCK_COUNT; clock++) {
        double limit = growth_phase_end(pace_position(pace, clock, first_ns));
        for (int64_t low_ns = first_ns; low_ns < last_ns;) {
            int64_t middle_ns = last_ns - (last_ns - low_ns) / 2;
            if (pace_position(pace, clock, middle_ns) < limit)
                low_ns = middle_ns;
            else
                last_ns = middle_ns - 1;
        }
    }
    return (Phase){first_ns, last_ns};
}

static void add_brief_sums(Inquiry *inquiry, const Pace *pace, Phase phase)
{
    for (Clock clock = 0; clock < CLOCK_COUNT; clock++) {
        double start = pace_position(pace, clock, phase.first_ns);
        double speed = (pace_position(pace, clock, phase.last_ns) - start) /
                       (double)MAX(phase.last_ns - phase.first_ns, 1);
        vec_each (origin, &inquiry->brief_origins)
            growth_add_brief(&evidence_for(inquiry, *origin)->growth[clock], start, speed,
                             &inquiry->brief[origin->index]);
    }
    vec_each (origin, &inquiry->brief_origins) {
        LeakEvidence *evidence = evidence_for(inquiry, *origin);
        evidence->is_in_range = true;
        add_span(evidence, pace);
        inquiry->brief[origin->index] = (BriefBlocks){0};
    }
    inquiry->brief_origins.count = 0;
}

static void add_phase(Inquiry *inquiry, const Pace *pace, Phase phase, BlockRange range)
{
    const Selection *selection = inquiry->selection;
    bool is_filtered = selection->picks_tasks || selection->in_zone;
    for (size_t i = range.first; i < range.end; i++) {
        const Block *block = &pace->heap->blocks.items[i];
        if (is_filtered && !selection_has_block(selection, block))
            continue;
        if (block->free_ns > phase.last_ns) {
            add_block(inquiry, pace, block);
            continue;
        }
        BriefBlocks *brief = &inquiry->brief[block->allocated_by.index];
        if (brief->count++ == 0)
            vec_push(&inquiry->brief_origins, block->allocated_by);
        Weight weight = weight_of(selection->recording, block);
        double life_ns = (double)(block->free_ns - block->alloc_ns);
        brief->bytes += (double)weight.bytes.value;
        brief->variance += weight.bytes.variance;
        brief->byte_ns += (double)weight.bytes.value * life_ns;
        brief->object_ns += (double)weight.objects.value * life_ns;
    }
    add_brief_sums(inquiry, pace, phase);
}

/* Blocks from before the range take part, or a cache would seem to fill as they are replaced. */
static void add_history(Inquiry *inquiry, const Pace *pace)
{
    const Heap *heap = pace->heap;
    int64_t end_ns = history_end_ns(inquiry->selection);
    size_t end = heap_first_block_from(heap, end_ns);
    size_t first = MIN(heap_first_block_from(heap, pace->start_ns), end);
    for (size_t i = 0; (i = heap_next_live(heap, i, first, pace->start_ns - 1)) < first; i++) {
        if (selection_has_block(inquiry->selection, &heap->blocks.items[i]))
            add_block(inquiry, pace, &heap->blocks.items[i]);
    }
    while (first < end) {
        Phase phase = find_phase(pace, heap->blocks.items[first].alloc_ns, end_ns);
        BlockRange range = {first, heap_first_block_from(heap, phase.last_ns + 1)};
        add_phase(inquiry, pace, phase, range);
        first = range.end;
    }
}

static void add_live(void *context, const Heap *holder, const Block *block)
{
    Inquiry *inquiry = context;
    const Recording *recording = inquiry->selection->recording;
    int64_t end_ns =
        MIN(selection_end_ns(inquiry->selection), recording_heap_end(recording, holder));
    int64_t age_ns = MAX(0, end_ns - block->alloc_ns);
    Weight weight = weight_of(recording, block);

    LeakEvidence *evidence = evidence_for(inquiry, block->allocated_by);
    evidence->is_in_range = true;
    evidence->oldest_age_ns = MAX(evidence->oldest_age_ns, age_ns);
    evidence->newest_age_ns =
        evidence->live_count++ ? MIN(evidence->newest_age_ns, age_ns) : age_ns;
    evidence->byte_age_ns += (double)weight.bytes.value * (double)age_ns;
    weight_add(&evidence->live, weight);
    sites_vote(inquiry->sites, stack_of(inquiry, block->allocated_by), 1);
}

typedef struct {
    Verdict verdict;
    const Growth *growth; /* the one that gives the rate */
    double span_ns;
} Ruling;

static Ruling rule(const LeakEvidence *evidence, int64_t lost_frees)
{
    const Growth *work = &evidence->growth[CLOCK_WORK], *wall = &evidence->growth[CLOCK_WALL];
    if (growth_is_steady(work, lost_frees))
        return (Ruling){VERDICT_LEAK, work, evidence->span_ns[CLOCK_WORK]};
    if (growth_is_steady(wall, lost_frees))
        return (Ruling){VERDICT_LEAK, wall, evidence->span_ns[CLOCK_WALL]};

    /* In one file of a long run, a slow leak is some old blocks and hardly a new one. */
    Verdict verdict = growth_classify(work);
    if (evidence->life.count > 0 && growth_keeps_most(work) && verdict != VERDICT_CHURN) {
        if (growth_is_even(&evidence->life, lost_frees))
            return (Ruling){VERDICT_LEAK, &evidence->life, evidence->life_ns};
        verdict = growth_classify(&evidence->life);
    }
    return (Ruling){verdict, work, evidence->span_ns[CLOCK_WORK]};
}

static Finding judge(const LeakEvidence *evidence, int64_t lost_frees)
{
    Ruling ruling = rule(evidence, lost_frees);
    const Growth *growth = ruling.growth;
    double seconds = ruling.span_ns / NS_PER_SECOND;
    double live_bytes = (double)evidence->live.bytes.value;
    return (Finding){
        .verdict = ruling.verdict,
        .live = evidence->live,
        .live_count = evidence->live_count,
        /* What a site frees on the way out is no rate. */
        .bytes_per_second =
            seconds > 0 && live_bytes > 0 ? llround(growth_rate(growth) / seconds) : 0,
        .spread = growth_spread(growth),
        .oldest_age_ns = evidence->oldest_age_ns,
        .mean_age_ns =
            live_bytes > 0 ? llround(evidence->byte_age_ns / live_bytes) : evidence->oldest_age_ns,
        .newest_age_ns = evidence->newest_age_ns,
    };
}

static int compare_findings(const void *left, const void *right)
{
    const Finding *a = left, *b = right;
    if (a->verdict != b->verdict)
        return COMPARE(a->verdict, b->verdict);
    if (a->verdict == VERDICT_LEAK && a->bytes_per_second != b->bytes_per_second)
        return COMPARE(b->bytes_per_second, a->bytes_per_second);
    if (a->verdict == VERDICT_UNCLEAR && a->spread != b->spread)
        return COMPARE(b->spread, a->spread);
    if (a->live.bytes.value != b->live.bytes.value)
        return COMPARE(b->live.bytes.value, a->live.bytes.value);
    return sites_compare(a->site, b->site);
}

Findings leaks_find(const Selection *selection, Sites *sites)
{
    Inquiry inquiry = {.selection = selection, .sites = sites};
    g_auto(Arena) scratch = {0};
    inquiry.brief = arena_new(&scratch, BriefBlocks, selection->recording->origins.count);
    g_auto(Paces) paces = paces_new(selection);
    vec_each (pace, &paces) {
        if (pace->heap)
            add_history(&inquiry, pace);
    }
    blocks_in_use(selection, add_live, &inquiry);

    Findings findings = {0};
    for (uint32_t i = 0; i < inquiry.by_site.count; i++) {
        if (!inquiry.by_site.items[i].is_in_range)
            continue;
        Finding finding =
            judge(&inquiry.by_site.items[i], selection->recording->losses[LOSS_FREES]);
        finding.id = (SiteId){i};
        finding.site = sites_get(sites, finding.id);
        vec_push(&findings, finding);
    }
    vec_clear(&inquiry.by_site);
    vec_clear(&inquiry.brief_origins);
    vec_sort(&findings, compare_findings);
    return findings;
}

const char *leaks_verdict_name(Verdict verdict)
{
    static const char *const NAMES[] = {
        [VERDICT_LEAK] = "leak",       [VERDICT_UNCLEAR] = "unclear", [VERDICT_CACHE] = "cache",
        [VERDICT_STARTUP] = "startup", [VERDICT_CHURN] = "churn",
    };
    return NAMES[verdict];
}
