#include "../base/testing.h"

#include "formats/gzip.h"
#include "formats/import.h"
#include "formats/pprof.h"

/* Encoded by hand. Strings come first, ids are sparse, one list is unpacked, and field 99 is
 * unknown. */
// clang-format off
static const char FILE_BYTES[] =
    "\x32\x00" "\x32\x03" "cpu" "\x32\x02" "ms" "\x32\x04" "main" "\x32\x04" "l\0af"
    "\x32\x04" "size" "\x32\x05" "bytes" "\x32\x06" "unused" "\x32\x03" "app"
    "\x12\x10" "\x08\xe8\x07" "\x08\x05" "\x10\x07" "\x1a\x07\x08\x05\x18\x80\x01\x20\x06"
    "\x12\x0f" "\x0a\x01\x05" "\x12\x0a\xfd\xff\xff\xff\xff\xff\xff\xff\xff\x01"
    "\x0a\x04\x08\x01\x10\x02"
    "\x22\x0d" "\x08\x05\x10\x09\x18\x90\x20" "\x22\x04\x08\x00\x10\x0b"
    "\x22\x0d" "\x08\xe8\x07" "\x22\x06\x08\x4d\x10\x0c\x18\x03" "\x28\x01"
    "\x22\x06" "\x08\x06" "\x22\x02\x08\x4e"
    "\x2a\x04\x10\x03\x28\x0a"
    "\x2a\x04\x08\x4d\x10\x04"
    "\x2a\x04\x08\x4e\x10\x07"
    "\x1a\x0c\x08\x09\x10\x80\x20\x18\x80\x40\x28\x08\x40\x01"
    "\x38\x04" "\x48\x2a" "\x50\x2b" "\x60\x2c" "\x6a\x02\x03\x08" "\x70\x01" "\x78\x08"
    "\x98\x06\x01";
// clang-format on

#define FILE_SIZE (sizeof FILE_BYTES - 1)

/* From a copy of exactly this size, so that a sanitizer sees any read beyond it. */
static Profile *read_bytes(const void *bytes, size_t size, GError **error)
{
    g_autofree void *copy = g_memdup2(bytes, size);
    return pprof_read(cursor_over(size ? copy : "", size), SIZE_MAX, error);
}

static GBytes *write_bytes(const Profile *profile)
{
    char *bytes;
    size_t size;
    FILE *out = open_memstream(&bytes, &size);
    pprof_write(profile, out);
    fclose(out);
    return g_bytes_new_with_free_func(bytes, size, free, bytes);
}

static Profile *write_and_read(const Profile *profile)
{
    Import import = {0};
    assert_true(import_bytes(write_bytes(profile), (ImportTextOptions){0}, &import, NULL));
    return import.profile;
}

static const Location *frame(const Profile *profile, size_t sample, uint32_t depth)
{
    Span stack = profile->samples.items[sample].stack;
    assert_true(depth < stack.count);
    return &profile->locations.items[profile->stacks.items[stack.first + depth].index];
}

static void check_content(const Profile *profile)
{
    assert_int_equal(profile->samples.count, 2);
    assert_int_equal(profile->values.items[0].value, 7);
    assert_int_equal(profile->values.items[1].value, -3);
    assert_string_equal(profile_text(profile, profile->types.items[0].unit), "ms");

    const Location *leaf = frame(profile, 0, 0), *root = frame(profile, 0, 1);
    assert_ptr_equal(frame(profile, 1, 0), root);
    Line line = profile->lines.items[leaf->lines.first];
    assert_true(line.number == 12 && line.column == 3 && leaf->is_folded);
    assert_string_equal(profile_text(profile, profile->functions.items[line.function.index].name),
                        "l\\x00af");
    assert_int_equal(leaf->mapping.index, MAPPING_NONE.index);
    line = profile->lines.items[root->lines.first];
    assert_int_equal(profile->functions.items[line.function.index].start_line, 10);
    const Mapping *mapping = profile_mapping(profile, root->mapping);
    assert_true(root->address == 0x1010 && mapping->start == 0x1000 && mapping->limit == 0x2000);
    assert_int_equal(mapping->flags, MAPPING_HAS_FILES);

    assert_int_equal(profile->samples.items[0].labels.count, 1);
    Label label = profile->labels.items[profile->samples.items[0].labels.first];
    assert_int_equal(label.number, 128);
    assert_string_equal(profile_text(profile, label.unit), "bytes");

    assert_true(profile->start_unix_ns == 42 && profile->duration_ns == 43 &&
                profile->period == 44);
    assert_int_equal(profile->comments.count, 2);
    assert_string_equal(profile_text(profile, profile->comments.items[1]), "app");
    assert_string_equal(profile_text(profile, profile->doc_url), "app");
    assert_string_equal(profile_text(profile, profile->default_type), "cpu");
    assert_string_equal(profile_text(profile, profile->drop_frames), "l\\x00af");
}

