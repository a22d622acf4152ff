#include "record/doctor.h"

#include "record/agent_library.h"
#include "record/perf_events.h"
#include "record/procfs.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/capability.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

static void finding_free(void *data)
{
    DoctorFinding *finding = data;
    g_free(finding->detail);
    g_free(finding->remedy);
    g_free(finding);
}

/* Takes over the remedy, and drops it if none is needed. */
G_GNUC_PRINTF(6, 7)
static void add(GPtrArray *findings, const char *key, const char *title, bool available,
                char *remedy, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    DoctorFinding *finding = g_new(DoctorFinding, 1);
    *finding = (DoctorFinding){key, title, available, g_strdup_vprintf(format, args), remedy};
    va_end(args);
    if (available)
        g_clear_pointer(&finding->remedy, g_free);
    g_ptr_array_add(findings, finding);
}

/* What would lift a refusal, where perf_event_paranoid must be at most `level`. */
static char *perf_remedy(int refusal, int level, bool call_is_refused)
{
    int64_t paranoid = procfs_kernel_setting("perf_event_paranoid", INT64_MIN);
    if (refusal == ENOSYS && paranoid == INT64_MIN)
        return g_strdup("use a kernel built with CONFIG_PERF_EVENTS");

    GString *remedy = g_string_new(NULL);
    if (call_is_refused && prctl(PR_GET_SECCOMP) > 0)
        g_string_append(
            remedy, "allow perf_event_open in this process's seccomp filter (Docker: "
                    "`docker run --cap-add=PERFMON`; systemd: `SystemCallFilter=perf_event_open`)");
    if (paranoid > level && (geteuid() != 0 || !remedy->len))
        g_string_append_printf(remedy,
                               "%srun `sudo sysctl kernel.perf_event_paranoid=%d` (it is %" PRId64
                               "), or record with CAP_PERFMON",
                               remedy->len ? ", and " : "", level, paranoid);
    if (!remedy->len)
        g_string_append(remedy, "allow perf_event in the SELinux or AppArmor policy");
    return g_string_free(remedy, FALSE);
}

static void examine_cpu(GPtrArray *findings, int user_refusal)
{
    add(findings, "cpu_user", "CPU samples by perf_event", !user_refusal,
        perf_remedy(user_refusal, 2, true),
        user_refusal
            ? "perf_event_open is refused (%s), so timers in the agent sample instead: true "
              "totals, at the kernel's tick rate, in dynamically linked programs"
            : "any program, at the frequency asked for%.0s",
        g_strerror(user_refusal));

    int kernel_refusal = perf_events_probe(CPU_SOURCE_CLOCK);
    add(findings, "cpu_kernel", "Kernel frames", !kernel_refusal,
        perf_remedy(kernel_refusal, 1, user_refusal), "%s",
        !kernel_refusal ? "system time has kernel stacks"
        : user_refusal  ? "system time is charged to the code that made the call"
                        : "system time is counted, and shown as [system]");

    int counter_refusal = perf_events_probe(CPU_SOURCE_CYCLES);
    bool has_no_counters = counter_refusal == ENOENT || counter_refusal == EOPNOTSUPP ||
                           counter_refusal == ENODEV ||
                           !g_file_test("/sys/bus/event_source/devices/cpu", G_FILE_TEST_EXISTS);
    add(findings, "cpu_counters", "Hardware cycle counter", !counter_refusal,
        has_no_counters
            ? g_strdup("in a virtual machine, pass the PMU through (QEMU: `-cpu host,pmu=on`)")
            : perf_remedy(counter_refusal, 1, user_refusal),
        "%s",
        !counter_refusal  ? "samples are triggered by cycles"
        : has_no_counters ? "this machine shows no counters, so a clock triggers the samples"
                          : "it is used only with kernel frames, so a clock triggers the samples");
}

