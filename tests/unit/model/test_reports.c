#include "script.h"

static void top_of_heap(const Selection *selection, const ReportOptions *options, FILE *out)
{
    g_autoptr(Profile) profile = profile_select(selection, MEASURE_ALLOC_SPACE, NULL);
    report_top(profile, options, out);
}

TEST(names_stay_text_in_every_report)
{
    static const Report REPORTS[] = {top_of_heap,  report_info,  report_summary, report_allocs,
                                     report_leaks, report_waits, report_memory};
    const char *name = "bad\"\\\n\x1b[2J\xff%s";
    g_autoptr(Script) script = script_new(0);
    script_write(script, TRACE_THREAD_NAME, .thread_name = {{1}, name});
    script_write(script, TRACE_PROGRAM, .program = {{1}, 1, 0, name});
    script_write(script, TRACE_WARNING, .warning = {1, SUBJECT_ALL, name});
    script_sample(script, 1, name, 5);
    script_allocate(script, 1, name, 5);
    script_pin(script, name, 90 * MIB, 0, 0);
    script_ledger(script, 1, (TraceLedger){.rss_bytes = 99 * MIB, .heap_free_bytes = 90 * MIB});
    script_write(script, TRACE_MARK, .mark = {1, MARK_TEXT, name});
    StringId object = trace_intern_string(&script->tables, name);
    StackId stack = script_stack(script, name);
    script_write(script, TRACE_WAIT,
                 .wait = {{1}, 5, 9, 1, stack, EVIDENCE_SEEN, WAIT_MUTEX, object, object, 101, 6});
    Recording *recording = script_read(script, NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(REPORTS); i++) {
        json_decref(script_json(REPORTS[i], recording));
        g_autofree char *text = script_report(REPORTS[i], recording, false);
        assert_true(g_utf8_validate(text, -1, NULL) && !strchr(text, '\x1b'));
        assert_contains(text, "bad\"\\\\x0a\\x1b[2J");
    }
}

TEST(the_log_tells_how_each_block_ended)
{
    g_autoptr(Script) script = script_new(0);
    script_release(script, 1, script_allocate(script, 1, "main;a", 1));
    script_allocate(script, 1, "b", 2);
    script_exec(script, 1);
    script_allocate(script, 1, "c", 3);

    json_auto_t *root = script_json(report_allocs, script_read(script, NULL));
    assert_json(json_object_get(root, "allocations"),
                "[{'alloc_ns':3,'alloc_stack':['main','a'],'alloc_tid':101,'ended_by':'free',"
                "'free_ns':4,'free_stack':['[lost]'],'free_tid':101,'pid':101,'size_bytes':1,"
                "'weight':1},"
                "{'alloc_ns':5,'alloc_stack':['b'],'alloc_tid':101,'ended_by':'exec',"
                "'free_ns':6,'free_stack':null,'free_tid':null,'pid':101,'size_bytes':2,"
                "'weight':1},"
                "{'alloc_ns':8,'alloc_stack':['c'],'alloc_tid':101,'ended_by':null,"
                "'free_ns':null,'free_stack':null,'free_tid':null,'pid':101,'size_bytes':3,"
                "'weight':1}]");
}

TEST(info_tells_how_the_program_ended)
{
    g_autoptr(Script) script = script_new(0);
    script_write(script, TRACE_WATERMARK, .watermark_ns = 40);
    json_auto_t *running = script_json(report_info, script_read(script, NULL));
    assert_json(json_object_get(running, "complete"), "false");
    assert_json(json_object_get(running, "duration_ns"), "40");
    assert_json(json_object_get(json_object_get(running, "ending"), "how"), "'running'");

    script_write(script, TRACE_PROCESS_END, .process_end = {{1}, 50, ENDING_UNKNOWN, 0});
    script_write(script, TRACE_PROCESS_END, .process_end = {{1}, 51, ENDING_SIGNAL, 11});
    script_write(script, TRACE_END, .end = {60, 0, 0});
    json_auto_t *ended = script_json(report_info, script_read(script, NULL));
    assert_json(json_object_get(ended, "complete"), "true");
    assert_json(json_object_get(ended, "ending"),
                "{'how':'signal','signal':'SIGSEGV','signal_number':11,'status':null}");
}

TEST(a_recording_without_data_has_an_overview)
{
    g_autoptr(Recording) recording = recording_new();
    json_decref(script_json(report_info, recording));
    json_decref(script_json(report_summary, recording));
    g_autofree char *text = script_report(report_summary, recording, false);
    assert_contains(text, "incomplete");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_stay_text_in_every_report),
        cmocka_unit_test(the_log_tells_how_each_block_ended),
        cmocka_unit_test(info_tells_how_the_program_ended),
        cmocka_unit_test(a_recording_without_data_has_an_overview),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
