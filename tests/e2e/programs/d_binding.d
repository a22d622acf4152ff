// Uses the D module, and prints the collector's summary beside the runtime's own count.
import core.memory : GC;
import core.stdc.stdio : printf;
import sonde;

void work() @nogc nothrow @safe
{
    auto outer = zone!"outer"();
    foreach (i; 0 .. 3)
    {
        auto inner = zoneNamed("inner and more"[0 .. 5]);
        zoneValue(i);
    }
    message(Level.warning, "from D, and no further"[0 .. 6]);
}

void main()
{
    work();
    auto block = new ubyte[8 << 20];
    foreach (i; 0 .. 3)
        GC.collect();
    gcPrint();
    printf("collections %zu\n", GC.profileStats().numCollections + block[0]);
}
