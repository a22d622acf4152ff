/* Makes the report that a URL asks for, as the command line would. */
#pragma once

#include "cli/web.h"

typedef struct {
    const char *format; /* "json", "svg" or "text" */
    GBytes *body;       /* with a NUL after it */
} WebAnswer;

void web_answer_clear(WebAnswer *answer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WebAnswer, web_answer_clear)

/* The groups of options that a URL can set. The others name files, programs or servers. */
#define WEB_URL_OPTIONS                                                                    \
    (~(OptionGroups)(OPTIONS_EVERYWHERE | OPTIONS_OUTPUT | OPTIONS_SOURCES | OPTIONS_URL | \
                     OPTIONS_CODE | OPTIONS_RECORD | OPTIONS_SERVE | OPTIONS_BROWSER))

/* `arguments` holds HttpArgument. An unknown verb is SONDE_ERROR_NOT_FOUND. */
bool web_query_run(const WebSource *source, Sources *sources, const char *verb_name,
                   const GArray *arguments, WebAnswer *answer, GError **error);

/* The same for VERB?OPTIONS, not yet decoded. */
bool web_query_run_text(const WebSource *source, Sources *sources, const char *text,
                        WebAnswer *answer, GError **error);
