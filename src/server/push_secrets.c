#include "server/push_secrets.h"

#include "base/error.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
    SECRET_LIMIT_BYTES = 16 << 10,
    TENANT_LIMIT_BYTES = 150,
};

typedef enum {
    TOKEN,
    USER,
    PASSWORD,
    TENANT,
    SECRET_COUNT
} Secret;

static const char *const VARIABLES[SECRET_COUNT] = {"SONDE_PUSH_TOKEN", "SONDE_PUSH_USER",
                                                    "SONDE_PUSH_PASSWORD", "SONDE_PUSH_TENANT"};

struct PushSecrets {
    char *values[SECRET_COUNT];
    char *paths[SECRET_COUNT];
};

/* An empty one counts as not set. */
static char *take_variable(const char *name)
{
    char *value = getenv(name);
    char *copy = value && *value ? g_strdup(value) : NULL;
    if (value)
        explicit_bzero(value, strlen(value));
    unsetenv(name);
    return copy;
}

static bool is_tenant(const char *text)
{
    return strlen(text) <= TENANT_LIMIT_BYTES && !g_str_equal(text, ".") &&
           !g_str_equal(text, "..") &&
           !text[strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "!-_.*'()")];
}

/* A password may begin or end with a space. No message may quote the text. */
static char *parse(Secret secret, const char *text, size_t size, GError **error)
{
    const char *padding = secret == PASSWORD ? "\r\n" : "\r\n\t ", *end = text + size;
    if (g_str_has_prefix(text, BYTE_ORDER_MARK))
        text += strlen(BYTE_ORDER_MARK);
    text += strspn(text, padding);
    while (end > text && end[-1] && strchr(padding, end[-1]))
        end--;
    bool has_control = false;
    for (const char *at = text; at < end; at++)
        has_control |= g_ascii_iscntrl(*at);

    g_autofree char *value = g_strndup(text, (size_t)(end - text));
    if (size > SECRET_LIMIT_BYTES)
        error_set(error, "it is longer than %d bytes", SECRET_LIMIT_BYTES);
    else if (has_control)
        error_set(error, "it must be one line of UTF-8 text");
    else if (!*value)
        error_set(error, "it is empty");
    else if (secret == USER && strchr(value, ':'))
        error_set(error, "a user's name cannot have a colon");
    else if (secret == TENANT && !is_tenant(value))
        error_set(error, "a tenant is up to %d letters, digits and characters of !-_.*'()",
                  TENANT_LIMIT_BYTES);
    else
        return g_steal_pointer(&value);
    return NULL;
}

static char *parse_file(Secret secret, const char *path, GError **error)
{
    char text[SECRET_LIMIT_BYTES + 2] = "";
    FILE *file = fopen(path, "re");
    size_t size = file ? fread(text, 1, SECRET_LIMIT_BYTES + 1, file) : 0;
    bool is_read = (file && !ferror(file)) || error_set_errno(error, "cannot read the file");
    if (file)
        fclose(file);
    return is_read ? parse(secret, text, size, error) : NULL;
}

static bool take(PushSecrets *secrets, Secret secret, GError **error)
{
    const char *name = VARIABLES[secret];
    g_autofree char *file_name = g_strconcat(name, "_FILE", NULL);
    g_autofree char *text = take_variable(name);
    const char *path = secrets->paths[secret] = take_variable(file_name);
    if (text && path)
        return error_set_usage(error, "set $%s or $%s, not both", name, file_name);
    if (!text && !path)
        return true;
    secrets->values[secret] =
        path ? parse_file(secret, path, error) : parse(secret, text, strlen(text), error);
    if (!secrets->values[secret])
        g_prefix_error(error, "$%s: ", path ? file_name : name);
    return secrets->values[secret];
}

static bool take_all(PushSecrets *secrets, GError **error)
{
    for (Secret secret = 0; secret < SECRET_COUNT; secret++) {
        if (!take(secrets, secret, error))
            return false;
    }
    char *const *values = secrets->values;
    if (values[TOKEN] && (values[USER] || values[PASSWORD]))
        return error_set_usage(error, "set $%s, or $%s and $%s, but not both kinds",
                               VARIABLES[TOKEN], VARIABLES[USER], VARIABLES[PASSWORD]);
    return !values[USER] == !values[PASSWORD] ||
           error_set_usage(error, "$%s and $%s need each other", VARIABLES[USER],
                           VARIABLES[PASSWORD]);
}

PushSecrets *push_secrets_take(GError **error)
{
    PushSecrets *secrets = g_new0(PushSecrets, 1);
    if (!take_all(secrets, error))
        g_clear_pointer(&secrets, push_secrets_free);
    return secrets;
}

void push_secrets_free(PushSecrets *secrets)
{
    for (Secret secret = 0; secret < SECRET_COUNT; secret++) {
        g_free(secrets->values[secret]);
        g_free(secrets->paths[secret]);
    }
    g_free(secrets);
}

static void renew(PushSecrets *secrets, Secret secret)
{
    const char *path = secrets->paths[secret];
    bool is_regular = path && g_file_test(path, G_FILE_TEST_IS_REGULAR);
    char *value = is_regular ? parse_file(secret, path, NULL) : NULL;
    if (value) {
        g_free(secrets->values[secret]);
        secrets->values[secret] = value;
    }
}

static char *encode_basic(const PushSecrets *secrets)
{
    if (!secrets->values[USER])
        return NULL;
    g_autofree char *pair =
        g_strconcat(secrets->values[USER], ":", secrets->values[PASSWORD], NULL);
    return g_base64_encode((const guchar *)pair, strlen(pair));
}

char **push_secrets_headers(PushSecrets *secrets)
{
    for (Secret secret = 0; secret < SECRET_COUNT; secret++)
        renew(secrets, secret);
    g_autofree char *basic = encode_basic(secrets);
    const char *const parts[][2] = {{"Authorization: Bearer ", secrets->values[TOKEN]},
                                    {"Authorization: Basic ", basic},
                                    {"X-Scope-OrgID: ", secrets->values[TENANT]}};
    char **lines = g_new0(char *, G_N_ELEMENTS(parts) + 1);
    for (size_t i = 0, count = 0; i < G_N_ELEMENTS(parts); i++) {
        if (parts[i][1])
            lines[count++] = g_strconcat(parts[i][0], parts[i][1], NULL);
    }
    return lines;
}

void push_secrets_hide(const PushSecrets *secrets, GString *text)
{
    g_autofree char *basic = encode_basic(secrets);
    char *const *values = secrets->values;
    const char *const hidden[] = {basic, values[TOKEN], values[PASSWORD], values[USER],
                                  values[TENANT]};
    for (size_t i = 0; i < G_N_ELEMENTS(hidden); i++) {
        if (hidden[i])
            g_string_replace(text, hidden[i], "***", 0);
    }
}