TEST(all_that_a_file_says_is_read_copied_and_written)
{
    g_autoptr(Profile) profile = read_bytes(FILE_BYTES, FILE_SIZE, NULL);
    assert_non_null(profile);
    check_content(profile);
    g_autoptr(Profile) copy = profile_copy(profile);
    check_content(copy);
    g_autoptr(Profile) again = write_and_read(profile);
    check_content(again);

    uint32_t index;
    assert_true(interner_find(&profile->texts, "unused", 6, &index));
    assert_false(interner_find(&again->texts, "unused", 6, &index));
    assert_int_equal(again->locations.count, 2);
}

TEST(a_flaw_is_named_with_its_place)
{
    static const struct {
        const char *appended;
        const char *item;
        const char *cause;
    } FLAWS[] = {
        {"\x12\x04\x08\x07\x10\x01", "sample #3", "no location with the id 7"},
        {"\x12\x04\x10\x01\x10\x01", "sample #3", "2 values for 1 sample types"},
        {"\x12\x05\x10\x01\x0a\x01\x85", "sample #3", "cut short"},
        {"\x12\x04\x10\x01\x18\x01", "sample #3", "field 3 has the wrong type"},
        {"\x12\x06\x10\x01\x1a\x02\x08\x09", "sample #3", "string 9, but there are only 9"},
        {"\x12\x7f\x10", "sample #3", "truncated"},
        {"\x22\x03\x08\xe8\x07", "location #4", "id 1000 is a duplicate"},
        {"\x22\x06\x08\x01\x22\x02\x08\x01", "location #4", "no function with the id 1"},
        {"\x2a\x02\x08\x4d", "function #4", "id 77 is a duplicate"},
        {"\x1a\x02\x08\x09", "mapping #2", "id 9 is a duplicate"},
        {"\x48\x01", "time_nanos", "concatenated"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(FLAWS); i++) {
        g_autoptr(GString) file = g_string_new_len(FILE_BYTES, FILE_SIZE);
        g_string_append(file, FLAWS[i].appended);
        g_autoptr(GError) error = NULL;
        assert_null(read_bytes(file->str, file->len, &error));
        g_autofree char *place = g_strdup_printf("%s at byte %zu:", FLAWS[i].item, FILE_SIZE);
        assert_contains(error->message, place);
        assert_contains(error->message, FLAWS[i].cause);
    }
}

TEST(a_model_beyond_the_limit_is_refused)
{
    g_autoptr(GError) error = NULL;
    assert_null(pprof_read(cursor_over(FILE_BYTES, FILE_SIZE), 100, &error));
    assert_contains(error->message, "limit");
}

TEST(batches_read_by_threads_join_up)
{
    enum {
        COUNT = 40000
    };
    g_autoptr(Profile) profile = read_bytes(FILE_BYTES, FILE_SIZE, NULL);
    profile->samples.count = profile->values.count = profile->stacks.count = 0;
    for (uint32_t i = 0; i < COUNT; i++) {
        vec_push(&profile->locations, (Location){.address = i, .mapping = MAPPING_NONE});
        vec_push(&profile->stacks, (LocationId){(uint32_t)profile->locations.count - 1});
        uint32_t depth = i % 100 ? i % 5 : i / 100;
        vec_push(&profile->samples, (Sample){{i - depth, depth}, {0, i % 2}});
        vec_push(&profile->values, (Estimate){.value = i});
    }
    g_autoptr(Profile) again = write_and_read(profile);
    assert_int_equal(again->samples.count, COUNT);
    for (uint32_t i = 0; i < COUNT; i++) {
        const Sample *sample = &again->samples.items[i];
        assert_int_equal(profile_value(again, sample).value, i);
        assert_int_equal(sample->stack.count, profile->samples.items[i].stack.count);
        for (uint32_t depth = 0; depth < sample->stack.count; depth++)
            assert_int_equal(frame(again, i, depth)->address, i - sample->stack.count + depth);
        assert_int_equal(sample->labels.count, i % 2);
        if (i % 2)
            assert_int_equal(again->labels.items[sample->labels.first].number, 128);
    }
}

static void mutate(GRand *dice, GString *file)
{
    static const uint8_t EDGES[] = {0, 1, 2, 8, 0x0a, 0x10, 0x12, 0x1a, 0x22, 0x7f, 0x80, 0xff};
    int size = (int)file->len, at = g_rand_int_range(dice, 0, size);
    int length = g_rand_int_range(dice, 0, MIN(size - at, 24));
    switch (g_rand_int_range(dice, 0, 5)) {
    case 0:
        file->str[at] = (char)(file->str[at] ^ 1 << g_rand_int_range(dice, 0, 8));
        break;
    case 1:
        file->str[at] = (char)EDGES[g_rand_int_range(dice, 0, sizeof EDGES)];
        break;
    case 2:
        g_string_erase(file, at, length);
        break;
    case 3:
        g_string_insert_len(file, g_rand_int_range(dice, 0, size), file->str + at, length);
        break;
    default:
        g_string_truncate(file, (size_t)at + 1);
    }
}

/* Writing follows every id of a profile, so a sanitizer sees any that is out of range. */
TEST(a_mutated_file_is_refused_or_gives_a_sound_profile)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);
    int accepted = 0, refused = 0;
    for (int round = 0; round < 10000; round++) {
        g_autoptr(GString) file = g_string_new_len(FILE_BYTES, FILE_SIZE);
        for (int i = 0; i <= round % 3; i++)
            mutate(dice, file);
        g_autoptr(GError) error = NULL;
        g_autoptr(Profile) profile = read_bytes(file->str, file->len, &error);
        assert_true(!profile != !error);
        if (!profile) {
            assert_true(error && strstr(error->message, "at byte"));
            refused++;
            continue;
        }
        g_autoptr(Profile) again = write_and_read(profile);
        assert_int_equal(again->samples.count, profile->samples.count);
        assert_int_equal(profile_total(again).value, profile_total(profile).value);
        accepted++;
    }
    assert_true(accepted > 200 && refused > 200);
}

