#include "live/window.h"

#include "base/units.h"
#include "live/roster.h"
#include "model/main_program.h"
#include "model/profile_stacks.h"
#include "model/wait_sums.h"

static ValueType value_type(Profile *profile, const char *name, const char *unit)
{
    ValueType type = {.name = profile_add_text(profile, name)};
    type.unit = profile_add_text(profile, unit);
    return type;
}

static void set_types(Profile *profile, Measure measure, const TraceSettings *settings)
{
    const MeasureInfo *info = measure_info(measure);
    for (Measure m = info->family; measure_info(m)->family == info->family; m++)
        vec_push(&profile->types,
                 value_type(profile, measure_info(m)->name, measure_info(m)->unit));
    profile->chosen = measure - info->family;

    if (info->subject == SUBJECT_CPU) {
        profile->period_type = profile->types.items[COLUMN_VALUE];
        profile->period = settings->frequency_hz ? NS_PER_SECOND / settings->frequency_hz : 0;
    } else if (info->subject == SUBJECT_HEAP) {
        bool is_sampled = settings->heap_mode == HEAP_MODE_SAMPLED;
        profile->period_type = value_type(profile, "space", "bytes");
        profile->period = is_sampled ? (int64_t)settings->heap_interval_bytes : 1;
    } else {
        profile->period_type = profile->types.items[COLUMN_COUNT];
        profile->period = 1;
    }
}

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
    Subject subject = measure_info(window->measure)->subject;
    Profile *profile = profile_new();
    set_types(profile, window->measure, &recording->settings);
    profile->is_recorded = true;
    profile->start_unix_ns =
        (int64_t)(recording->settings.start_unix_ns + (uint64_t)selection_start_ns(selection));
    profile->duration_ns = selection_duration_ns(selection);
    notes_add_recording(&profile->notes, selection, subject);
    const Module *program = main_program_find(selection);
    if (program)
        profile_stacks_add_mapping(profile, program);

    const Sheet *sheet = &window->sheet;
    g_auto(Sheet) trimmed = {0};
    if (subject == SUBJECT_WAIT) {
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
