/* What the reports' JSON has in common. Functions that return a value return a new reference. */
#pragma once

#include "model/estimate.h"
#include "model/notes.h"

#include <jansson.h>
#include <stdio.h>

/* A string from any bytes: what is not UTF-8 becomes U+FFFD. NULL gives null. */
json_t *json_text(const char *text);

/* An integer, or null where nothing is known. */
json_t *json_integer_if(bool is_known, int64_t value);

json_t *json_notes(const Notes *notes);

/* Each takes over the reference to `value`. */
void json_put(json_t *object, const char *key, json_t *value);
void json_write(json_t *value, FILE *out);

void json_put_integer(json_t *object, const char *key, int64_t value);
void json_put_text(json_t *object, const char *key, const char *text);

/* Each adds a new, empty member and lends it. */
json_t *json_put_object(json_t *object, const char *key);
json_t *json_put_array(json_t *object, const char *key);
json_t *json_push_object(json_t *array);

/* Sets `key` and, to the standard error, `key`_error. */
void json_put_estimate(json_t *object, const char *key, Estimate estimate);

/* The same, but the error may be null: an imported profile does not say how it was sampled. */
void json_put_figure(json_t *object, const char *key, Estimate estimate, bool knows_error);

/* For an array too long to build: writes all of a non-empty `object` but its end, and opens one
 * more member. The caller writes the items, and then closes both. */
void json_write_open(const json_t *object, const char *array_key, FILE *out);
void json_write_close(FILE *out);
