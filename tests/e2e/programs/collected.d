// Allocates known amounts, collects, prints the runtime's own figures, and ends as it is told.
import core.exception : FinalizeError;
import core.memory : GC;
import core.stdc.stdio : fflush, getchar, printf, stdout;
import core.stdc.stdlib : exit, free, malloc;
import core.sys.posix.signal : SIGKILL, raise;
import core.thread : Thread;

__gshared void* sink;
__gshared void[] kept;

class Node { long[6] fields; }
class Bomb { ~this() { if (error) throw error; } }
__gshared Exception error;

extern (C) pragma(inline, false)
{
    void make_blocks() { foreach (i; 0 .. 3000) sink = GC.malloc(10_000); }
    void make_nodes() { foreach (i; 0 .. 1000) sink = cast(void*) new Node; }
    void make_bombs() { foreach (i; 0 .. 100) sink = cast(void*) new Bomb; }
    void ask_to_collect() { GC.collect(); sink = null; }
}

void churn()
{
    foreach (i; 0 .. 4000)
    {
        free(sink = malloc(64));
        sink = GC.malloc(64);
        if (i % 100 == 0)
            GC.collect();
    }
}

extern (C) void run(const(char)[] ending)
{
    make_blocks();
    make_nodes();
    kept = new ubyte[32 << 20];
    (cast(ubyte[]) kept)[] = 1;
    ask_to_collect();
    if (ending == "threads")
    {
        Thread[4] threads;
        foreach (ref thread; threads)
            thread = new Thread(&churn).start();
        foreach (thread; threads)
            thread.join();
    }
    if (ending == "throw")
    {
        error = new Exception("from a finalizer");
        void function() may_throw = () { make_bombs(); GC.collect(); };
        try
            may_throw();
        catch (FinalizeError)
            printf("caught 1\n");
        error = null;
        exit(0);
    }

    const own = GC.profileStats();
    const heap = GC.stats();
    printf("collections %zu\ntotal_ns %lld\npause_ns %lld\nmax_pause_ns %lld\nheap_bytes %zu\n",
            own.numCollections, own.totalCollectionTime.total!"nsecs",
            own.totalPauseTime.total!"nsecs", own.maxPauseTime.total!"nsecs",
            heap.usedSize + heap.freeSize);
    fflush(stdout);
    if (ending == "wait")
        getchar();
    if (ending == "kill" || ending == "wait")
        raise(SIGKILL);
    if (ending != "return")
        exit(0);
}

void main(string[] arguments) { run(arguments[1]); }
