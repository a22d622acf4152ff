#include "model/label_frames.h"

#include "model/label_filter.h"
#include "model/profile_rewrite.h"

typedef struct {
    const char *origin;
    TextId name;
    bool is_found;
} Key;

typedef VEC(Key) Keys;

typedef struct {
    Profile *profile;
    LabelSpeller spell;
    const char *unit;
    GString *text;
    Interner known;            /* pairs of a key and a value */
    VEC(LocationId) locations; /* by pair */
} Framer;

static Keys parse_keys(Profile *profile, const char *origin, const char *list)
{
    Keys keys = {0};
    g_auto(GStrv) names = g_strsplit(list ?: "", ",", -1);
    for (guint i = g_strv_length(names); i-- > 0;) { /* stacks begin with the innermost */
        if (*names[i])
            vec_push(&keys, (Key){origin, .name = profile_add_text(profile, names[i])});
    }
    return keys;
}

/* Texts before numbers, parted by commas. */
static TextId spell_values(Framer *framer, Span labels, Key *key)
{
    Profile *profile = framer->profile;
    g_string_truncate(framer->text, 0);
    for (int numeric = 0; numeric < 2; numeric++) {
        for (uint32_t i = 0; i < labels.count; i++) {
            const Label *label = &profile->labels.items[labels.first + i];
            if (label->key.index != key->name.index || label_is_numeric(label) != numeric)
                continue;
            g_autofree char *value = framer->spell(profile, label, framer->unit);
            if (framer->text->len)
                g_string_append_c(framer->text, ',');
            g_string_append(framer->text, value);
            key->is_found = true;
        }
    }
    return profile_add_text(profile, framer->text->str);
}

static void push_frames(Framer *framer, Span labels, const Keys *keys)
{
    vec_each (key, keys) {
        TextId pair[] = {key->name, spell_values(framer, labels, key)};
        uint32_t index = interner_add(&framer->known, pair, sizeof pair, NULL);
        if (index >= framer->locations.count)
            vec_push(&framer->locations,
                     profile_add_named_frame(framer->profile, pair[1], pair[0]));
        vec_push(&framer->profile->stacks, framer->locations.items[index]);
    }
}

static void note_missing(Profile *profile, const Keys *keys)
{
    vec_each (key, keys) {
        if (!key->is_found)
            notes_add(&profile->notes, "%s: no sample has the label '%s'", key->origin,
                      profile_text(profile, key->name));
    }
}

static void extend_stacks(Framer *framer, const Keys *roots, const Keys *leaves)
{
    Profile *profile = framer->profile;
    g_autofree LocationId *old = g_steal_pointer(&profile->stacks.items);
    vec_clear(&profile->stacks);
    vec_each (sample, &profile->samples) {
        uint32_t first = (uint32_t)profile->stacks.count;
        push_frames(framer, sample->labels, leaves);
        vec_append(&profile->stacks, old + sample->stack.first, sample->stack.count);
        push_frames(framer, sample->labels, roots);
        sample->stack = (Span){first, (uint32_t)profile->stacks.count - first};
    }
}

void label_frames_add(const StackFilter *filter, LabelSpeller spell, const char *unit,
                      Profile *profile)
{
    Keys roots = parse_keys(profile, "--tagroot", filter->tag_root);
    Keys leaves = parse_keys(profile, "--tagleaf", filter->tag_leaf);
    g_autoptr(GString) text = g_string_new(NULL);
    Framer framer = {profile, spell, unit, .text = text};
    if (roots.count || leaves.count)
        extend_stacks(&framer, &roots, &leaves);
    note_missing(profile, &roots);
    note_missing(profile, &leaves);

    interner_clear(&framer.known);
    vec_clear(&framer.locations);
    vec_clear(&roots);
    vec_clear(&leaves);
}