static void examine_kernel_names(GPtrArray *findings)
{
    /* Per-CPU symbols come first on some kernels, and have small addresses even when shown. */
    bool is_shown = false;
    char line[512];
    FILE *file = fopen("/proc/kallsyms", "re");
    for (int i = 0; file && !is_shown && i < 100 && fgets(line, sizeof line, file); i++)
        is_shown = strtoull(line, NULL, 16) != 0;
    if (file)
        fclose(file);
    add(findings, "kernel_names", "Kernel function names", is_shown,
        g_strdup("run `sudo sysctl kernel.kptr_restrict=0 kernel.perf_event_paranoid=1`, or record "
                 "with CAP_SYSLOG"),
        "/proc/kallsyms %s its addresses", is_shown ? "shows" : "hides");
}

static void examine_locked_memory(GPtrArray *findings)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(PerfEvents) events =
        perf_events_open((PerfRequest){.frequency_hz = 1, .wants_waits = true}, &error);
    bool is_enough = events && events->stack_bytes == PERF_MAX_STACK_BYTES;
    char *remedy = g_strdup(
        "raise the limit on locked memory: `ulimit -l 8192`, or `LimitMEMLOCK=8M` under systemd");
    if (events)
        add(findings, "deep_stacks", "Deep CPU stacks", is_enough, remedy,
            "a sample copies up to %u KiB of stack", (events->stack_bytes + 8) >> 10);
    else
        add(findings, "deep_stacks", "Deep CPU stacks", false, remedy, "%s", error->message);
}

static void examine_waits(GPtrArray *findings, int refusal)
{
    add(findings, "wait_times", "Exact time of each wait", !refusal, perf_remedy(refusal, 2, true),
        "%s",
        refusal ? "without perf_event, the states of threads are sampled instead"
                : "from context switches");

    /* Yama: 1 allows ancestors only, 2 only CAP_SYS_PTRACE, and 3 nobody until the next boot. */
    int64_t scope = procfs_kernel_setting("yama/ptrace_scope", 0);
    bool is_exempt = scope < 3 && prctl(PR_CAPBSET_READ, CAP_SYS_PTRACE) == 1 && geteuid() == 0;
    for (int level = 1; level >= 0; level--) {
        bool is_allowed = scope <= level || is_exempt;
        add(findings, level ? "wait_stacks" : "attach_wait_stacks",
            level ? "Stacks and causes of waits" : "The same under `record -p`", is_allowed,
            g_strdup_printf(scope < 3
                                ? "run `sudo sysctl kernel.yama.ptrace_scope=%d`, or record as root"
                                : "boot with kernel.yama.ptrace_scope=%d",
                            level),
            "%s",
            is_allowed ? "read from /proc while a thread is blocked"
                       : "Yama forbids reading the process, so its waits have times only");
    }
    add(findings, "attach_cpu", "CPU samples under `record -p`", !refusal,
        perf_remedy(refusal, 2, true), "%s",
        refusal ? "only perf_event can sample a process that is running already"
                : "of your own processes, or of any as root");
}

static void examine_agent(GPtrArray *findings)
{
    g_autoptr(GError) error = NULL;
    g_auto(AgentLibrary) agent = {0};
    bool found = agent_library_find(&agent, &error);
    add(findings, "heap", "Heap, sampled or exact", found,
        g_strdup("put " AGENT_LIBRARY_NAME " beside the sonde executable, readable by this user"),
        "%s", found ? "in dynamically linked programs that are not setuid" : error->message);
}

GPtrArray *doctor_examine(void)
{
    GPtrArray *findings = g_ptr_array_new_with_free_func(finding_free);
    int refusal = perf_events_probe(CPU_SOURCE_USER_CLOCK);
    examine_cpu(findings, refusal);
    examine_kernel_names(findings);
    if (!refusal)
        examine_locked_memory(findings);
    examine_waits(findings, refusal);
    examine_agent(findings);
    return findings;
}
