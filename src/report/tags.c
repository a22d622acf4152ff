/* How the samples' values are shared among the values of each label. */
#include "report/samples.h"

#include "report/labels.h"
#include "report/print.h"
#include "report/scale.h"

/* The samples that have a key, or one of its values. */
typedef struct {
    const Label *label; /* the first that was seen */
    const char *key;
    const char *value; /* NULL for the whole key */
    Estimate sum;
    Estimate count;
    const Sample *counted_in;
} Share;

typedef struct {
    const Profile *profile;
    const ReportOptions *options;
    Scale scale;
    Interner spellings;
    Interner keys;
    VEC(Share) shares;
} Tags;

static void count_once(Tags *tags, const Sample *sample, const Label *label, const char *value)
{
    /* Text has a row for each rounded number, and JSON for each exact one. */
    bool is_exact = value && tags->options->json;
    uint64_t key[] = {label->key.index, (uintptr_t)value, is_exact ? (uint64_t)label->number : 0,
                      is_exact ? label->text.index : 0};
    uint32_t index = interner_add(&tags->keys, key, sizeof key, NULL);
    if (index >= tags->shares.count)
        vec_push(&tags->shares,
                 (Share){label, profile_text(tags->profile, label->key), .value = value});
    Share *share = &tags->shares.items[index];
    if (share->counted_in == sample)
        return;
    share->counted_in = sample;
    estimate_add(&share->sum, profile_value(tags->profile, sample));
    estimate_add(&share->count, (Estimate){.value = profile_divisor(tags->profile, sample)});
}

static void add_sample(Tags *tags, const Sample *sample)
{
    for (uint32_t i = 0; i < sample->labels.count; i++) {
        const Label *label = &tags->profile->labels.items[sample->labels.first + i];
        g_autofree char *text = labels_spell(tags->profile, label, tags->options->unit);
        uint32_t spelling = interner_add_string(&tags->spellings, text, NULL);
        count_once(tags, sample, label, NULL);
        count_once(tags, sample, label, interner_get(&tags->spellings, spelling));
    }
}

/* Each key comes before its values, and those go from the largest. */
static int compare_shares(const void *left, const void *right)
{
    const Share *a = left, *b = right;
    if (a->key != b->key)
        return strcmp(a->key, b->key);
    if (!a->value || !b->value)
        return COMPARE(!b->value, !a->value);
    return COMPARE(ABS(b->sum.value), ABS(a->sum.value))
               ?: strcmp(a->value, b->value) ?: COMPARE(a->label->number, b->label->number);
}

static char *figure(const Tags *tags, const Share *share)
{
    ScaleText value = scale_text(&tags->scale, share->sum.value);
    if (!tags->scale.whole)
        return g_strdup(value.text);
    return g_strdup_printf("%s (%s)", value.text,
                           scale_percent(share->sum.value, tags->scale.whole).text);
}

static bool has_new_sum(const Share *share)
{
    return !share[-1].value || share[-1].sum.value != share->sum.value;
}

static void write_key(const Tags *tags, const Share *key, const Share *end, FILE *out)
{
    g_autofree char *percent =
        g_strdup_printf(" (%s)", scale_percent(key->sum.value, tags->scale.whole).text);
    print_line(out, " %s: Total %s of %s%s", key->key,
               scale_text(&tags->scale, key->sum.value).text,
               scale_text(&tags->scale, tags->scale.whole).text, tags->scale.whole ? percent : "");

    /* Many values mean many equal sums, which are neighbours and are spelled once. */
    size_t width = 0;
    g_autoptr(GPtrArray) figures = g_ptr_array_new_with_free_func(g_free);
    for (const Share *share = key + 1; share < end; share++) {
        if (!has_new_sum(share))
            continue;
        char *text = figure(tags, share);
        width = MAX(width, strlen(text));
        g_ptr_array_add(figures, text);
    }
    g_autofree char *name = print_shorten(key->key, 100);
    width += (size_t)g_utf8_strlen(name, -1) + strlen(" : ");
    size_t count = 0;
    for (const Share *share = key + 1; share < end; share++) {
        count += has_new_sum(share);
        print_line(out, "%*s: %s", (int)width, (char *)figures->pdata[count - 1], share->value);
    }
    fputc('\n', out);
}

static void write_text(const Tags *tags, FILE *out)
{
    const Share *shares = tags->shares.items;
    for (size_t first = 0, end = 0; first < tags->shares.count; first = end) {
        while (end < tags->shares.count && shares[end].key == shares[first].key)
            end++;
        write_key(tags, shares + first, shares + end, out);
    }
    vec_each (note, &tags->profile->notes)
        print_line(out, "warning: %s", *note);
}

static void write_json(const Tags *tags, FILE *out)
{
    const Profile *profile = tags->profile;
    ValueType type = profile->types.items[profile->chosen];
    json_t *root = json_object();
    json_put_text(root, "measure", profile_text(profile, type.name));
    json_put_text(root, "unit", profile_text(profile, type.unit));
    json_put_integer(root, "total", scale_divide(&tags->scale, tags->scale.whole));
    json_t *keys = json_put_array(root, "labels"), *values = NULL;
    vec_each (share, &tags->shares) {
        int64_t sum = scale_divide(&tags->scale, share->sum.value);
        json_t *row = json_push_object(share->value ? values : keys);
        if (share->value) {
            labels_put_value(row, profile, share->label);
            json_put_integer(row, "value", sum);
        } else {
            json_put_text(row, "key", share->key);
            json_put_integer(row, "total", sum);
            values = json_put_array(row, "values");
        }
    }
    json_put(root, "warnings", json_notes(&profile->notes));
    json_write(root, out);
}

void report_tags(const Profile *profile, const ReportOptions *options, FILE *out)
{
    Tags tags = {profile, options, .scale = scale_new(profile, options)};
    vec_each (sample, &profile->samples)
        add_sample(&tags, sample);
    vec_each (share, &tags.shares) {
        share->sum.value = MAX(share->sum.value, -INT64_MAX);
        if (options->mean && share->count.value)
            share->sum.value /= share->count.value;
    }
    vec_sort(&tags.shares, compare_shares);

    (options->json ? write_json : write_text)(&tags, out);
    interner_clear(&tags.spellings);
    interner_clear(&tags.keys);
    vec_clear(&tags.shares);
}
