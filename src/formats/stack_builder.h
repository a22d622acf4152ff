/* Fills a profile a sample at a time, and sums the samples whose stacks and labels are equal. */
#pragma once

#include "formats/slice.h"
#include "model/profile.h"

enum {
    STACK_LIMIT_FRAMES = 1 << 16
};

typedef struct {
    Profile *profile;
    VEC(LocationId) stack; /* of the sample to come, innermost first */
    VEC(Label) labels;     /* of the same */
    uint32_t last_sample;  /* the index of the sample that was last added to */

    VEC(int64_t) magnitudes; /* for each type, the sum of its values without their signs */
    VEC(uint32_t) key;
    Interner location_keys;
    Interner sample_keys;
    Interner label_keys;
    VEC(Span) label_sets;
} StackBuilder;

/* Frees all but the profile. */
void builder_clear(StackBuilder *builder);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StackBuilder, builder_clear)

TextId builder_text(StackBuilder *builder, Slice text);
ValueType builder_value_type(StackBuilder *builder, const char *name, const char *unit);
FunctionId builder_function(StackBuilder *builder, TextId name, TextId file);

/* All types come before the first sample. The last is the default. */
void builder_add_type(StackBuilder *builder, const char *name, const char *unit);

/* Each appends a caller to the stack, and fails if that makes it too deep. */
bool builder_push(StackBuilder *builder, LocationId location, GError **error);
bool builder_push_address(StackBuilder *builder, uint64_t address, GError **error);

/* Returns the id of an equal location, if there is one. `lines` is innermost first. */
LocationId builder_location(StackBuilder *builder, uint64_t address, MappingId mapping,
                            const Line *lines, size_t line_count);

/* Ends the sample, with a value of each type. Fails if a total would pass 63 bits. */
bool builder_add_sample(StackBuilder *builder, const int64_t *values, GError **error);

/* Rounds a series of numbers so that their sum stays right. `carry` starts as 0. */
int64_t builder_round(double value, double *carry);

/* Cuts off the fraction. What is out of range becomes a value that builder_add_sample refuses. */
int64_t builder_truncate(double value);
