#include "record/record.h"

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "channel/memory.h"
#include "record/attach.h"
#include "record/flight.h"
#include "record/launch.h"
#include "record/lua_launch.h"
#include "record/output.h"
#include "record/procfs.h"
#include "record/pump.h"
#include "record/rotation.h"
#include "record/self.h"
#include "trace/chunk.h"

#include <sys/epoll.h>
#include <unistd.h>

/* Descendants that outlive the command by less than this are not worth a message. */
static const int64_t LINGER_NS = 300 * NS_PER_MS;

/* Keys have 32 bits, and are never reused. */
static const uint32_t MAX_THREADS = 4000000000;

typedef struct {
    const RecordOptions *options;
    char *command;
    AgentLibrary agent;
    Launch launch;
    Supervisor supervisor;
    Output output;
    int epoll_fd; /* 0 until it is open */
    Pump pump;
} Recorder;

static void recorder_clear(Recorder *recorder)
{
    pump_clear(&recorder->pump);
    if (recorder->epoll_fd > 0)
        close(recorder->epoll_fd);
    output_close(&recorder->output);
    supervisor_clear(&recorder->supervisor);
    launch_clear(&recorder->launch);
    agent_library_clear(&recorder->agent);
    g_free(recorder->command);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Recorder, recorder_clear)

static void warn_of_estimates(Journal *journal, const char *reason)
{
    journal_warn(journal, SUBJECT_WAIT,
                 "waits are estimated from samples of the threads' states, and not timed one by "
                 "one (%s)",
                 reason);
}

static void warn_of_refusal(Journal *journal, const TraceSettings *settings, const char *reason)
{
    if (settings->cpu_source == CPU_SOURCE_TIMERS)
        journal_warn(journal, SUBJECT_CPU,
                     "CPU is sampled by per-thread timers, at no more than the kernel's tick rate "
                     "and with no kernel frames (%s; see `sonde doctor`)",
                     reason);
    else if (settings->frequency_hz)
        journal_warn(
            journal, SUBJECT_CPU,
            "CPU was not recorded: a process that is running already can be sampled only by "
            "perf_event (%s; see `sonde doctor`)",
            reason);
    if (settings->wait_source == WAIT_SOURCE_STATES)
        warn_of_estimates(journal, reason);
}

static void warn_of_limits(Journal *journal, uint32_t frequency_hz, const PerfEvents *events)
{
    if (events->frequency_hz < frequency_hz)
        journal_warn(journal, SUBJECT_CPU,
                     "kernel.perf_event_max_sample_rate limits sampling to %u Hz",
                     events->frequency_hz);
    if (frequency_hz && events->stack_bytes < PERF_MAX_STACK_BYTES)
        journal_warn(
            journal, SUBJECT_CPU,
            "too little locked memory (see `ulimit -l`): the rings are smaller, and stacks "
            "deeper than %u KiB are cut",
            events->stack_bytes >> 10);
}

static TraceSettings settings_for_trace(const Recorder *recorder, const PerfEvents *events)
{
    const RecordOptions *options = recorder->options;
    bool is_attached = options->attach_pid;
    HeapMode heap_mode = is_attached ? HEAP_MODE_OFF : options->heap_mode;
    TraceSettings settings = {
        .command = recorder->command,
        .recorder_version = SONDE_VERSION,
        .cpu_source = options->frequency_hz && !is_attached ? CPU_SOURCE_TIMERS : CPU_SOURCE_NONE,
        .frequency_hz = options->frequency_hz,
        .heap_mode = heap_mode,
        .heap_interval_bytes = heap_mode == HEAP_MODE_SAMPLED ? options->heap_interval_bytes : 0,
        .wait_source = options->records_waits ? WAIT_SOURCE_STATES : WAIT_SOURCE_NONE,
        .is_attached = is_attached,
        .memory_interval_ns = (uint64_t)options->memory_interval_ns,
        .stats_interval_ns = (uint64_t)options->stats_interval_ns,
        .stats_interval_bytes = (uint64_t)options->stats_interval_bytes,
        .stats_options = options->stats_options ? options->stats_options : "",
    };
    if (events) {
        settings.cpu_source = events->source;
        settings.frequency_hz = events->frequency_hz;
        settings.wait_source = events->wait_source;
    }
    return settings;
}

static void begin_first_process(Recorder *recorder, uint32_t pid)
{
    Session *session = &recorder->pump.session;
    Tasks *tasks = &session->tasks;
    Process *first = tasks_begin_process(tasks, pid, procfs_parent(pid), 0);
    tasks_name_program(tasks, first, recorder->command);
    if (session->settings.is_attached) {
        attach_describe(session);
        return;
    }
    first->executable = g_strdup(recorder->launch.path);
    first->awaits_agent = first->is_loading = true;
    tasks_name_thread(tasks, tasks->first_thread, text_basename(recorder->launch.path));
}

