#include "live/window.h"

#include "live/roster.h"
#include "model/profile_select.h"
#include "model/profile_stacks.h"
#include "model/wait_sums.h"

/* The scheduler's frames are known by name, so they can be cut off only now. */
static void trim_waits(const Sheet *sheet, const StackTable *table, Sheet *trimmed)
{
    for (size_t row = 0; row < sheet->rows.count; row++) {
        SheetKey key = {.stack = wait_sums_trim_stack(table, sheet_key(sheet, row).stack)};
        sheet_add(trimmed, &key, &sheet->rows.items[row]);
    }
}

static void add_sample(ProfileStacks *stacks, SheetKey key, Sums sums, bool is_over)
{
    if (is_over) {
        sums.values[COLUMN_LIVE_OBJECTS] += sums.values[COLUMN_LEFT_OBJECTS];
        sums.values[COLUMN_LIVE_BYTES] += sums.values[COLUMN_LEFT_BYTES];
    }
    Profile *profile = stacks->profile;
    if (!memcmp(&sums, &(Sums){0}, profile->types.count * sizeof *sums.values))
        return;

    Sample sample = {.stack = profile_stacks_add(stacks, key.stack)};
    sample.labels = roster_add_labels(profile, key.tag, key.tag_size);
    vec_push(&profile->samples, sample);
    for (size_t i = 0; i < profile->types.count; i++)
        vec_push(&profile->values, (Estimate){.value = sums.values[i]});
}

Profile *window_profile(const Window *window, const Selection *selection, bool is_over)
{
    const Recording *recording = selection->recording;
    Profile *profile = profile_new_for(selection, window->measure);
    const Sheet *sheet = &window->sheet;
    g_auto(Sheet) trimmed = {0};
    if (measure_info(window->measure)->subject == SUBJECT_WAIT) {
        trim_waits(sheet, &recording->stacks, &trimmed);
        sheet = &trimmed;
    }
    g_auto(Arena) scratch = {0};
    ProfileStacks stacks = profile_stacks_new(profile, &recording->stacks, &scratch);
    for (size_t row = 0; row < sheet->rows.count; row++)
        add_sample(&stacks, sheet_key(sheet, row), sheet->rows.items[row], is_over);
    return profile;
}

void window_name_as_block(Profile *profile)
{
    profile->types.items[COLUMN_COUNT].name = profile_add_text(profile, "contentions");
    profile->types.items[COLUMN_VALUE].name = profile_add_text(profile, "delay");
    profile->period_type = profile->types.items[COLUMN_COUNT];
}
