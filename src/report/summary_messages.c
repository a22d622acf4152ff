/* The errors that the program reported. */
#include "report/summary_parts.h"

enum {
    ERRORS_SHOWN = 3,
};

void summary_messages_gather(MessageSummary *summary, const Selection *selection)
{
    g_auto(Messages) messages = messages_select(selection, SOURCE_PROGRAM);
    summary->count = (int64_t)messages.list.count;
    vec_each (message, &messages.list) {
        if (message->level < LEVEL_ERROR)
            continue;
        summary->error_count++;
        if (summary->errors.count == ERRORS_SHOWN)
            summary->errors.count--;
        vec_push(&summary->errors, *message);
    }
}

json_t *summary_messages_json(const MessageSummary *summary)
{
    if (!summary->count)
        return json_null();
    json_t *json = json_object();
    json_put_integer(json, "count", summary->count);
    json_put_integer(json, "error_count", summary->error_count);
    json_t *errors = json_put_array(json, "errors");
    vec_each (message, &summary->errors) {
        json_t *row = json_push_object(errors);
        json_put_integer(row, "time_ns", message->time_ns);
        json_put_text(row, "level", message_level_name(message->level));
        json_put_text(row, "text", message->text);
    }
    return json;
}

void summary_messages_describe(const MessageSummary *summary, Topics *topics)
{
    if (!summary->error_count)
        return;
    Topic *topic = topics_add(topics, "messages", "Messages");
    topic_conclude(topic, SEVERITY_PROBLEM, "the program reported %s%s",
                   print_plural(summary->error_count, "error").text,
                   summary->error_count > ERRORS_SHOWN ? "; the first two and the last are" : "");
    topic->weight = SUMMARY_WEAK_SIGN;
    vec_each (message, &summary->errors) {
        g_autofree char *text = print_shorten(message->text, SUMMARY_NAME_COLUMNS);
        topic_add_line(topic, TOPIC_LINE_EVENT, units_time(message->time_ns).text, "%-5s  %s",
                       message_level_name(message->level), text);
    }
    topic_add_evidence(topic, (TopicEvidence){"messages", "level", "error"});
}

void summary_messages_clear(MessageSummary *summary)
{
    vec_clear(&summary->errors);
}
