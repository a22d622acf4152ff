#include "model/node.h"

#include <inttypes.h>

#define UNKNOWN UINT32_MAX

/* What a function contributes to a node's identity. */
typedef struct {
    TextId name;
    uint32_t file; /* in the table's texts */
    TextId module;
    int32_t start_line;
    MappingId owner; /* of a function in a trace */
} FunctionKey;

typedef struct {
    uint64_t address;
    int32_t line;
    int32_t column;
    FunctionKey function;
    uint32_t padding;
} NodeKey;

/* A function's file once it has been tidied, and the node that its last line came to. */
typedef struct {
    uint32_t file;
    uint32_t node;
    MappingId mapping;
} FunctionMemo;

typedef struct {
    NodeTable *table;
    Interner keys;
    FunctionMemo *functions;
    GStrv prefixes; /* to take off file names */
    GStrv folders;  /* "/NAME/", to take off along with all before it */
} Builder;

static void prepare_trimming(Builder *builder, const NodeRules *rules)
{
    bool has_trim_path = rules->trim_path && *rules->trim_path;
    g_autoptr(GStrvBuilder) prefixes = g_strv_builder_new();
    g_auto(GStrv) given = g_strsplit(has_trim_path ? rules->trim_path : "", ":", -1);
    for (char **prefix = given; *prefix; prefix++) {
        g_autofree char *whole =
            g_strconcat(*prefix, g_str_has_suffix(*prefix, "/") ? "" : "/", NULL);
        g_strv_builder_add(prefixes, whole);
    }
    /* Bazel compiles there. */
    g_strv_builder_add_many(prefixes, "/proc/self/cwd/./", "/proc/self/cwd/", NULL);
    builder->prefixes = g_strv_builder_end(prefixes);

    /* With no prefix given, a local tree's name is taken to be that of the tree that was built. */
    bool guesses = !has_trim_path && rules->source_path;
    builder->folders = g_strsplit(guesses ? rules->source_path : "", ":", -1);
    for (char **folder = builder->folders; *folder; folder++) {
        g_autofree char *name = g_path_get_basename(*folder);
        g_free(*folder);
        *folder = g_strconcat("/", name, "/", NULL);
    }
}

static const char *trim_file(const Builder *builder, const char *path)
{
    for (char **folder = builder->folders; *folder; folder++) {
        const char *found = strstr(path, *folder);
        if (found)
            return found + strlen(*folder);
    }
    for (char **prefix = builder->prefixes; *prefix; prefix++) {
        if (g_str_has_prefix(path, *prefix))
            return path + strlen(*prefix);
    }
    return path;
}

/* Resolves "." and ".." by the text alone. A relative path stays relative. */
static char *tidy_file(const char *path)
{
    bool is_absolute = *path == '/';
    GString *out = g_string_new(is_absolute ? "/" : "");
    size_t depth = 0; /* how many names a ".." can take back */
    for (const char *at = path; *(at += strspn(at, "/"));) {
        size_t length = strcspn(at, "/");
        bool is_here = length == 1 && at[0] == '.';
        bool is_up = length == 2 && at[0] == '.' && at[1] == '.';
        if (is_up && depth) {
            const char *slash = memrchr(out->str, '/', out->len);
            g_string_truncate(out, slash ? MAX((size_t)(slash - out->str), is_absolute) : 0);
            depth--;
        } else if (!is_here && !(is_up && is_absolute)) {
            if (out->len > is_absolute)
                g_string_append_c(out, '/');
            g_string_append_len(out, at, (gssize)length);
            depth += !is_up;
        }
        at += length;
    }
    if (*path && !out->len)
        g_string_append_c(out, '.');
    return g_string_free(out, FALSE);
}

static uint32_t file_of(Builder *builder, FunctionId id)
{
    NodeTable *table = builder->table;
    uint32_t *file = &builder->functions[id.index].file;
    if (*file == UNKNOWN) {
        const Profile *profile = table->profile;
        const char *path = profile_text(profile, profile->functions.items[id.index].file);
        g_autofree char *tidy = tidy_file(trim_file(builder, path));
        *file = interner_add_string(&table->texts, tidy, NULL);
    }
    return *file;
}

static FunctionKey function_key(Builder *builder, FunctionId id, TextId module)
{
    const Profile *profile = builder->table->profile;
    const NodeRules *rules = &builder->table->rules;
    const Function *function = &profile->functions.items[id.index];
    FunctionKey key = {.owner = MAPPING_NONE};
    if (rules->granularity != GRANULARITY_FILES) {
        key.name = function->name;
        key.owner = function->mapping;
    }
    if (rules->granularity != GRANULARITY_FUNCTIONS)
        key.file = file_of(builder, id);

    /* pprof keeps a file's functions apart by where they start, even when it lists files. We follow
     * it on its own profiles, but give a trace one row for each file. */
    if (profile->is_recorded && rules->granularity == GRANULARITY_FILES && !rules->by_module) {
        key.module = key.file ? (TextId){0} : module;
    } else if (rules->by_module || !key.name.index) {
        key.module = module;
        key.start_line = function->start_line;
    }
    return key;
}

