/* Sonde's instrumentation API. Link with -lsonde.
 *
 * Outside a recording each macro costs a load and a branch, and does not evaluate its arguments.
 * With SONDE_DISABLE defined they all compile to nothing, and the library is not needed.
 *
 * Any thread may use any of this, and errno is kept. Text is copied before a call returns. Beyond
 * SONDE_MAX_TEXT_BYTES it is cut, and NULL counts as "". The functions are for bindings, and for
 * what the macros cannot express; they too may be called outside a recording. */
#ifndef SONDE_H
#define SONDE_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SONDE_MAX_TEXT_BYTES 4095

/* Where a zone is in the source. It must be static and writable, and start with `state` 0. */
typedef struct SondeSite {
    const char *name;
    const char *file;
    uint32_t line;
    uint32_t unused;
    uint64_t state; /* Sonde's */
} SondeSite;

/* An open zone, or 0 for one that is not being recorded. */
typedef uint64_t SondeZone;

/* A garbage collector, or 0 for one that is not being recorded. */
typedef uint32_t SondeCollector;

typedef enum SondeLevel {
    SONDE_TRACE,
    SONDE_DEBUG,
    SONDE_INFO,
    SONDE_WARNING,
    SONDE_ERROR,
    SONDE_FATAL,             /* it does not end the program */
    SONDE_WITH_STACK = 0x100 /* add this to a level to record the call stack too */
} SondeLevel;

/* The stretches of a collector's work. Phases and pauses lie within a collection, and may repeat.
 */
typedef enum SondeGcSpan {
    SONDE_GC_COLLECTION,
    SONDE_GC_PAUSE, /* the program's other threads are stopped */
    SONDE_GC_PREP,
    SONDE_GC_MARK,
    SONDE_GC_SWEEP,
    SONDE_GC_RECOVER,
    SONDE_GC_SHUTDOWN /* a collection that is made because the runtime is ending */
} SondeGcSpan;

#ifndef SONDE_DISABLE

#if defined(__has_attribute) && !defined(__clang__)
#define SONDE_HOT_ __attribute__((noplt))
#else
#define SONDE_HOT_
#endif

#pragma GCC visibility push(default)

/* Not 0 in a recording. */
extern int sonde_active;

SondeZone sonde_zone_begin(SondeSite *site) SONDE_HOT_;
SondeZone sonde_zone_begin_named(const char *name, const char *file, uint32_t line);
/* On the thread or fiber that began it. Zones inside it that are still open end with it. */
void sonde_zone_end(SondeZone zone) SONDE_HOT_;
/* These attach to the innermost open zone. */
void sonde_zone_text(const char *text);
void sonde_zone_value(int64_t value);

/* Ends one frame of the series with this name, and begins the next. NULL is the main series. */
void sonde_frame_mark(const char *name);
void sonde_plot(const char *name, double value);
void sonde_thread_name(const char *name);

/* This thread now runs the fiber at this address, which has zones of its own. */
void sonde_fiber_enter(const void *fiber, const char *name);
void sonde_fiber_leave(void);

/* This thread's samples carry the label from now on. A value of NULL or "" takes it off. */
void sonde_label(const char *key, const char *value);

