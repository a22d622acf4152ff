#include "testing.h"

#include "base/build_id.h"
#include "base/error.h"
#include "base/text.h"
#include "base/units.h"

#include <errno.h>

typedef bool (*Parse)(const char *text, int64_t *value, GError **error);

static int64_t parsed(Parse parse, const char *text)
{
    int64_t value = -1;
    g_autoptr(GError) error = NULL;
    if (!parse(text, &value, &error))
        assert_true(g_error_matches(error, SONDE_ERROR, SONDE_ERROR_USAGE));
    return value;
}

TEST(sizes_are_parsed)
{
    assert_int_equal(parsed(units_parse_size, "4096"), 4096);
    assert_int_equal(parsed(units_parse_size, "512KiB"), 512 * KIB);
    assert_int_equal(parsed(units_parse_size, "64k"), 64 * KIB);
    assert_int_equal(parsed(units_parse_size, "1.5MB"), 1500000);
}

TEST(times_are_parsed_to_the_nanosecond)
{
    assert_int_equal(parsed(units_parse_time, "1.5"), 1500 * NS_PER_MS);
    assert_int_equal(parsed(units_parse_time, "2m"), 120 * NS_PER_SECOND);
    assert_int_equal(parsed(units_parse_time, "86400.000000001s"), 86400 * NS_PER_SECOND + 1);
}

TEST(other_text_is_a_usage_error)
{
    static const char *const BAD[] = {"", "-1", "s", "1.2.3", "1 parsec", "99999999999999999999"};
    for (size_t i = 0; i < G_N_ELEMENTS(BAD); i++) {
        assert_int_equal(parsed(units_parse_size, BAD[i]), -1);
        assert_int_equal(parsed(units_parse_time, BAD[i]), -1);
    }
}

static void assert_units(UnitsText actual, const char *expected)
{
    assert_string_equal(actual.text, expected);
}

TEST(units_are_printed)
{
    assert_units(units_size(0), "0");
    assert_units(units_size(1023), "1023B");
    assert_units(units_size(-3 * MIB / 2), "-1.50MiB");
    assert_units(units_time(250 * NS_PER_MS), "250.00ms");
    assert_units(units_count(-123456), "-123,456");
    assert_units(units_count(INT64_MIN), "-9,223,372,036,854,775,808");
}

TEST(names_cannot_steer_a_terminal)
{
    g_autofree char *text = text_printable("a\n\x1b[2J\xff é\xe2\x80\xa8");
    assert_string_equal(text, "a\\x0a\\x1b[2J\uFFFD é\\u2028");
}

TEST(commands_are_quoted_for_a_shell)
{
    g_autofree char *joined = text_join_command((char *const[]){"sh", "-c", "a b", "", NULL});
    assert_string_equal(joined, "sh -c 'a b' ''");
    g_autofree char *packed = text_join_packed_command("ls\0$x\0cut", 9);
    assert_string_equal(packed, "ls '$x' cut");
    assert_string_equal(text_basename("/usr/bin/ls"), "ls");
}

TEST(build_ids_are_compared_and_printed)
{
    BuildId id = build_id_from_bytes("\x01\xab", 2);
    BuildId longer = build_id_from_bytes("\x01\xab", 3);
    char text[BUILD_ID_TEXT_BYTES];
    assert_string_equal(build_id_format(&id, text), "01ab");
    assert_true(build_id_equal(&id, &id));
    assert_false(build_id_equal(&id, &longer));
}

TEST(errors_name_their_cause)
{
    g_autoptr(GError) error = NULL;
    errno = ENOENT;
    assert_false(error_set_errno(&error, "cannot open %s", "x"));
    assert_int_equal(errno, ENOENT);
    assert_string_equal(error->message, "cannot open x: No such file or directory");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_are_parsed),
        cmocka_unit_test(times_are_parsed_to_the_nanosecond),
        cmocka_unit_test(other_text_is_a_usage_error),
        cmocka_unit_test(units_are_printed),
        cmocka_unit_test(names_cannot_steer_a_terminal),
        cmocka_unit_test(commands_are_quoted_for_a_shell),
        cmocka_unit_test(build_ids_are_compared_and_printed),
        cmocka_unit_test(errors_name_their_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
