#include "script.h"

#include "model/main_program.h"

enum {
    SERVER = 9 /* the key of a module that the script does not use */
};

static void assert_program(Recording *recording, Filter filter, const char *path)
{
    g_autoptr(Selection) selection = selection_new(recording, &filter, NULL);
    assert_string_equal(main_program_find(selection)->path, path);
}

TEST(the_program_is_the_one_that_used_the_time)
{
    g_autoptr(Script) script = script_new(0);
    script_sample(script, 1, "main;spawn", 1000);
    script_fork(script, 1, 2);
    script_write(script, TRACE_MODULE, .module = {{SERVER}, MODULE_ELF, "/my.software/server", ""});
    FrameId frame = trace_intern_frame(&script->tables, (TraceFrame){{SERVER}, 16});
    StackId stack = trace_intern_stack(&script->tables, (StackId){0}, frame);
    script_write(script, TRACE_CPU_SAMPLE, .cpu_sample = {{2}, ++script->now_ns, stack, 1, 5000});
    script_end(script);

    Recording *recording = script_read(script, NULL);
    assert_program(recording, FILTER_ALL, "/my.software/server");
    assert_program(recording, ONLY(1), "/bin/demo");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_program_is_the_one_that_used_the_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
