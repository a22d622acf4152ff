#include "report/summary_topic.h"

#include "report/gc.h"
#include "report/site.h"

#include <stdarg.h>

G_GNUC_PRINTF(2, 0) static const char *keep(Topic *topic, const char *format, va_list arguments)
{
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    size_t size = strlen(text) + 1;
    return memcpy(arena_new(topic->arena, char, size), text, size);
}

const char *topic_format(Topic *topic, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = keep(topic, format, arguments);
    va_end(arguments);
    return text;
}

Topic *topics_add(Topics *topics, const char *subject, const char *title)
{
    Topic *topic = arena_new(&topics->arena, Topic, 1);
    *topic = (Topic){.subject = subject, .title = title, .arena = &topics->arena};
    vec_push(&topics->list, topic);
    return topic;
}

static bool outranks(const Topic *a, const Topic *b)
{
    if (a->severity != b->severity)
        return a->severity < b->severity;
    return a->severity < SEVERITY_NORMAL && a->weight > b->weight;
}

void topics_rank(Topics *topics)
{
    Topic **list = topics->list.items;
    for (size_t i = 1; i < topics->list.count; i++) {
        Topic *topic = list[i];
        size_t at = i;
        for (; at && outranks(topic, list[at - 1]); at--)
            list[at] = list[at - 1];
        list[at] = topic;
    }
}

void topics_clear(Topics *topics)
{
    vec_each (topic, &topics->list) {
        vec_clear(&(*topic)->lines);
        vec_clear(&(*topic)->evidence);
    }
    vec_clear(&topics->list);
    arena_clear(&topics->arena);
}

void topic_conclude(Topic *topic, Severity severity, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    topic->verdict = keep(topic, format, arguments);
    va_end(arguments);
    topic->severity = severity;
}

TopicLine *topic_add_line(Topic *topic, TopicLineKind kind, const char *figure, const char *format,
                          ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = keep(topic, format, arguments);
    va_end(arguments);
    TopicLine line = {kind, text, .figure = figure ? topic_format(topic, "%s", figure) : NULL};
    vec_push(&topic->lines, line);
    return vec_last(&topic->lines);
}

TopicLine *topic_add_share(Topic *topic, UnitFormat format, Estimate part, Estimate whole,
                           const char *name)
{
    /* Errors are given only where the whole has one. */
    Estimate shown = estimate_error(whole) ? part : (Estimate){.value = part.value};
    TopicLine *line =
        topic_add_line(topic, TOPIC_LINE_SHARE, print_figure(format, shown).text, "%s", name);
    line->format = format;
    line->part = part;
    line->whole = whole;
    return line;
}

void topic_add_site(Topic *topic, Estimate part_bytes, Estimate whole_bytes, const Site *site)
{
    g_autofree char *name = site_text(site);
    topic_add_share(topic, units_size, part_bytes, whole_bytes, name)->function = site->function;
}

void topic_add_named_caller(Topic *topic, const Sites *sites, SiteId id)
{
    SymbolPath path = {0};
    sites_example(sites, id, &path);
    size_t named = 0;
    while (named < path.count && stack_table_is_nameless(path.items[named]->function))
        named++;
    if (named && named < path.count) {
        const char *function = path.items[named]->function;
        g_autofree char *name = print_shorten(function, SUMMARY_NAME_COLUMNS / 4 * 3);
        topic_add_line(topic, TOPIC_LINE_DETAIL, NULL, "such as under %s", name)->function =
            function;
    }
    vec_clear(&path);
}

char *topic_site_name(const Site *site)
{
    g_autofree char *name = site_text(site);
    return print_shorten(name, SUMMARY_NAME_COLUMNS / 4 * 3);
}

void topic_add_evidence(Topic *topic, TopicEvidence evidence)
{
    vec_push(&topic->evidence, evidence);
}

static char *command_of(const TopicEvidence *evidence, const char *arguments)
{
    if (!evidence->option)
        return g_strdup_printf("sonde %s%s", evidence->verb, arguments);

    /* It replaces the user's own, which stands before any quoted word. */
    g_autofree char *flag = g_strdup_printf(" --%s=", evidence->option);
    const char *own = g_strstr_len(arguments, (gssize)strcspn(arguments, "'"), flag);
    return g_strdup_printf("sonde %s%s%s%.*s%s", evidence->verb, flag, evidence->value,
                           own ? (int)(own - arguments) : 0, arguments,
                           own ? strchrnul(own + 1, ' ') : arguments);
}

