#include "troupe.h"

#include <malloc.h>
#include <unistd.h>

Troupe troupe_new(Script *script, uint32_t seed)
{
    return (Troupe){script, g_rand_new_with_seed(seed), 1, {[1].is_running = true}};
}

void troupe_clear(Troupe *troupe)
{
    for (uint32_t i = 1; i <= troupe->count; i++)
        vec_clear(&troupe->actors[i].live);
    g_rand_free(troupe->random);
}

void write_wait(Script *script, TraceKind kind, uint32_t thread, int64_t start_ns)
{
    TraceWait wait = {{thread}, start_ns, .count = 1, .cause = WAIT_SLEEP};
    wait.duration_ns = kind == TRACE_WAIT ? (uint64_t)(script->now_ns - start_ns) : 0;
    wait.stack = script_stack(script, start_ns % 2 ? "main;sleep" : "main;poll");
    script_write(script, kind, .wait = wait);
}

static void checkpoint(Script *script, const Actor *actors)
{
    script_segment(script);
    for (uint32_t i = 1; i <= TROUPE_SIZE; i++) {
        if (!actors[i].is_running)
            continue;
        script_declare(script, i, 1, actors[i].start_ns);
        script_write(script, TRACE_HEAP_START,
                     .heap_start = {{i}, script->now_ns, script->next_serial[i], {0}});
        vec_each (held, &actors[i].live) {
            TraceHeapCarried block = held->block;
            block.process = (ProcessKey){i};
            block.stack = script_stack(script, held->path);
            script_write(script, TRACE_HEAP_CARRIED, .heap_carried = block);
        }
        if (actors[i].wait_ns)
            write_wait(script, TRACE_WAIT_OPEN, i, actors[i].wait_ns);
    }
}

void troupe_act(Troupe *troupe)
{
    static const char *const PATHS[] = {"main;a", "main;b;a", "main;c", "[cut];d;e"};
    Script *script = troupe->script;
    GRand *random = troupe->random;
    Actor *actors = troupe->actors;
    uint32_t process = (uint32_t)g_rand_int_range(random, 1, (int)troupe->count + 1);
    Actor *actor = &actors[process];
    int choice = g_rand_int_range(random, 0, 200);
    const char *path = PATHS[choice % 4];
    if (!actor->is_running)
        return;
    if (actor->wait_ns) {
        if (choice < 20)
            write_wait(script, TRACE_WAIT, process, actor->wait_ns);
        actor->wait_ns = choice < 20 ? 0 : actor->wait_ns;
    } else if (choice < 4 && troupe->count < TROUPE_SIZE) {
        script_fork(script, process, ++troupe->count);
        Actor child = {true, .start_ns = script->now_ns};
        vec_append(&child.live, actor->live.items, actor->live.count);
        actors[troupe->count] = child;
    } else if (choice == 4) {
        script_exec(script, process);
        actor->live.count = 0;
    } else if (choice == 5 && process > 1) {
        script_exit(script, process);
        actor->is_running = false;
    } else if (choice < 8) {
        checkpoint(script, actors);
    } else if (choice < 12) {
        write_wait(script, TRACE_WAIT_OPEN, process, actor->wait_ns = ++script->now_ns);
    } else if (choice < 20) {
        script->now_ns += choice;
        write_wait(script, TRACE_WAIT, process, script->now_ns - choice + 1);
    } else if (choice < 50) {
        g_autofree char *rare = g_strdup_printf("main;work%d", (int)script->now_ns);
        script_sample(script, process, choice % 2 ? path : rare, (uint64_t)choice);
    } else if (choice < 110 && actor->live.count) {
        Held *held = &actor->live.items[g_rand_int_range(random, 0, (int)actor->live.count)];
        script_release(script, process, held->block.serial);
        memmove(held, held + 1, (size_t)(vec_last(&actor->live) - held) * sizeof *held);
        actor->live.count--;
    } else {
        TraceHeapCarried block = {.size_bytes = (uint64_t)choice * 9, .thread = {process}};
        block.serial = script_allocate(script, process, path, block.size_bytes);
        block.time_ns = script->now_ns;
        vec_push(&actor->live, (Held){block, path});
    }
}

void feed_reader(TraceReader *reader, Script *script)
{
    assert_true(trace_writer_flush(script->tables.writer, NULL));
    size_t from = trace_reader_extent(reader).whole_bytes;
    size_t size = trace_writer_size(script->tables.writer) - from;
    g_autofree char *bytes = g_malloc(size);
    assert_int_equal(pread(script->fd, bytes, size, (off_t)from), size);
    assert_true(trace_reader_feed(reader, bytes, size, NULL));
}

size_t bytes_in_use(void)
{
    struct mallinfo2 info = mallinfo2();
    return info.uordblks + info.hblkhd;
}
