/* A collector that reports through the API: five collections, and one at shutdown. */
#include <sonde.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

enum {
    HEAP_BYTES = 16 << 20
};

static SondeCollector collector;

__attribute__((noinline)) void make_cells(void)
{
    for (int i = 0; i < 1000; i++)
        SONDE_GC_ALLOC(collector, 100000);
}

__attribute__((noinline)) void collect(SondeGcSpan kind)
{
    SONDE_GC_BEGIN(collector, kind);
    for (int i = 0; i < 2; i++) {
        SONDE_GC_BEGIN(collector, SONDE_GC_PAUSE);
        SONDE_GC_BEGIN(collector, SONDE_GC_MARK);
        SONDE_GC_END(collector, SONDE_GC_MARK);
        SONDE_GC_END(collector, SONDE_GC_PAUSE);
    }
    SONDE_GC_END(collector, SONDE_GC_SWEEP); /* never begun */
    SONDE_GC_END(collector, kind);
}

int main(void)
{
    collector = sonde_gc_register("cells");
    void *heap = mmap(NULL, HEAP_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    SONDE_GC_HEAP(collector, HEAP_BYTES);
    memset(heap, 1, HEAP_BYTES);
    make_cells();
    for (int i = 0; i < 5; i++)
        collect(SONDE_GC_COLLECTION);
    collect(SONDE_GC_SHUTDOWN);
    SONDE_GC_BEGIN(collector + 1, SONDE_GC_COLLECTION); /* never registered */
    puts("ready 1");
    fflush(stdout);
    return getchar() != EOF;
}
