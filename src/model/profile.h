/* Stacks with values and labels, as in profile.proto: all that a stack report gets to see.
 *
 * Ids are indices into the profile's own arrays. A profile owns its text, and depends on nothing
 * that it was made from. */
#pragma once

#include "base/interner.h"
#include "model/estimate.h"
#include "model/notes.h"

typedef struct {
    uint32_t index;
} TextId; /* 0 is "" */
typedef struct {
    uint32_t index;
} MappingId;
typedef struct {
    uint32_t index;
} FunctionId;
typedef struct {
    uint32_t index;
} LocationId;

/* A run of items in one of the profile's arrays. */
typedef struct {
    uint32_t first;
    uint32_t count;
} Span;

typedef struct {
    TextId name;
    TextId unit;
} ValueType;

typedef struct {
    TextId path;
    TextId build_id;
} Mapping;

typedef struct {
    TextId name;
    TextId system_name;
    TextId file;
    uint32_t start_line;
    MappingId mapping;
} Function;

typedef struct {
    FunctionId function;
    uint32_t number;
} Line;

typedef struct {
    uint64_t address;
    MappingId mapping;
    Span lines; /* innermost first; never empty */
} Location;

typedef struct {
    TextId key;
    TextId text; /* "" in a numeric label */
    int64_t number;
} Label;

typedef struct {
    Span stack; /* in `stacks`, innermost first; never empty */
    Span labels;
} Sample;

typedef struct {
    VEC(ValueType) types;
    size_t chosen; /* the type that reports show */
    ValueType period_type;
    int64_t period;
    int64_t start_unix_ns;
    int64_t duration_ns;
    /* Sampling only shared out a total that is known, as with CPU time. */
    bool has_exact_total;
    Notes notes;

    VEC(Mapping) mappings;
    VEC(Function) functions;
    VEC(Line) lines;
    VEC(Location) locations;
    VEC(LocationId) stacks;
    VEC(Label) labels;
    VEC(Sample) samples;
    VEC(Estimate) values; /* for each sample, one of each type */

    Interner texts;
    Interner mapping_keys;
    Interner function_keys;
} Profile;

Profile *profile_new(void);
void profile_free(Profile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, profile_free)

/* Each returns the id of an equal item, if there is one. */
TextId profile_add_text(Profile *profile, const char *text);
MappingId profile_add_mapping(Profile *profile, Mapping mapping);
FunctionId profile_add_function(Profile *profile, Function function);

static inline const char *profile_text(const Profile *profile, TextId id)
{
    return interner_get(&profile->texts, id.index);
}

/* A sample's value of the chosen type. */
static inline Estimate profile_value(const Profile *profile, const Sample *sample)
{
    size_t index = (size_t)(sample - profile->samples.items);
    return profile->values.items[index * profile->types.count + profile->chosen];
}

/* The sum of the chosen values. */
Estimate profile_total(const Profile *profile);

/* Turns a sum of some samples' values into an estimate of their true part of `total`. */
Estimate profile_part(const Profile *profile, Estimate sum, Estimate total);

typedef VEC(FunctionId) FunctionPath;

/* Replaces `path` with a sample's functions, inlined ones included, innermost first. */
void profile_expand(const Profile *profile, const Sample *sample, FunctionPath *path);
