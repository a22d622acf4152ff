/* Writes text from a profiled program into a web page. */
#pragma once

#include <glib.h>
#include <stdio.h>

/* For an element's content or a quoted attribute. Tabs stay, and other control characters are
 * spelled as text_printable() spells them. */
void html_write_text(FILE *out, const char *text);

/* Writes `markup`, with the next of the strings that follow, as text, in the place of each `$`. */
void html_write(FILE *out, const char *markup, ...);
