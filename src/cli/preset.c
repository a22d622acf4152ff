#include "cli/preset.h"

#include "base/error.h"
#include "base/units.h"

enum {
    CONTINUOUS_FREQUENCY_HZ = 19,
    CONTINUOUS_HEAP_INTERVAL_BYTES = 4 << 20,
    CONTINUOUS_MEMORY_INTERVAL_S = 5,
};

static bool is_given(const Invocation *invocation, const char *name)
{
    vec_each (given, &invocation->given) {
        if (g_str_equal(given->option->name, name))
            return true;
    }
    return false;
}

static void make_continuous(const Invocation *invocation, RecordOptions *options)
{
    options->is_frugal = true;
    options->sampler = SAMPLER_TIMERS_IF_POSSIBLE;
    if (!is_given(invocation, "frequency"))
        options->frequency_hz = CONTINUOUS_FREQUENCY_HZ;
    if (!is_given(invocation, "heap-interval"))
        options->heap_interval_bytes = CONTINUOUS_HEAP_INTERVAL_BYTES;
    if (!is_given(invocation, "memory-interval"))
        options->memory_interval_ns = CONTINUOUS_MEMORY_INTERVAL_S * NS_PER_SECOND;
}

static bool choose_sampler(const char *name, RecordOptions *options, GError **error)
{
    if (!g_str_equal(name, "perf") && !g_str_equal(name, "timers"))
        return error_set_usage(error, "--sampler: '%s' is neither perf nor timers", name);
    options->sampler = g_str_equal(name, "perf") ? SAMPLER_PERF : SAMPLER_TIMERS;
    return options->sampler == SAMPLER_PERF || !options->attach_pid ||
           error_set_usage(error, "--sampler: timers cannot be set in a running process; start it "
                                  "under `sonde record`");
}

bool preset_apply(const Invocation *invocation, RecordOptions *options, GError **error)
{
    const Settings *settings = &invocation->settings;
    if (g_strcmp0(settings->preset, "continuous") == 0)
        make_continuous(invocation, options);
    else if (settings->preset && !g_str_equal(settings->preset, "default"))
        return error_set_usage(error, "--preset: '%s' is neither default nor continuous",
                               settings->preset);
    return !settings->sampler || choose_sampler(settings->sampler, options, error);
}
