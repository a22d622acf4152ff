#include "model/wait_locks.h"

#include "base/text.h"
#include "model/wrappers.h"

/* None of the functions below is further than this from its system call. */
#define MAX_DEPTH 16

typedef enum {
    SIGN_NONE,
    SIGN_CONDITION,
    SIGN_LOCK,       /* the futex is the lock */
    SIGN_LOCK_ASIDE, /* it is some other word of the lock, or belongs to the thread */
} Sign;

/* A function is listed only if it never waits for anything else. So abseil's LockSlow is not, which
 * also awaits conditions; nor CPython's PyThread_acquire_lock_timed, which serves queues and joins.
 * Nor is pthread_cond_wait, which without debug data is the only name on its retaking of the mutex.
 */
static const struct {
    const char *prefix;
    const char *suffix;
    Sign sign;
} FUNCTIONS[] = {
    {"lll_lock_wait", "", SIGN_LOCK},
    {"pthread_mutex_", "lock", SIGN_LOCK},
    {"pthread_rwlock_", "lock", SIGN_LOCK_ASIDE},
    {"pthread_cond_wait_common", "", SIGN_CONDITION},
    {"pthread_barrier_wait", "", SIGN_CONDITION},
    {"g_cond_wait", "", SIGN_CONDITION},
    {"std::latch::", "wait", SIGN_CONDITION},

    {"std::sys::", "::lock_contended", SIGN_LOCK},
    {"std::sys::", "::read_contended", SIGN_LOCK},
    {"std::sys::", "::write_contended", SIGN_LOCK_ASIDE},
    {"std::sys::", "Condvar::wait", SIGN_CONDITION},
    {"std::sys::", "Condvar>::wait", SIGN_CONDITION},
    {"std::sync::", "Condvar::wait", SIGN_CONDITION},
    {"std::sync::", "Barrier::wait", SIGN_CONDITION},
    {"std::sync::", "Barrier>::wait", SIGN_CONDITION},

    {"parking_lot::raw_mutex::", "::lock_slow", SIGN_LOCK_ASIDE},
    {"parking_lot::raw_rwlock::", "_slow", SIGN_LOCK_ASIDE},
    {"parking_lot::raw_rwlock::", "::wait_for_readers", SIGN_LOCK_ASIDE},

    {"absl::", "::Mutex::Lock", SIGN_LOCK_ASIDE},
    {"absl::", "::Mutex::ReaderLock", SIGN_LOCK_ASIDE},
};

/* glibc's aliases differ in their underscores, and Rust may write a method as <Type>::name. */
static const char *bare_name(const FrameSymbol *symbol)
{
    return symbol->function + strspn(symbol->function, "_<");
}

static Sign sign_of_function(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(FUNCTIONS); i++) {
        if (g_str_has_prefix(name, FUNCTIONS[i].prefix) &&
            g_str_has_suffix(name, FUNCTIONS[i].suffix))
            return FUNCTIONS[i].sign;
    }
    return SIGN_NONE;
}

/* A lock may be built on a condition, and a condition retakes its lock: either way the lock counts.
 */
static Sign sign_of_stack(const StackTable *table, StackId stack)
{
    Sign found = SIGN_NONE;
    for (size_t depth = 0; stack.index && depth < MAX_DEPTH;
         stack = stack_table_callers(table, stack)) {
        const Frame *frame = stack_table_frame(table, stack_table_stack(table, stack).frame);
        if (table->modules.items[frame->module].kind == MODULE_KERNEL)
            continue;
        for (uint32_t i = 0; i < frame->symbol_count; i++, depth++) {
            Sign sign = sign_of_function(bare_name(&table->symbols.items[frame->first_symbol + i]));
            if (sign >= SIGN_LOCK)
                return sign;
            found = MAX(found, sign);
        }
    }
    return found;
}

WaitTarget wait_locks_target(const StackTable *table, const WaitScene *scene)
{
    bool is_guess =
        (scene->cause == WAIT_MUTEX || scene->cause == WAIT_CONDITION) && !scene->holder_tid;
    switch (is_guess ? sign_of_stack(table, scene->stack) : SIGN_NONE) {
    case SIGN_CONDITION:
        return (WaitTarget){WAIT_CONDITION, scene->object};
    case SIGN_LOCK:
        return (WaitTarget){WAIT_MUTEX, scene->object};
    case SIGN_LOCK_ASIDE:
        return (WaitTarget){WAIT_MUTEX, table->no_text};
    default:
        return (WaitTarget){scene->cause, scene->object};
    }
}

bool wait_locks_is_wrapper(const Module *module, const FrameSymbol *symbol)
{
    static const char *const PREFIXES[] = {
        "parking_lot::", "parking_lot_core::", "lock_api::", "absl::", "AbslInternal"};
    for (size_t i = 0; i < G_N_ELEMENTS(PREFIXES); i++) {
        if (g_str_has_prefix(bare_name(symbol), PREFIXES[i]))
            return true;
    }
    return g_str_has_prefix(text_basename(module->path), "libabsl_") ||
           wrappers_is_system(module, symbol);
}