static void print_share(const TopicLine *line, FILE *out)
{
    g_autofree char *name = print_shorten(line->text, SUMMARY_NAME_COLUMNS);
    print_line(out, "  %5.1f%% %9s %s %s", print_percent(line->part.value, line->whole.value),
               line->format(line->part.value).text,
               estimate_error(line->whole) ? print_error_column(line->format, line->part).text : "",
               name);
}

static void print_topic_line(const TopicLine *line, FILE *out)
{
    switch (line->kind) {
    case TOPIC_LINE_SHARE:
        print_share(line, out);
        break;
    case TOPIC_LINE_FIGURE:
        print_line(out, "%18s  %s", line->figure, line->text);
        break;
    case TOPIC_LINE_EVENT:
        print_line(out, "%10s  %s", line->figure, line->text);
        break;
    case TOPIC_LINE_DETAIL:
        print_line(out, "%22s%s", "", line->text);
        break;
    case TOPIC_LINE_REMARK:
        print_line(out, "  %s", line->text);
        break;
    case TOPIC_LINE_NOTE:
        gc_print_note(line->text, out);
        break;
    }
}

static void print_topic(const Topic *topic, const char *arguments, FILE *out)
{
    fputc('\n', out);
    print_line(out, "%s: %s", topic->title, topic->verdict);
    vec_each (line, &topic->lines)
        print_topic_line(line, out);
    vec_each (evidence, &topic->evidence) {
        g_autofree char *command = command_of(evidence, arguments);
        print_line(out, "  %5s %s", evidence == topic->evidence.items ? "more:" : "", command);
    }
    if (topic->remedy)
        print_line(out, "  more: %s", topic->remedy);
}

void topics_print(const Topics *topics, const char *arguments, FILE *out)
{
    vec_each (topic, &topics->list)
        print_topic(*topic, arguments, out);
}

static void put_line(json_t *json, const TopicLine *line)
{
    json_put_text(json, "text", line->text);
    json_put_text(json, "function", line->function);
    json_put_text(json, "figure", line->figure);
    json_put(json, "share",
             line->whole.value ? json_real((double)line->part.value / (double)line->whole.value)
                               : json_null());
    json_put(json, "is_detail", json_boolean(line->kind == TOPIC_LINE_DETAIL));
}

static void put_evidence(json_t *json, const TopicEvidence *evidence, const char *arguments)
{
    g_autofree char *command = command_of(evidence, arguments);
    json_put_text(json, "command", command);
    json_put_text(json, "verb", evidence->verb);
    json_t *options = json_put_object(json, "options");
    if (evidence->option)
        json_put_text(options, evidence->option, evidence->value);
}

static void put_topic(json_t *json, const Topic *topic, const char *arguments)
{
    static const char *const SEVERITIES[SEVERITY_COUNT] = {
        [SEVERITY_PROBLEM] = "problem",
        [SEVERITY_NOTABLE] = "notable",
        [SEVERITY_NORMAL] = "normal",
        [SEVERITY_UNMEASURED] = "unmeasured",
    };
    json_put_text(json, "subject", topic->subject);
    json_put_text(json, "title", topic->title);
    json_put_text(json, "severity", SEVERITIES[topic->severity]);
    json_put_text(json, "text", topic->verdict);
    json_t *lines = json_put_array(json, "lines");
    vec_each (line, &topic->lines)
        put_line(json_push_object(lines), line);
    json_t *commands = json_put_array(json, "evidence");
    vec_each (evidence, &topic->evidence)
        put_evidence(json_push_object(commands), evidence, arguments);
    json_put_text(json, "remedy", topic->remedy);
}

json_t *topics_json(const Topics *topics, const char *arguments)
{
    json_t *array = json_array();
    vec_each (topic, &topics->list)
        put_topic(json_push_object(array), *topic, arguments);
    return array;
}
