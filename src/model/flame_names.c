#include "model/flame_names.h"

#include "base/text.h"
#include "model/pattern.h"

static uint32_t digest_of(const char *text)
{
    uint32_t digest = 2166136261U;
    for (; *text; text++)
        digest = (digest ^ (uint8_t)*text) * 16777619U;
    return digest;
}

static uint32_t add_node(FlameNames *names, NodeId id)
{
    g_autofree char *text = text_printable(node_name(names->table, id));
    const char *module = node_module(names->table, node_get(names->table, id));
    bool added;
    uint32_t key = interner_add_string(&names->texts, text, &added);
    if (added)
        vec_push(&names->list,
                 (FlameName){interner_get(&names->texts, key), module, digest_of(text), false});
    else if (!g_str_equal(names->list.items[key].module, module))
        names->list.items[key].module = "";
    return key;
}

FlameNames *flame_names_new(const Profile *profile, const NodeRules *rules)
{
    FlameNames *names = g_new0(FlameNames, 1);
    names->table = node_table_new(profile, rules);
    names->keys = g_new(uint32_t, names->table->nodes.count + 1);
    for (uint32_t i = 0; i < names->table->nodes.count; i++)
        names->keys[i] = add_node(names, (NodeId){i});
    return names;
}

void flame_names_free(FlameNames *names)
{
    node_table_free(names->table);
    vec_clear(&names->list);
    g_free(names->keys);
    interner_clear(&names->texts);
    g_free(names);
}

bool flame_names_find(const FlameNames *names, const char *text, uint32_t *key)
{
    g_autofree char *printable = text_printable(text);
    return interner_find(&names->texts, printable, strlen(printable), key);
}

bool flame_names_search(FlameNames *names, const char *search, GError **error)
{
    g_autoptr(Pattern) pattern = pattern_new("--search", search, NULL);
    vec_each (name, &names->list)
        name->matches =
            strstr(name->text, search) || (pattern && pattern_matches(pattern, name->text));
    return pattern_check(pattern, error);
}

int flame_names_hue(const FlameNames *names, uint32_t key)
{
    /* Purple is left for what a search finds. */
    enum {
        WARM_FIRST = 12,
        WARM_COUNT = 38,
        COOL_FIRST = 75,
        COOL_COUNT = 105,
        KERNEL_FIRST = 204,
        SPREAD = 16
    };
    const FlameName *name = &names->list.items[key];
    const char *file = text_basename(name->module);
    if (g_str_has_prefix(file, "[kernel"))
        return KERNEL_FIRST + (int)(name->digest % SPREAD);
    if (!strstr(file, ".so") && *file != '[')
        return WARM_FIRST + (int)(name->digest % WARM_COUNT);
    return COOL_FIRST + (int)(digest_of(file) % COOL_COUNT + name->digest % SPREAD);
}
