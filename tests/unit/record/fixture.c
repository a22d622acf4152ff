#include "fixture.h"

#include "trace/reader.h"

#include <sys/mman.h>
#include <unistd.h>

Fixture *fixture_new(CpuSource source)
{
    Fixture *fixture = g_new0(Fixture, 1);
    fixture->fd = memfd_create("trace", 0);
    TraceSettings settings = {.command = "test",
                              .stats_options = "",
                              .recorder_version = "",
                              .cpu_source = source,
                              .frequency_hz = 1000000000 / FIXTURE_PERIOD_NS,
                              .heap_mode = HEAP_MODE_EXACT};
    session_open(&fixture->session, trace_writer_new(fixture->fd, NULL), &settings, FIXTURE_CPUS);
    Process *process = tasks_begin_process(&fixture->session.tasks, FIXTURE_PID, 1, 0);
    heap_log_start(&fixture->session.heap, process, 0, 0);
    fixture->thread = tasks_find_thread(process, FIXTURE_PID);
    return fixture;
}

void fixture_free(Fixture *fixture)
{
    session_clear(&fixture->session);
    close(fixture->fd);
    vec_clear(&fixture->records);
    g_free(fixture);
}

static bool keep(void *context, const TraceRecord *record, G_GNUC_UNUSED GError **error)
{
    vec_push(&((Fixture *)context)->records, *record);
    return true;
}

void fixture_read_back(Fixture *fixture)
{
    assert_true(journal_flush(&fixture->session.journal, NULL));
    fixture->records.count = 0;
    lseek(fixture->fd, 0, SEEK_SET);
    g_autoptr(TraceReader) reader = trace_reader_new(keep, fixture);
    assert_true(trace_reader_feed_fd(reader, fixture->fd, NULL));
}