static NodeId add_node(Builder *builder, const NodeKey *key, FunctionId function, MappingId mapping)
{
    NodeTable *table = builder->table;
    const Profile *profile = table->profile;
    bool is_new;
    NodeId id = {interner_add(&builder->keys, key, sizeof *key, &is_new)};
    if (is_new) {
        vec_push(&table->nodes, (Node){
                                    .name = profile_text(profile, key->function.name),
                                    .file = interner_get(&table->texts, key->function.file),
                                    .module = profile_text(profile, key->function.module),
                                    .address = key->address,
                                    .start_line = key->function.start_line,
                                    .line = key->line,
                                    .column = key->column,
                                    .function = function,
                                    .mapping = mapping,
                                });
        return id;
    }

    /* Any of several functions will do, if the choice does not depend on the order of samples. */
    Node *node = &table->nodes.items[id.index];
    if (function.index != node->function.index && function.index != UNKNOWN) {
        const Function *functions = profile->functions.items;
        if (node->function.index == UNKNOWN ||
            strcmp(profile_text(profile, functions[function.index].file),
                   profile_text(profile, functions[node->function.index].file)) > 0)
            node->function = function;
    }
    return id;
}

/* `line` is NULL for a location that has none. */
static NodeId find_node(Builder *builder, const Location *location, const Line *line)
{
    const NodeRules *rules = &builder->table->rules;
    bool has_address = rules->granularity == GRANULARITY_ADDRESSES;
    bool has_line = has_address || rules->granularity == GRANULARITY_LINES;
    FunctionMemo *memo = line ? &builder->functions[line->function.index] : NULL;
    if (line && !has_line && memo->node != UNKNOWN &&
        memo->mapping.index == location->mapping.index)
        return (NodeId){memo->node};

    TextId module = profile_mapping(builder->table->profile, location->mapping)->path;
    NodeKey key = {.address = has_address ? location->address : 0};
    if (!line) {
        key.function = (FunctionKey){.module = module, .owner = MAPPING_NONE};
        return add_node(builder, &key, NODE_NO_FUNCTION, location->mapping);
    }
    key.function = function_key(builder, line->function, module);
    key.line = has_line ? line->number : 0;
    key.column = has_address || (has_line && rules->show_columns) ? line->column : 0;
    NodeId id = add_node(builder, &key, line->function, location->mapping);
    memo->node = id.index;
    memo->mapping = location->mapping;
    return id;
}

static Span add_frames(Builder *builder, const Location *location)
{
    NodeTable *table = builder->table;
    Span span = {(uint32_t)table->frames.count, MAX(location->lines.count, 1)};
    for (uint32_t i = 0; i < span.count; i++) {
        const Line *line =
            location->lines.count ? &table->profile->lines.items[location->lines.first + i] : NULL;
        NodeId id = find_node(builder, location, line);
        if (i + 1 < span.count)
            table->nodes.items[id.index].is_ever_inlined = true;
        vec_push(&table->frames, id);
    }
    return span;
}

NodeTable *node_table_new(const Profile *profile, const NodeRules *rules)
{
    NodeTable *table = g_new0(NodeTable, 1);
    table->profile = profile;
    table->rules = *rules;
    table->locations = g_new(Span, profile->locations.count);
    interner_add_string(&table->texts, "", NULL);

    g_auto(Arena) scratch = {0};
    Builder builder = {.table = table,
                       .functions = arena_new(&scratch, FunctionMemo, profile->functions.count)};
    for (size_t i = 0; i < profile->functions.count; i++)
        builder.functions[i] = (FunctionMemo){UNKNOWN, UNKNOWN, MAPPING_NONE};
    prepare_trimming(&builder, rules);
    for (size_t i = 0; i < profile->locations.count; i++)
        table->locations[i] = add_frames(&builder, &profile->locations.items[i]);
    table->names = g_new0(const char *, table->nodes.count);

    interner_clear(&builder.keys);
    g_strfreev(builder.prefixes);
    g_strfreev(builder.folders);
    return table;
}

void node_table_free(NodeTable *table)
{
    if (!table)
        return;
    vec_clear(&table->nodes);
    vec_clear(&table->frames);
    interner_clear(&table->texts);
    g_free(table->locations);
    g_free((void *)table->names);
    g_free(table);
}

char *node_place(const Node *node)
{
    if (node->line && node->column)
        return g_strdup_printf("%s:%" PRId32 ":%" PRId32, node->file, node->line, node->column);
    if (node->line)
        return g_strdup_printf("%s:%" PRId32, node->file, node->line);
    if (*node->file || *node->name)
        return g_strdup(node->file);
    if (!*node->module)
        return g_strdup("<unknown>");
    g_autofree char *module = g_path_get_basename(node->module);
    return g_strconcat("[", module, "]", NULL);
}

const char *node_name(NodeTable *table, NodeId id)
{
    const Node *node = node_get(table, id);
    if (*node->name && !node->address && !node->line && !*node->file)
        return node->name;
    if (!table->names[id.index]) {
        char address[18] = "";
        if (node->address)
            g_snprintf(address, sizeof address, "%016" PRIx64 " ", node->address);
        g_autofree char *place = node_place(node);
        g_autofree char *name =
            g_strconcat(address, node->name, *node->name && *place ? " " : "", place, NULL);
        table->names[id.index] =
            interner_get(&table->texts, interner_add_string(&table->texts, name, NULL));
    }
    return table->names[id.index];
}

const char *node_file(const NodeTable *table, const Node *node)
{
    if (table->rules.granularity != GRANULARITY_FUNCTIONS || node->function.index == UNKNOWN)
        return node->file;
    return profile_text(table->profile, table->profile->functions.items[node->function.index].file);
}

const char *node_module(const NodeTable *table, const Node *node)
{
    return profile_text(table->profile, profile_mapping(table->profile, node->mapping)->path);
}
