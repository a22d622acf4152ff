/* The manual pages of section 1, from the same tables and texts as --help. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Writes sonde.1, and sonde-VERB.1 for each verb, into a folder that exists. */
bool manual_write(const char *folder, GError **error);