void sonde_message(int level, const char *text);
void sonde_messagef(int level, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The blocks of a custom allocator. A pool is known by its name. */
void sonde_pool_alloc(const char *pool, const void *block, size_t size);
void sonde_pool_free(const char *pool, const void *block);
void sonde_pool_reset(const char *pool); /* frees all its blocks */

/* An interpreter's frames, which appear in this thread's stacks among the native ones. */
void sonde_script_push(const char *function, const char *file, uint32_t line);
void sonde_script_line(uint32_t line); /* of the innermost */
void sonde_script_pop(void);

SondeCollector sonde_gc_register(const char *name);
void sonde_gc_begin(SondeCollector collector, SondeGcSpan span);
void sonde_gc_end(SondeCollector collector, SondeGcSpan span);
void sonde_gc_heap(SondeCollector collector, size_t size);  /* what it holds from the system */
void sonde_gc_alloc(SondeCollector collector, size_t size); /* sampled for gc_alloc_space */

/* Writes the figures of this process's garbage collectors so far, also outside a recording. Returns
 * how many it found. */
int sonde_gc_print(FILE *out);
/* For the D module, which shows sonde_gc_print a runtime that is linked statically. */
void sonde_gc_use_druntime(const void *const *symbols, size_t count);

#pragma GCC visibility pop

/* Not static, so that any inline function may use it. */
extern __inline__ __attribute__((gnu_inline, always_inline)) void
sonde_zone_end_at_(const SondeZone *zone)
{
    if (*zone)
        sonde_zone_end(*zone);
}

#ifdef __cplusplus
/* C++ would take a variable for a site's name, and keep its first value. */
#define SONDE_SITE_(name)                            \
    static constexpr const char *sonde_name_ = name; \
    static SondeSite sonde_site_ = {sonde_name_, __FILE__, __LINE__, 0, 0}
#else
#define SONDE_SITE_(name) static SondeSite sonde_site_ = {name, __FILE__, __LINE__, 0, 0}
#endif

#define SONDE_IS_ACTIVE (sonde_active != 0)
/* The empty statement prevents a tail call, which would leave the caller out of a recorded stack.
 */
#define SONDE_IF_ACTIVE_(call)                      \
    __extension__({                                 \
        if (__builtin_expect(SONDE_IS_ACTIVE, 0)) { \
            call;                                   \
            __asm__ __volatile__("");               \
        }                                           \
    })
#define SONDE_PASTE_(a, b) a##b
#define SONDE_SCOPE_(number, begin)                   \
    const SondeZone SONDE_PASTE_(sonde_zone_, number) \
        __attribute__((cleanup(sonde_zone_end_at_), unused)) = (begin)

/* A zone to the end of the scope. The first takes a literal or __func__, and the second any text.
 */
#define SONDE_ZONE(name) SONDE_SCOPE_(__COUNTER__, SONDE_ZONE_BEGIN(name))
#define SONDE_ZONE_NAMED(name) SONDE_SCOPE_(__COUNTER__, SONDE_ZONE_BEGIN_NAMED(name))

/* Each gives the SondeZone for SONDE_ZONE_END. */
#define SONDE_ZONE_BEGIN(name)                                 \
    __extension__({                                            \
        SONDE_SITE_(name);                                     \
        SONDE_IS_ACTIVE ? sonde_zone_begin(&sonde_site_) : 0U; \
    })
#define SONDE_ZONE_BEGIN_NAMED(name) \
    (SONDE_IS_ACTIVE ? sonde_zone_begin_named(name, __FILE__, __LINE__) : 0U)

#else /* SONDE_DISABLE */

#define sonde_active 0

/* clang-format off */
#define SONDE_STUB_ static inline __attribute__((always_inline))
SONDE_STUB_ SondeZone sonde_zone_begin(SondeSite *site) { (void)site; return 0; }
SONDE_STUB_ SondeZone sonde_zone_begin_named(const char *name, const char *file, uint32_t line) { (void)name; (void)file; (void)line; return 0; }
SONDE_STUB_ void sonde_zone_end(SondeZone zone) { (void)zone; }
SONDE_STUB_ void sonde_zone_text(const char *text) { (void)text; }
SONDE_STUB_ void sonde_zone_value(int64_t value) { (void)value; }
SONDE_STUB_ void sonde_frame_mark(const char *name) { (void)name; }
SONDE_STUB_ void sonde_plot(const char *name, double value) { (void)name; (void)value; }
SONDE_STUB_ void sonde_thread_name(const char *name) { (void)name; }
SONDE_STUB_ void sonde_fiber_enter(const void *fiber, const char *name) { (void)fiber; (void)name; }
SONDE_STUB_ void sonde_fiber_leave(void) { }
SONDE_STUB_ void sonde_label(const char *key, const char *value) { (void)key; (void)value; }
SONDE_STUB_ void sonde_message(int level, const char *text) { (void)level; (void)text; }
__attribute__((format(printf, 2, 3)))
static inline void sonde_messagef(int level, const char *format, ...) { (void)level; (void)format; }
SONDE_STUB_ void sonde_pool_alloc(const char *pool, const void *block, size_t size) { (void)pool; (void)block; (void)size; }
SONDE_STUB_ void sonde_pool_free(const char *pool, const void *block) { (void)pool; (void)block; }
SONDE_STUB_ void sonde_pool_reset(const char *pool) { (void)pool; }
SONDE_STUB_ void sonde_script_push(const char *function, const char *file, uint32_t line) { (void)function; (void)file; (void)line; }
SONDE_STUB_ void sonde_script_line(uint32_t line) { (void)line; }
SONDE_STUB_ void sonde_script_pop(void) { }
SONDE_STUB_ SondeCollector sonde_gc_register(const char *name) { (void)name; return 0; }
SONDE_STUB_ void sonde_gc_begin(SondeCollector collector, SondeGcSpan span) { (void)collector; (void)span; }
SONDE_STUB_ void sonde_gc_end(SondeCollector collector, SondeGcSpan span) { (void)collector; (void)span; }
SONDE_STUB_ void sonde_gc_heap(SondeCollector collector, size_t size) { (void)collector; (void)size; }
SONDE_STUB_ void sonde_gc_alloc(SondeCollector collector, size_t size) { (void)collector; (void)size; }
SONDE_STUB_ void sonde_gc_use_druntime(const void *const *symbols, size_t count) { (void)symbols; (void)count; }
SONDE_STUB_ int sonde_gc_print(FILE *out) { (void)out; return 0; }
/* clang-format on */

/* Arguments are checked and count as used, but are not evaluated. */
#define SONDE_IS_ACTIVE 0
#define SONDE_IF_ACTIVE_(call) (0 ? call : (void)0)
#define SONDE_ZONE(name) SONDE_ZONE_NAMED(name)
#define SONDE_ZONE_NAMED(name) (0 ? (void)(name) : (void)0)
#define SONDE_ZONE_BEGIN(name) SONDE_ZONE_BEGIN_NAMED(name)
#define SONDE_ZONE_BEGIN_NAMED(name) \
    __extension__({                  \
        SONDE_ZONE_NAMED(name);      \
        0U;                          \
    })

#endif

#define SONDE_ZONE_END(zone) SONDE_IF_ACTIVE_(sonde_zone_end(zone))
#define SONDE_ZONE_TEXT(text) SONDE_IF_ACTIVE_(sonde_zone_text(text))
#define SONDE_ZONE_VALUE(value) SONDE_IF_ACTIVE_(sonde_zone_value(value))
#define SONDE_FRAME_MARK(name) SONDE_IF_ACTIVE_(sonde_frame_mark(name))
#define SONDE_PLOT(name, value) SONDE_IF_ACTIVE_(sonde_plot(name, value))
#define SONDE_THREAD_NAME(name) SONDE_IF_ACTIVE_(sonde_thread_name(name))
#define SONDE_FIBER_ENTER(fiber, name) SONDE_IF_ACTIVE_(sonde_fiber_enter(fiber, name))
#define SONDE_FIBER_LEAVE() SONDE_IF_ACTIVE_(sonde_fiber_leave())
#define SONDE_LABEL(key, value) SONDE_IF_ACTIVE_(sonde_label(key, value))
#define SONDE_MESSAGE(level, text) SONDE_IF_ACTIVE_(sonde_message(level, text))
#define SONDE_MESSAGEF(level, ...) SONDE_IF_ACTIVE_(sonde_messagef(level, __VA_ARGS__))
#define SONDE_POOL_ALLOC(pool, block, size) SONDE_IF_ACTIVE_(sonde_pool_alloc(pool, block, size))
#define SONDE_POOL_FREE(pool, block) SONDE_IF_ACTIVE_(sonde_pool_free(pool, block))
#define SONDE_POOL_RESET(pool) SONDE_IF_ACTIVE_(sonde_pool_reset(pool))
#define SONDE_SCRIPT_PUSH(function, file, line) \
    SONDE_IF_ACTIVE_(sonde_script_push(function, file, line))
#define SONDE_SCRIPT_LINE(line) SONDE_IF_ACTIVE_(sonde_script_line(line))
#define SONDE_SCRIPT_POP() SONDE_IF_ACTIVE_(sonde_script_pop())
#define SONDE_GC_BEGIN(collector, span) SONDE_IF_ACTIVE_(sonde_gc_begin(collector, span))
#define SONDE_GC_END(collector, span) SONDE_IF_ACTIVE_(sonde_gc_end(collector, span))
#define SONDE_GC_HEAP(collector, size) SONDE_IF_ACTIVE_(sonde_gc_heap(collector, size))
#define SONDE_GC_ALLOC(collector, size) SONDE_IF_ACTIVE_(sonde_gc_alloc(collector, size))

#ifdef __cplusplus
}
#endif

#endif
