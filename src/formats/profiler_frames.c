#include "formats/profiler_frames.h"

#define C_ALLOCATOR "(m|c|re|v|pv)alloc|c?free|(posix_)?memalign"
#define CXX_ALLOCATOR "operator new(\\[\\])?|__builtin_(vec_)?(new|delete)"

static const struct {
    const char *drop;
    const char *keep;
} PATTERNS[] = {
    [PROFILER_FRAMES_SIGNAL] = {"(ProfileData|CpuProfiler)::prof_handler|ProfileData::Add|"
                                "__(pthread_sighandler|restore)",
                                ""},
    [PROFILER_FRAMES_HEAP] =
        {"(tc_)?(" C_ALLOCATOR ")|__(posix_memalign|libc_malloc)|" CXX_ALLOCATOR "|"
         "malloc_zone_((m|c|re|v)alloc|memalign|free)|"
         /* tcmalloc */
         "tc_(new(array)?(_nothrow)?|delete(array)?)|(tcmalloc|BaseArena)::.*|do_memalign|"
         "(::)?do_malloc(_pages|_no_errno)?|DoSampledAllocation|cpp_alloc|"
         "MallocedMemBlock::MallocedMemBlock|"
         /* the C++ library */
         "(_M_|(simple_alloc|__malloc_alloc_template|__gnu_cxx::new_allocator)::)?allocate|"
         /* Go, whose runtime also calls the program's own code */
         "runtime\\..*",
         "runtime\\.(panic|reflectcall|call[0-9]*)"},
    /* jemalloc is often built with a prefix. Its entry points leave by tail calls, so the
     * functions behind them are listed too. */
    [PROFILER_FRAMES_JEMALLOC] =
        {"(_rjem_)?(je_)?(" C_ALLOCATOR "|aligned_alloc|(m|r|x|d|sd)allocx|sdallocx_noflags|"
         "malloc_default|imalloc(_body)?|do_rallocx|prof_(backtrace(_impl)?|tctx_create))|"
         "(void ?\\* ?)?(newImpl|fallback_impl)(<.*>)?|" CXX_ALLOCATOR,
         ""},
    [PROFILER_FRAMES_LOCK] =
        {"(base::)?(RecordLock|SubmitMutex|SubmitSpinLock)ProfileData.*|"
         "((base::)?Mutex::)?(AwaitCommon|(Reader)?Unlock).*|((base::)?MutexLock::)?~MutexLock.*|"
         "(SpinLock::)?(Slow)?Unlock.*|(SpinLockHolder::)?~SpinLockHolder.*",
         ""},
};

void profiler_frames_mark(Profile *profile, ProfilerFrames kind)
{
    profile->drop_frames = profile_add_text(profile, PATTERNS[kind].drop);
    profile->keep_frames = profile_add_text(profile, PATTERNS[kind].keep);
}
