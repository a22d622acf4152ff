#include "model/timeline_cpu.h"

enum {
    BLOCK = 32,
    FEW_THREADS = 32,
};

_Static_assert(offsetof(CpuSample, time_ns) == 0, "anchors read it");

static CpuSamples all_samples(Recording *recording)
{
    return recording_cpu_samples(recording, INT64_MIN, TIME_NEVER);
}

static uint64_t sum_before(const CpuSums *sums, size_t index)
{
    return index ? sums->items[index - 1].sum_ns : 0;
}

static inline void push_sample(CpuSums *sums, const CpuSample *sample)
{
    uint64_t sum_ns = sum_before(sums, sums->count) + (uint64_t)sample->cpu_ns;
    vec_push(sums, (CpuSum){sample->time_ns, sum_ns});
}

static void rewind_sums(CpuSums *sums, int64_t time_ns)
{
    sums->count = vec_partition_point(sums, sum, sum->time_ns < time_ns);
}

static void rewind_index(CpuIndex *index, Anchor start)
{
    vec_each (thread, &index->threads)
        rewind_sums(&thread->sums, start.time_ns);
    vec_each (process, &index->processes) {
        rewind_sums(&process->sums, start.time_ns);
        process->summed_count = MIN(process->summed_count, start.index);
    }
    index->blocks.count = MIN(index->blocks.count, start.index / BLOCK);
}

void cpu_index_update(CpuIndex *index, Recording *recording)
{
    vec_extend_to(&index->threads, recording->threads.count);
    vec_extend_to(&index->processes, recording->processes.count);
    CpuSamples samples = all_samples(recording);
    if (samples.count == index->anchors.seen_count)
        return;

    Anchor start =
        anchors_advance(&index->anchors, samples.items, sizeof(CpuSample), samples.count);
    rewind_index(index, start);
    for (size_t i = start.index; i < samples.count; i++) {
        uint32_t thread = recording_origin(recording, samples.items[i].origin).thread;
        push_sample(&index->threads.items[thread].sums, &samples.items[i]);
    }
    for (uint32_t i = 0; i < index->threads.count; i++) {
        ThreadCpu *thread = &index->threads.items[i];
        if (thread->sums.count && !thread->is_listed)
            vec_push(&index->processes.items[recording->threads.items[i].process].threads, i);
        thread->is_listed = thread->sums.count;
    }
}

void cpu_index_clear(CpuIndex *index)
{
    vec_each (thread, &index->threads)
        vec_clear(&thread->sums);
    vec_clear(&index->threads);
    vec_each (process, &index->processes) {
        vec_clear(&process->threads);
        vec_clear(&process->sums);
    }
    vec_clear(&index->processes);
    vec_clear(&index->blocks);
    vec_clear(&index->anchors.list);
}

int64_t cpu_index_thread_total(const CpuIndex *index, uint32_t thread)
{
    const CpuSums *sums = &index->threads.items[thread].sums;
    return (int64_t)sum_before(sums, sums->count);
}

static void add_sums(const CpuSums *sums, const Grid *columns, uint64_t *cpu_ns)
{
    size_t first = vec_partition_point(sums, sum, sum->time_ns < columns->from_ns);
    while (first < sums->count && sums->items[first].time_ns < columns->to_ns) {
        size_t column = grid_at(columns, sums->items[first].time_ns);
        int64_t edge_ns = grid_edge(columns, column + 1);
        size_t end = vec_gallop(sums, first + 1, sum, sum->time_ns < edge_ns);
        cpu_ns[column] += sum_before(sums, end) - sum_before(sums, first);
        first = end;
    }
}

void cpu_index_add_thread(const CpuIndex *index, uint32_t thread, const Grid *columns,
                          uint64_t *cpu_ns)
{
    add_sums(&index->threads.items[thread].sums, columns, cpu_ns);
}

/* Reads only the samples between the first and the last of its threads. */
static void extend_process(CpuIndex *index, Recording *recording, uint32_t process)
{
    ProcessCpu *own = &index->processes.items[process];
    int64_t first_ns = TIME_NEVER;
    int64_t last_ns = 0;
    vec_each (thread, &own->threads) {
        const CpuSums *sums = &index->threads.items[*thread].sums;
        first_ns = MIN(first_ns, sums->items->time_ns);
        last_ns = MAX(last_ns, vec_last(sums)->time_ns);
    }
    CpuSamples samples = all_samples(recording);
    size_t i = vec_gallop(&samples, own->summed_count, sample, sample->time_ns < first_ns);
    for (; i < samples.count && samples.items[i].time_ns <= last_ns; i++) {
        uint32_t thread = recording_origin(recording, samples.items[i].origin).thread;
        if (recording->threads.items[thread].process == process)
            push_sample(&own->sums, &samples.items[i]);
    }
    own->summed_count = samples.count;
}

void cpu_index_add_process(CpuIndex *index, Recording *recording, uint32_t process,
                           const Grid *columns, uint64_t *cpu_ns)
{
    const ProcessCpu *own = &index->processes.items[process];
    if (own->threads.count <= FEW_THREADS) {
        vec_each (thread, &own->threads)
            cpu_index_add_thread(index, *thread, columns, cpu_ns);
    } else if (index->processes.count == 1) {
        cpu_index_add_all(index, recording, columns, cpu_ns);
    } else {
        extend_process(index, recording, process);
        add_sums(&own->sums, columns, cpu_ns);
    }
}

/* The sum of the samples before the one with this index. */
static uint64_t total_before(const CpuIndex *index, CpuSamples samples, size_t block, size_t end)
{
    uint64_t sum_ns = index->blocks.items[block];
    for (size_t i = block * BLOCK; i < end; i++)
        sum_ns += (uint64_t)samples.items[i].cpu_ns;
    return sum_ns;
}

void cpu_index_add_all(CpuIndex *index, Recording *recording, const Grid *columns, uint64_t *cpu_ns)
{
    CpuSamples samples = all_samples(recording);
    for (size_t i = index->blocks.count; i <= samples.count / BLOCK; i++) {
        uint64_t sum_ns = i ? total_before(index, samples, i - 1, i * BLOCK) : 0;
        vec_push(&index->blocks, sum_ns);
    }

    size_t end = 0;
    uint64_t previous_ns = 0;
    for (size_t edge = 0; edge <= columns->count; edge++) {
        int64_t edge_ns = grid_edge(columns, edge);
        end = vec_gallop(&samples, end, sample, sample->time_ns < edge_ns);
        uint64_t sum_ns = total_before(index, samples, end / BLOCK, end);
        if (edge)
            cpu_ns[edge - 1] += sum_ns - previous_ns;
        previous_ns = sum_ns;
    }
}