static bool wants_perf(const Recorder *recorder)
{
    const RecordOptions *options = recorder->options;
    if (options->sampler != SAMPLER_TIMERS_IF_POSSIBLE)
        return options->sampler == SAMPLER_PERF;
    if (options->attach_pid)
        return true;
    g_autoptr(Binary) binary = binary_open(recorder->launch.path, "", NULL, NULL);
    return binary && binary_is_static(binary);
}

static void open_session(Recorder *recorder, TraceWriter *writer)
{
    const RecordOptions *options = recorder->options;
    Pump *pump = &recorder->pump;
    PerfRequest request = {options->attach_pid ? options->attach_pid : recorder->launch.pid,
                           options->attach_pid != 0, options->frequency_hz, options->records_waits};
    g_autoptr(GError) refusal = NULL;
    PerfEvents *events = wants_perf(recorder) ? perf_events_open(request, &refusal) : NULL;

    TraceSettings settings = settings_for_trace(recorder, events);
    session_open(&pump->session, writer, &settings, events ? events->cpu_count : 0);
    Journal *journal = &pump->session.journal;
    pump->session.expects_lua = options->records_lua;
    pump->session.kernel_reports_tasks = events != NULL;
    pump->segment_limit_bytes = options->segment_bytes;
    pump->cadence.is_frugal = options->is_frugal;
    pump->namer = namer_new(journal);
    if (options->records_waits)
        wait_pacer_start(&pump->pacer, options->is_frugal, recorder->epoll_fd);

    if (events) {
        warn_of_limits(journal, options->frequency_hz, events);
        pump->perf =
            perf_source_new(&pump->session, events, options->is_frugal, recorder->epoll_fd);
        if (request.is_running)
            perf_events_start(events);
    } else if (refusal) {
        warn_of_refusal(journal, &settings, refusal->message);
    } else if (options->records_waits) {
        warn_of_estimates(journal, "--sampler=perf does that");
    }
    begin_first_process(recorder, request.pid);
}

static ChannelSettings settings_for_agents(const Session *session)
{
    static const ChannelHeap HEAP[] = {[HEAP_MODE_OFF] = CHANNEL_HEAP_OFF,
                                       [HEAP_MODE_SAMPLED] = CHANNEL_HEAP_SAMPLED,
                                       [HEAP_MODE_EXACT] = CHANNEL_HEAP_EXACT};
    enum {
        MIN_LANES = 32
    };
    guint lanes = 2 * g_get_num_processors();
    bool uses_timers = session->settings.cpu_source == CPU_SOURCE_TIMERS;
    return (ChannelSettings){
        .protocol = CHANNEL_PROTOCOL,
        .heap = (uint8_t)HEAP[session->settings.heap_mode],
        .use_counter = session->journal.time.use_counter,
        .lane_count = (uint8_t)CLAMP(lanes, MIN_LANES, CHANNEL_MAX_LANES),
        .timer_period_ns = uses_timers ? (uint32_t)session->cpu.period_ns : 0,
        .heap_interval_bytes = session->settings.heap_interval_bytes,
    };
}

static bool release_program(Recorder *recorder, GError **error)
{
    Pump *pump = &recorder->pump;
    ChannelSettings settings = settings_for_agents(&pump->session);
    AgentSocket *listener = agent_socket_open(&settings, recorder->epoll_fd, error);
    if (!listener)
        return false;
    if (pump->flight)
        flight_watch_agents(pump->flight, listener);
    pump->agents = agent_source_new(&pump->session, listener);
    return launch_release(&recorder->launch, &settings, error);
}

static bool find_target(Recorder *recorder, GError **error)
{
    const RecordOptions *options = recorder->options;
    if (options->attach_pid)
        return (recorder->command = attach_check(options->attach_pid, error)) != NULL;
    recorder->command = text_join_command(options->command);
    if (options->records_lua && !(recorder->launch.lua_init = lua_launch_prepare(error)))
        return false;
    return agent_library_find(&recorder->agent, error) &&
           launch_prepare(&recorder->launch, options->command, &recorder->agent, error);
}

#define each_listener(listener, options, function)                                    \
    for (const RecordListener *listener = (options)->listeners;                       \
         (listener) < (options)->listeners + (options)->listener_count; (listener)++) \
        if ((listener)->function)

static bool prepare(Recorder *recorder, GError **error)
{
    const RecordOptions *options = recorder->options;
    uint32_t pid = options->attach_pid ? options->attach_pid : recorder->launch.pid;
    each_listener (listener, options, prepare) {
        if (!listener->prepare(listener->context, pid, error))
            return false;
    }
    /* The output comes before the signals are ours, because opening a FIFO can wait for ever. */
    if (!output_open(&recorder->output, options->output_path, rotation_series_kind(options),
                     error) ||
        !supervisor_start(&recorder->supervisor, recorder->launch.pid, error))
        return false;
    each_listener (listener, options, open) {
        if (!listener->open(listener->context, &recorder->output, error))
            return false;
    }
    return true;
}