TEST(damaged_gzip_never_gives_other_content)
{
    g_autoptr(Profile) profile = read_bytes(FILE_BYTES, FILE_SIZE, NULL);
    g_autoptr(GBytes) whole = write_bytes(profile);
    size_t size;
    const char *bytes = g_bytes_get_data(whole, &size);
    g_autoptr(GBytes) truth = gzip_expand(cursor_over(bytes, size), 1 << 20, NULL);
    for (size_t at = 2; at < size; at++) {
        g_autoptr(GError) error = NULL;
        assert_null(gzip_expand(cursor_over(bytes, at), 1 << 20, &error));
        assert_contains(error->message, "truncated");

        g_autofree char *flipped = g_memdup2(bytes, size);
        flipped[at] ^= 0x10;
        g_autoptr(GBytes) content = gzip_expand(cursor_over(flipped, size), 1 << 20, NULL);
        assert_true(!content || g_bytes_equal(content, truth));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(all_that_a_file_says_is_read_copied_and_written),
        cmocka_unit_test(a_flaw_is_named_with_its_place),
        cmocka_unit_test(a_model_beyond_the_limit_is_refused),
        cmocka_unit_test(batches_read_by_threads_join_up),
        cmocka_unit_test(a_mutated_file_is_refused_or_gives_a_sound_profile),
        cmocka_unit_test(damaged_gzip_never_gives_other_content),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
