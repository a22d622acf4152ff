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

#define MAPPING_NONE ((MappingId){UINT32_MAX})

typedef enum {
    /* What has been looked up already, as in profile.proto. */
    MAPPING_HAS_FUNCTIONS = 1 << 0,
    MAPPING_HAS_FILES = 1 << 1,
    MAPPING_HAS_LINES = 1 << 2,
    MAPPING_HAS_INLINES = 1 << 3,
    MAPPING_HAS_ALL = (1 << 4) - 1,
    /* It comes from a trace: its locations have link-time addresses, and it has no range. */
    MAPPING_IS_LINKED = 1 << 4,
    MAPPING_IS_GIVEN = 1 << 5, /* its path comes from the command line */
} MappingFlag;

typedef struct {
    TextId path;
    TextId build_id;
    uint64_t start;
    uint64_t limit;
    uint64_t file_offset;
    uint64_t flags; /* MappingFlag bits */
} Mapping;

typedef struct {
    TextId name;
    TextId system_name;
    TextId file;
    int32_t start_line;
    MappingId mapping; /* keeps namesakes apart in one trace; otherwise MAPPING_NONE */
} Function;

typedef struct {
    FunctionId function;
    int32_t number; /* 0 if unknown, as is the column */
    int32_t column;
} Line;

typedef struct {
    uint64_t address;
    MappingId mapping; /* may be MAPPING_NONE */
    Span lines;        /* innermost first; empty if the address has no name */
    bool is_folded;    /* the linker has merged several functions here */
} Location;

typedef struct {
    TextId key;
    TextId text; /* "" in a numeric label */
    int64_t number;
    TextId unit; /* of the number; may be "" */
} Label;

typedef struct {
    Span stack;  /* in `stacks`, innermost first; may be empty, and may be shared with others */
    Span labels; /* may be shared too */
} Sample;

/* The label that marks the negated samples of a --diff-base. */
#define PROFILE_BASE_LABEL "pprof::base"

/* What percentages are of: the sum of the chosen values without their signs or, if there are
 * samples of a --diff-base, of those alone. */
typedef struct {
    int64_t value;
    int64_t count; /* the sum of the same samples' divisors, for --mean */
} ProfileWhole;

typedef struct {
    VEC(ValueType) types;
    size_t chosen;       /* the type that reports show */
    TextId default_type; /* the name of the type to choose if the user does not; "" for the last */
    ValueType period_type;
    int64_t period;
    int64_t start_unix_ns;
    int64_t duration_ns;
    /* Sampling only shared out a total that is known, as with CPU time. */
    bool has_exact_total;
    bool is_recorded;   /* it was selected from a trace */
    bool is_difference; /* a base has been subtracted */
    bool has_whole;
    ProfileWhole whole;
    Notes notes;
    VEC(TextId) comments;
    TextId drop_frames;
    TextId keep_frames;
    TextId doc_url;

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
Profile *profile_copy(const Profile *profile); /* with the same ids */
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

/* MAPPING_NONE gives one that is all zeroes. */
const Mapping *profile_mapping(const Profile *profile, MappingId id);

/* The type that `default_type` names, or else the last. */
size_t profile_default_type(const Profile *profile);

/* A sample's value of the chosen type. */
static inline Estimate profile_value(const Profile *profile, const Sample *sample)
{
    size_t index = (size_t)(sample - profile->samples.items);
    return profile->values.items[index * profile->types.count + profile->chosen];
}

/* What --mean divides a sample's value by: its first value or, in a trace, its measure's count. */
static inline int64_t profile_divisor(const Profile *profile, const Sample *sample)
{
    size_t index = (size_t)(sample - profile->samples.items);
    size_t type = profile->is_recorded ? profile->chosen & ~(size_t)1 : 0;
    return profile->values.items[index * profile->types.count + type].value;
}

/* The whole as it was fixed, which later filters do not change; or else as it is now. */
ProfileWhole profile_whole(const Profile *profile);
void profile_fix_whole(Profile *profile);

/* The sum of the chosen values. */
Estimate profile_total(const Profile *profile);

/* Turns a sum of some samples' values into an estimate of their true part of `total`. */
Estimate profile_part(const Profile *profile, Estimate sum, Estimate total);

typedef VEC(FunctionId) FunctionPath;

/* Replaces `path` with a sample's functions, inlined ones included, innermost first. */
void profile_expand(const Profile *profile, const Sample *sample, FunctionPath *path);
