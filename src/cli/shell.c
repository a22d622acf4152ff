#include "cli/shell.h"

#include "base/error.h"
#include "cli/run_report.h"
#include "cli/shell_line.h"
#include "cli/streams.h"
#include "report/legend.h"
#include "report/print.h"

static bool greet(Shell *shell, GError **error)
{
    const Settings *settings = &shell->settings;
    g_autoptr(Profile) profile = sources_profile(shell->sources, settings, false, error);
    if (!profile)
        return false;
    Scale scale = scale_new(profile, &settings->report);
    g_autoptr(GPtrArray) legend = legend_of_profile(profile, &settings->report, &scale);
    legend_print(legend, stderr);
    if (!profile_whole(profile).value && profile->types.count > 1)
        print_line(stderr, "Every value of this type is 0; `o` lists the others for sample_index.");
    streams_tell_notes(&profile->notes);
    print_line(stderr, "Try `top`; `help` lists the commands, and `o` the options.");
    return true;
}

static void converse(Shell *shell)
{
    shell_line_open(shell_complete, shell);
    bool is_over = false;
    for (char *line; !is_over && (line = shell_line_read()); free(line)) {
        g_autoptr(GError) failure = NULL;
        if (!shell_command_run(shell, line, &is_over, &failure))
            streams_tell(failure->message);
        fflush(stdout);
    }
    shell_line_close();
}

static bool run_shell(const Invocation *invocation, int *status G_GNUC_UNUSED, GError **error)
{
    char *const *names = run_report_names(invocation, 0);
    if (g_strv_contains((const char *const *)names, "-"))
        return error_set_usage(error, "the shell reads commands from standard input, so it cannot "
                                      "be a source too: give a verb, such as `top`");
    g_autoptr(Sources) sources = sources_open(names, &invocation->settings.source, error);
    if (!sources)
        return false;

    Shell shell = {sources, names, invocation->settings,
                   .sample_types = sources_sample_types(sources)};
    shell.settings.report.compact_labels = true;
    bool has_profile = greet(&shell, error);
    if (has_profile)
        converse(&shell);
    g_strfreev(shell.sample_types);
    g_clear_pointer(&shell.functions, g_ptr_array_unref);
    return has_profile;
}

const Verb VERB_SHELL = {
    .name = "shell",
    .purpose = "explore a trace or profile interactively, as in pprof",
    .details = "This is what a SOURCE with no verb does. Tab completes, and history is kept.",
    .examples = "  sonde cpu.pb.gz\n"
                "  sonde --diff-base old.sonde new.sonde\n"
                "  printf 'top10 -cum\\nlist parse\\n' | sonde shell\n",
    .operands = OPERANDS_SOURCE,
    .options = OPTIONS_OF_STACKS,
    .run = run_shell,
};