static void pass_on(void *context, const void *bytes, size_t size)
{
    each_listener (listener, ((const Recorder *)context)->options, receive)
        listener->receive(listener->context, bytes, size);
}

static bool start(Recorder *recorder, GError **error)
{
    const RecordOptions *options = recorder->options;
    self_plug_closed_streams();
    if (!find_target(recorder, error) || !prepare(recorder, error))
        return false;
    self_raise_descriptor_limit();

    recorder->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
    if (epoll_ctl(recorder->epoll_fd, EPOLL_CTL_ADD, recorder->supervisor.signal_fd,
                  &(struct epoll_event){.events = EPOLLIN}) != 0)
        return error_set_errno(error, "epoll");

    TraceWriter *writer = trace_writer_new(recorder->output.fd, error);
    if (writer) {
        trace_writer_tap(writer, pass_on, recorder);
        trace_writer_set_flags(writer, recorder->output.stem ? CHUNK_IS_OF_SERIES : 0);
        open_session(recorder, writer);
    }
    if (!writer || !journal_flush(&recorder->pump.session.journal, error)) {
        g_prefix_error(error, "cannot write the trace to %s: ", options->output_path);
        return false;
    }
    if (!pump_open_control(&recorder->pump, options, &recorder->output, recorder->epoll_fd, error))
        return false;
    if (!options->attach_pid && !release_program(recorder, error))
        return false;
    each_listener (listener, options, begin)
        listener->begin(listener->context);
    ticker_run(&recorder->pump.session.ticker);
    rotation_begin(&recorder->pump);
    return true;
}

static void wait_for_news(Recorder *recorder, int timeout_ms, GHashTable *members)
{
    struct epoll_event events[64];
    if (epoll_wait(recorder->epoll_fd, events, G_N_ELEMENTS(events), timeout_ms) != 0)
        supervisor_poll(&recorder->supervisor, members);
}

static bool record_until_done(Recorder *recorder, GError **error)
{
    Pump *pump = &recorder->pump;
    Supervisor *supervisor = &recorder->supervisor;
    bool has_told = false;
    while (!supervisor->should_stop) {
        if (!pump_round(pump, supervisor, error))
            return false;

        const Session *session = &pump->session;
        int64_t left_ns = recorder->options->duration_ns
                              ? recorder->options->duration_ns - session->journal.time.horizon_ns
                              : TIME_NEVER;
        if (left_ns <= 0 || (session->settings.is_attached && session->tasks.first->has_ended))
            break;
        if (session->tasks.thread_count >= MAX_THREADS) {
            recorder->options->tell("the recording ends here, at its limit of four billion "
                                    "threads; the program is not affected");
            break;
        }
        if (supervisor->first_pid && supervisor->first_has_ended && !has_told &&
            session->journal.time.horizon_ns - session->tasks.first->end.time_ns > LINGER_NS) {
            recorder->options->tell(
                "the command has ended, but processes that it started are still "
                "running: recording until they end, or until Ctrl-C");
            has_told = true;
        }
        wait_for_news(recorder, (int)MIN(pump->pause_ms, left_ns / NS_PER_MS + 1),
                      session->tasks.processes);
    }
    return pump_finish(pump, supervisor, error);
}

static void tell_of_failure(const Recorder *recorder, const GError *failure)
{
    g_autofree char *message =
        g_strdup_printf("cannot write to %s: %s. The recording ends here and is valid up to this "
                        "point; the program is not affected",
                        recorder->options->output_path, failure->message);
    recorder->options->tell(message);
}

bool record_run(const RecordOptions *options, int *status, GError **error)
{
    g_auto(Recorder) recorder = {.options = options};
    if (!start(&recorder, error)) {
        output_undo(&recorder.output);
        return false;
    }
    self_let_go_of_streams();
    self_ask_to_run_promptly();

    g_autoptr(GError) failure = NULL;
    if (!record_until_done(&recorder, &failure))
        tell_of_failure(&recorder, failure);

    /* The recording may have ended before the command. */
    each_listener (listener, options, end)
        listener->end(listener->context);
    if (recorder.pump.flight)
        flight_land(recorder.pump.flight, !failure);
    pump_clear(&recorder.pump);
    output_close(&recorder.output);
    while (!recorder.supervisor.first_has_ended) {
        wait_for_news(&recorder, -1, NULL);
        recorder.supervisor.reaped.count = 0;
    }
    *status = options->attach_pid ? failure != NULL : recorder.supervisor.status;
    return true;
}
