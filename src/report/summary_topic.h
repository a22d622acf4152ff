/* What `summary` has to say on one subject: a verdict, the figures behind it, and the commands that
 * show more. Its text, and the "findings" of its JSON, are both written from these. */
#pragma once

#include "base/arena.h"
#include "model/sites.h"
#include "report/json.h"
#include "report/print.h"

enum {
    SUMMARY_COLUMNS = 100,
    SUMMARY_NAME_COLUMNS = SUMMARY_COLUMNS - 20,
};

/* Scales the weight of what healthy programs show too. */
#define SUMMARY_WEAK_SIGN 0.25

/* In the order of rank. */
typedef enum {
    SEVERITY_PROBLEM,
    SEVERITY_NOTABLE,
    SEVERITY_NORMAL,
    SEVERITY_UNMEASURED,
    SEVERITY_COUNT,
} Severity;

typedef enum {
    TOPIC_LINE_SHARE,  /* a part of a whole */
    TOPIC_LINE_FIGURE, /* an amount, and what has it */
    TOPIC_LINE_EVENT,  /* a time, and what happened then */
    TOPIC_LINE_DETAIL, /* more on the line before */
    TOPIC_LINE_REMARK,
    TOPIC_LINE_NOTE, /* a paragraph */
} TopicLineKind;

typedef struct {
    TopicLineKind kind;
    const char *text;
    const char *function; /* the one that it is about, or NULL */
    const char *figure;   /* NULL for the kinds that have none */
    /* Of a share. */
    UnitFormat format;
    Estimate part;
    Estimate whole;
} TopicLine;

/* `sonde VERB`, with --OPTION=VALUE if there is an option. */
typedef struct {
    const char *verb;
    const char *option;
    const char *value;
} TopicEvidence;

typedef struct {
    const char *subject; /* for JSON */
    const char *title;
    Severity severity;
    double
        weight; /* ranks problems, and notable topics: its share, up to 1, of the time or memory */
    const char *verdict;
    VEC(TopicLine) lines;
    VEC(TopicEvidence) evidence;
    const char *remedy; /* a command that would record what is missing, or NULL */
    Arena *arena;
} Topic;

/* It starts as zeroes, and must not move once it has a topic. */
typedef struct {
    VEC(Topic *) list;
    Arena arena;
} Topics;

/* The names are borrowed. A topic needs a verdict before it is written. */
Topic *topics_add(Topics *topics, const char *subject, const char *title);
/* The most severe first. Those that are normal or unmeasured keep their order. */
void topics_rank(Topics *topics);
void topics_print(const Topics *topics, const char *arguments, FILE *out);
json_t *topics_json(const Topics *topics, const char *arguments);
void topics_clear(Topics *topics);

/* The text lives as long as the topic. */
const char *topic_format(Topic *topic, const char *format, ...) G_GNUC_PRINTF(2, 3);

void topic_conclude(Topic *topic, Severity severity, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* The line is lent until the next is added. Its `function` must outlive the topic. */
TopicLine *topic_add_line(Topic *topic, TopicLineKind kind, const char *figure, const char *format,
                          ...) G_GNUC_PRINTF(4, 5);
TopicLine *topic_add_share(Topic *topic, UnitFormat format, Estimate part, Estimate whole,
                           const char *name);
void topic_add_site(Topic *topic, Estimate part_bytes, Estimate whole_bytes, const Site *site);

/* If the site is in a function without a name, adds the nearest caller of its example that has one.
 */
void topic_add_named_caller(Topic *topic, const Sites *sites, SiteId id);

/* Short enough to stand in a sentence. The caller frees it. */
char *topic_site_name(const Site *site);

/* Its text is borrowed. */
void topic_add_evidence(Topic *topic, TopicEvidence evidence);
