/**
 * Sonde's instrumentation API for D. Compile this file with the program, and link with -lsonde.
 *
 * Outside a recording each call costs a load and a branch. Nothing here allocates or throws. With
 * the version SondeDisable it all does nothing, and the library is not needed. sonde.h has the
 * contract of each function.
 * ---
 * auto z = zone!"parse"();  // to the end of the scope
 * message(Level.info, "ready");
 * gcPrint(stderr);
 * ---
 */
module sonde;

import core.stdc.stdio : FILE, stdout;

enum maxTextBytes = 4095; /// Longer text is cut.

///
enum Level : int { trace, debug_, info, warning, error, fatal }

/// The stretches of a garbage collector's work.
enum GcSpan : int { collection, pause, prep, mark, sweep, recover, shutdown }

/// SondeSite.
struct Site
{
    const(char)* name;
    const(char)* file;
    uint line;
    uint unused;
    ulong state;
}

version (SondeDisable)
    private enum enabled = false;
else
    private enum enabled = true;

@nogc nothrow:

// The C functions, for those who have C strings.
extern (C)
{
    extern __gshared int sonde_active;

    ulong sonde_zone_begin(Site* site);
    ulong sonde_zone_begin_named(const(char)* name, const(char)* file, uint line);
    void sonde_zone_end(ulong zone);
    void sonde_zone_text(const(char)* text);
    void sonde_zone_value(long value);
    void sonde_frame_mark(const(char)* name);
    void sonde_plot(const(char)* name, double value);
    void sonde_thread_name(const(char)* name);
    void sonde_fiber_enter(const(void)* fiber, const(char)* name);
    void sonde_fiber_leave();
    void sonde_label(const(char)* key, const(char)* value);
    void sonde_message(int level, const(char)* text);
    void sonde_messagef(int level, const(char)* format, ...);
    void sonde_pool_alloc(const(char)* pool, const(void)* block, size_t size);
    void sonde_pool_free(const(char)* pool, const(void)* block);
    void sonde_pool_reset(const(char)* pool);
    void sonde_script_push(const(char)* name, const(char)* file, uint line);
    void sonde_script_line(uint line);
    void sonde_script_pop();
    uint sonde_gc_register(const(char)* name);
    void sonde_gc_begin(uint collector, GcSpan span);
    void sonde_gc_end(uint collector, GcSpan span);
    void sonde_gc_heap(uint collector, size_t size);
    void sonde_gc_alloc(uint collector, size_t size);
    int sonde_gc_print(FILE* output);
    private void sonde_gc_use_druntime(const(void*)* symbols, size_t count);
}

/// True in a recording.
pragma(inline, true) bool isActive() @trusted
{
    static if (enabled)
        return sonde_active != 0;
    else
        return false;
}

private alias Text = const(char)[];

// Calls a C function in a recording, with a C string in place of each slice of characters.
pragma(inline, true) private auto call(alias function_, Arguments...)(Arguments arguments) @trusted
{
    alias Result = typeof(convertAndCall!function_(arguments));
    static if (enabled)
    {
        if (isActive)
            return convertAndCall!function_(arguments);
    }
    static if (!is(Result == void))
        return Result.init;
}

private auto convertAndCall(alias function_, size_t done = 0, Arguments...)(Arguments arguments)
{
    static if (!enabled)
    {
        static if (!is(Result!function_ == void))
            return Result!function_.init;
    }
    else static if (done == Arguments.length)
        return function_(arguments);
    else static if (is(Arguments[done] : Text))
    {
        char[maxTextBytes + 1] copy = void;
        const length = arguments[done].length < maxTextBytes ? arguments[done].length : maxTextBytes;
        foreach (i; 0 .. length)
            copy[i] = arguments[done][i];
        copy[length] = '\0';
        return convertAndCall!(function_, done + 1)(arguments[0 .. done], copy.ptr,
                arguments[done + 1 .. $]);
    }
    else
        return convertAndCall!(function_, done + 1)(arguments);
}

private template Result(alias function_)
{
    static if (is(typeof(function_) Type == return))
        alias Result = Type;
}

/// An open zone. It ends with its scope, or earlier with `end`.
struct Zone
{
@nogc nothrow @safe:
    private ulong handle;

    @disable this(this);

    ~this() { end(); }

    ///
    void end()
    {
        if (handle)
            call!sonde_zone_end(handle);
        handle = 0;
    }
}

