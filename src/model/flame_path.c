#include "model/flame_path.h"

/* Returns what follows it. */
static const char *parse_digest(const char *text, FlamePath *path)
{
    if (text[0] != '\\' || !g_ascii_isdigit(text[1]))
        return text;
    char *end;
    uint64_t count = g_ascii_strtoull(text + 1, &end, 10);
    if (*end != ':' || count > UINT32_MAX)
        return text;
    path->digested_count = (uint32_t)count;
    path->digest = (uint32_t)g_ascii_strtoull(end + 1, &end, 16);
    return end + (*end == ';');
}

FlamePath flame_path_parse(const char *text, const FlameNames *names)
{
    FlamePath path = {0};
    g_autoptr(GString) name = g_string_new(NULL);
    for (const char *at = parse_digest(text, &path); *at; at += *at == ';') {
        g_string_truncate(name, 0);
        for (; *at && *at != ';'; at++) {
            at += at[0] == '\\' && (at[1] == ';' || at[1] == '\\');
            g_string_append_c(name, *at);
        }
        uint32_t key;
        vec_push(&path.keys, flame_names_find(names, name->str, &key) ? key : UINT32_MAX);
    }
    return path;
}

void flame_path_clear(FlamePath *path)
{
    vec_clear(&path->keys);
}

size_t flame_path_follow(const FlamePath *path, const FlameNames *names, const CallTreeWalk *walk,
                         CallTreeSample sample)
{
    uint32_t key, digest = 0;
    size_t count = 0;
    for (; count < path->digested_count; count++) {
        if (!call_tree_walk_read(walk, &sample, &key))
            return 0;
        digest = digest * 16777619U + names->list.items[key].digest;
    }
    if (digest != path->digest)
        return 0;
    vec_each (wanted, &path->keys) {
        if (!call_tree_walk_read(walk, &sample, &key) || key != *wanted)
            break;
        count++;
    }
    return count;
}
