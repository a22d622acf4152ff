#include "cli/verbs.h"

#include "formats/pprof.h"

const Verb *const VERBS[] = {
    &(const Verb){
        .name = "record",
        .purpose = "run a program and record its CPU time, waits and heap",
        .details =
            "Follows every thread, fork and exec into one trace, by default "
            "recording.sonde,\nand returns the program's exit status. An earlier trace is "
            "kept as FILE.old.\nWith -p it records a running process, and leaves it running.",
        .examples = "  sonde record -- sqlite3 test.db .dump\n"
                    "  sonde record --heap=exact -o server.sonde ./server\n"
                    "  sonde record --listen :7070 ./server\n"
                    "  sonde record --preset continuous --rotate 10m --keep 12 ./server\n"
                    "  sonde record -p 4242 --duration 10s\n",
        .operands = OPERANDS_COMMAND,
        .options = OPTIONS_OUTPUT | OPTIONS_RECORD | OPTIONS_SERVE | OPTIONS_CODE,
        .run = run_record,
    },
    &(const Verb){
        .name = "summary",
        .purpose = "say on one screen where the time and memory went",
        .details = "The worst comes first: a leak, a lock convoy, RSS growth or a hot spot.\n"
                   "Each part names the command that shows more.",
        .examples = "  sonde summary\n"
                    "  sonde summary --from 10s server.sonde\n",
        .operands = OPERANDS_SOURCE,
        .options = OPTIONS_OF_TRACES,
        .run = run_report,
        .on_selection = report_summary,
        .refusals = {"zone"},
    },
    &(const Verb){
        .name = "info",
        .purpose = "list a recording's processes, threads, events and losses",
        .details = "It works on a trace that is still being written, or was cut short.",
        .examples = "  sonde info\n"
                    "  sonde info --json server.sonde\n",
        .operands = OPERANDS_SOURCE,
        .options = OPTIONS_OF_TRACES | OPTIONS_ROWS | OPTIONS_LIMIT,
        .run = run_report,
        .on_selection = report_info,
        .refusals = {"zone"},
    },
    &VERB_WEB,
    &VERB_TOP,
    &VERB_TREE,
    &VERB_PEEK,
    &(const Verb){
        .name = "entries",
        .purpose = "list the call paths that lead to a function",
        .details = "The functions that match REGEX count as one. A mode says when it counts:\n"
                   "  outermost       once in each stack that has it, as `cum` in top\n"
                   "  executing       when it is on top, as `flat`\n"
                   "  executing-base  when it, or what was inlined into it, is on top\n"
                   "  reached         each time it is in a stack, so again for each recursion",
        .examples = "  sonde entries '^memcpy' --mode=executing --tree\n"
                    "  sonde entries '^parse$' --calls --from 2s --to 3s\n"
                    "  sonde entries xmalloc --sample_index=alloc_space server.sonde\n",
        .operands = OPERANDS_FUNCTION_SOURCE,
        .options = OPTIONS_OF_TRACES | OPTIONS_MEASURE | OPTIONS_SOURCES | OPTIONS_STACK_FILTER |
                   OPTIONS_ROWS | OPTIONS_ENTRIES | OPTIONS_BASE,
        .run = run_report,
        .on_profile = report_entries,
        .needs_names = true,
    },
    &VERB_TRACES,
    &VERB_TAGS,
    &VERB_RAW,
    &VERB_COMMENTS,
    &VERB_LIST,
    &VERB_DISASM,
    &VERB_WEBLIST,
    &VERB_FLAME,
    &VERB_HTML,
    &VERB_DOT,
    &VERB_SVG,
    &VERB_PNG,
    &VERB_PDF,
    &VERB_GIF,
    &VERB_PS,
    &(const Verb){
        .name = "leaks",
        .purpose = "find the allocation sites that keep growing",
        .details = "Tells leaks from start-up allocations, caches and churn by when their live "
                   "blocks\nwere allocated, so the program need not exit.",
        .examples = "  sonde leaks\n"
                    "  sonde leaks --from 1m --pid 4242 server.sonde\n",
        .operands = OPERANDS_SOURCE,
        .options = OPTIONS_OF_TRACES | OPTIONS_ROWS | OPTIONS_LIMIT | OPTIONS_POINTS,
        .run = run_report,
        .on_selection = report_leaks,
        .needs = SUBJECT_HEAP,
    },
    &(const Verb){
        .name = "allocs",
        .purpose = "show sizes and lifetimes by site, and the allocation log",
        .details = "REGEX keeps the blocks that have a matching function in their stack. An only\n"
                   "operand is the SOURCE if it exists or ends in .sonde.",
        .examples = "  sonde allocs\n"
                    "  sonde allocs '^parse_' --limit 100 server.sonde\n"
                    "  sonde allocs --json -o log.json\n",
        .operands = OPERANDS_PATTERN_SOURCE,
        .options = OPTIONS_OF_TRACES | OPTIONS_ROWS | OPTIONS_LOG,
        .run = run_report,
        .on_selection = report_allocs,
        .needs = SUBJECT_HEAP,
    },
    &(const Verb){
        .name = "waits",
        .purpose = "say what threads waited for, and who held their mutexes",
        .details =
            "Sets threads that were blocked apart from those that were idle. REGEX keeps the\n"
            "waits that have a matching function in their stack.",
        .examples = "  sonde waits\n"
                    "  sonde waits '^handle_' --from 10s server.sonde\n",
        .operands = OPERANDS_PATTERN_SOURCE,
        .options = OPTIONS_OF_TRACES | OPTIONS_ROWS | OPTIONS_LIMIT,
        .run = run_report,
        .on_selection = report_waits,
        .needs = SUBJECT_WAIT,
    },
    &VERB_STATS,
    &(const Verb){
        .name = "memory",
        .purpose = "chart resident memory, and account for all of it",
        .details = "The ledger adds up to RSS, and is from the last detailed reading before --to.\n"
                   "It names the sites that are resident, and those that pin free memory.",
        .examples = "  sonde memory\n"
                    "  sonde memory --to 30s --pid 4242 server.sonde\n"
                    "  sonde top --sample_index=resident_space\n",
        .operands = OPERANDS_SOURCE,
        .options = OPTIONS_OF_TRACES | OPTIONS_ROWS | OPTIONS_LIMIT | OPTIONS_POINTS,
        .run = run_report,
        .on_selection = report_memory,
        .refusals = {"zone", "pool"},
        .needs = SUBJECT_MEMORY,
    },
    &VERB_GC,
    &VERB_ZONES,
    &VERB_MESSAGES,
    &VERB_FOLDED,
    &(const Verb){
        .name = "proto",
        .purpose = "export a gzipped profile.proto, for pprof",
        .details = "It holds the measure's whole family, and needs no binaries to be read.",
        .examples = "  sonde proto -o cpu.pb.gz && go tool pprof -http=: cpu.pb.gz\n"
                    "  sonde proto --sample_index=inuse_space -o heap.pb.gz\n",
        .operands = OPERANDS_SOURCE,
        .options = OPTIONS_OF_STACKS,
        .run = run_report,
        .export = pprof_write,
        .is_binary = true,
    },
    &VERB_TOPPROTO,
    &VERB_TRIMPROTO,
    &VERB_CALLGRIND,
    &VERB_CHROME,
    &VERB_SHELL,
    &VERB_CHECK,
    &VERB_CTL,
    &(const Verb){
        .name = "doctor",
        .purpose = "say what you can record on this machine",
        .details = "For what you cannot, it gives the change that would allow it.",
        .examples = "  sonde doctor\n",
        .operands = OPERANDS_NONE,
        .options = OPTIONS_OUTPUT | OPTIONS_JSON,
        .run = run_doctor,
    },
    NULL,
};

bool verbs_offers(const Verb *verb, const Option *option)
{
    return option->group & verb->options && !g_strv_contains(verb->refusals, option->name);
}

const Verb *verbs_find(const char *name)
{
    if (g_str_equal(name, "text")) /* pprof has both */
        return &VERB_TOP;
    for (const Verb *const *verb = VERBS; *verb; verb++) {
        if (g_str_equal(name, (*verb)->name))
            return *verb;
    }
    return NULL;
}