/// Begins a zone whose name is known at compile time. Keep the result in a variable.
Zone zone(string name, string file = __FILE__, uint line = __LINE__)() @trusted
{
    __gshared site = Site(name.ptr, file.ptr, line);
    return Zone(call!sonde_zone_begin(&site));
}

@safe:

/// Begins a zone with any name.
Zone zoneNamed(Text name, string file = __FILE__, uint line = __LINE__)
{
    return Zone(call!sonde_zone_begin_named(name, file, line));
}

void zoneText(Text text) { call!sonde_zone_text(text); } /// For the innermost open zone.
void zoneValue(long value) { call!sonde_zone_value(value); } /// ditto

/// Ends a frame of the main series, or of a named one, and begins the next.
void frameMark() { call!sonde_frame_mark(cast(const(char)*) null); }
void frameMark(Text name) { call!sonde_frame_mark(name); } /// ditto

void plot(Text name, double value) { call!sonde_plot(name, value); } ///
void threadName(Text name) { call!sonde_thread_name(name); } ///

/// This thread now runs the fiber at this address, which has zones of its own.
void fiberEnter(const(void)* fiber, Text name) { call!sonde_fiber_enter(fiber, name); }
void fiberLeave() { call!sonde_fiber_leave(); } ///

/// This thread's samples carry the label from now on. An empty value takes it off.
void label(Text key, Text value) { call!sonde_label(key, value); }

///
void message(Level level, Text text, bool withStack = false)
{
    call!sonde_message(level | (withStack ? 0x100 : 0), text);
}

/// The blocks of a custom allocator. A pool is known by its name.
void poolAlloc(Text pool, const(void)* block, size_t size) { call!sonde_pool_alloc(pool, block, size); }
void poolFree(Text pool, const(void)* block) { call!sonde_pool_free(pool, block); } /// ditto
void poolReset(Text pool) { call!sonde_pool_reset(pool); } /// ditto

/// An interpreter's frames.
void scriptPush(Text name, Text file, uint line) { call!sonde_script_push(name, file, line); }
void scriptLine(uint line) { call!sonde_script_line(line); } /// ditto
void scriptPop() { call!sonde_script_pop(); } /// ditto

/// A garbage collector of the program's own. D's is found without this.
struct Collector
{
@nogc nothrow @safe:
    private uint handle;

    this(Text name) { handle = call!sonde_gc_register(name); } ///
    void begin(GcSpan span) const { call!sonde_gc_begin(handle, span); } ///
    void end(GcSpan span) const { call!sonde_gc_end(handle, span); } ///
    void heap(size_t size) const { call!sonde_gc_heap(handle, size); } ///
    void alloc(size_t size) const { call!sonde_gc_alloc(handle, size); } ///
}

/// Writes the collectors' figures so far, also outside a recording. Returns how many it found.
int gcPrint(FILE* output = stdout) @trusted
{
    static if (enabled)
        return sonde_gc_print(output);
    else
        return 0;
}

version (D_BetterC)
    private enum hasRuntime = false;
else
    private enum hasRuntime = __VERSION__ >= 2097;

// A static runtime exports nothing, so libsonde.so is told where it keeps its counters.
static if (enabled && hasRuntime)
{
    private enum collector = "_D4core8internal2gc4impl12conservativeQw";
    private static immutable variables = [
        "14numCollectionsm", "8prepTimeSQBw4time8Duration", "8markTimeSQBw4time8Duration",
        "9sweepTimeSQBx4time8Duration", "9pauseTimeSQBx4time8Duration",
        "12maxPauseTimeSQCb4time8Duration", "13maxPoolMemorym",
        "3Gcx8instancePSQCbQBzQBtQBtQBrQCcQBh",
    ];

    private template Variable(string name)
    {
        pragma(mangle, collector ~ name) extern __gshared ulong value;
    }

    shared static this() @trusted
    {
        import core.memory : GC;

        static extern (C) GC.Stats stats() { return GC.stats(); }
        static extern (C) bool inFinalizer() { return GC.inFinalizer(); }

        const(void)*[variables.length + 2] symbols;
        static foreach (i, name; variables)
            symbols[i] = &Variable!name.value;
        symbols[$ - 2] = cast(void*)&stats;
        symbols[$ - 1] = cast(void*)&inFinalizer;
        sonde_gc_use_druntime(symbols.ptr, symbols.length);
    }
}
