/* A set of labels is their keys and values in turn, each with its NUL. A tag is an Ids, the name of
 * the thread with its NUL, and a set. */
#include "live/roster.h"

#include "base/vec.h"
#include "model/thread_labels.h"

enum {
    /* The recorder gives it, at the very end, the CPU time that no thread was seen to use. */
    FIRST_THREAD_KEY = 1
};

typedef struct {
    uint32_t pid;
    uint32_t tid;
} Ids;

typedef struct {
    int64_t since_ns;
    GString *labels;
} Labelling;

typedef struct {
    ProcessKey process;
    Ids ids;
    char *name;
    int64_t end_ns;
    VEC(Labelling) labellings; /* the one at the watermark, and those since */
} Entry;

struct Roster {
    GHashTable *pids;    /* of running processes, by key */
    GHashTable *threads; /* of Entry, by key */
    int64_t last_end_ns;
    bool has_labels;
};

static void forget_labellings(Entry *entry, size_t count)
{
    if (!count)
        return;
    for (size_t i = 0; i < count; i++)
        g_string_free(entry->labellings.items[i].labels, TRUE);
    vec_drop_first(&entry->labellings, count);
}

static void entry_free(void *data)
{
    Entry *entry = data;
    forget_labellings(entry, entry->labellings.count);
    vec_clear(&entry->labellings);
    g_free(entry->name);
    g_free(entry);
}

Roster *roster_new(void)
{
    Roster *roster = g_new0(Roster, 1);
    roster->pids = g_hash_table_new(NULL, NULL);
    roster->threads = g_hash_table_new_full(NULL, NULL, NULL, entry_free);
    return roster;
}

void roster_free(Roster *roster)
{
    g_hash_table_unref(roster->pids);
    g_hash_table_unref(roster->threads);
    g_free(roster);
}

static Entry *find(const Roster *roster, ThreadKey key)
{
    return g_hash_table_lookup(roster->threads, GUINT_TO_POINTER(key.number));
}

static void add_thread(Roster *roster, const TraceThread *thread)
{
    Entry *entry = find(roster, thread->key);
    if (!entry) {
        void *pid = g_hash_table_lookup(roster->pids, GUINT_TO_POINTER(thread->process.number));
        entry = g_new(Entry, 1);
        *entry = (Entry){thread->process, .ids.pid = GPOINTER_TO_UINT(pid), .name = g_strdup(""),
                         .end_ns = TIME_NEVER};
        g_hash_table_insert(roster->threads, GUINT_TO_POINTER(thread->key.number), entry);
    }
    entry->ids.tid = thread->tid;
}

static const char *after(const char *text)
{
    return text + strlen(text) + 1;
}

static void append_text(GString *set, const char *text)
{
    g_string_append_len(set, text, after(text) - text);
}

static void relabel(Entry *entry, int64_t time_ns, GString *labels)
{
    if (entry->labellings.count)
        time_ns = MAX(time_ns, vec_last(&entry->labellings)->since_ns);
    vec_push(&entry->labellings, (Labelling){time_ns, labels});
}

static void set_label(Entry *entry, int64_t time_ns, ThreadLabel label)
{
    GString *set = g_string_new(NULL);
    size_t count = 0;
    if (entry->labellings.count) {
        const GString *old = vec_last(&entry->labellings)->labels;
        for (const char *key = old->str; key < old->str + old->len; key = after(after(key))) {
            if (g_str_equal(key, label.key))
                continue;
            g_string_append_len(set, key, after(after(key)) - key);
            count++;
        }
    }
    if (*label.value && count < THREAD_LABEL_LIMIT) {
        append_text(set, label.key);
        append_text(set, label.value);
    }
    relabel(entry, time_ns, set);
}

static void unlabel(G_GNUC_UNUSED void *key, void *value, void *context)
{
    Entry *entry = value;
    const TraceProgram *exec = context;
    if (entry->process.number == exec->process.number && entry->labellings.count)
        relabel(entry, exec->time_ns, g_string_new(NULL));
}

static size_t count_labellings(const Entry *entry, int64_t until_ns)
{
    return vec_partition_point(&entry->labellings, one, one->since_ns <= until_ns);
}

static gboolean sweep(void *key, void *value, void *context)
{
    Entry *entry = value;
    int64_t watermark_ns = *(const int64_t *)context;
    size_t count = count_labellings(entry, watermark_ns);
    forget_labellings(entry, count ? count - 1 : 0);
    return entry->end_ns < watermark_ns && GPOINTER_TO_UINT(key) != FIRST_THREAD_KEY;
}

void roster_add(Roster *roster, const StackTable *table, const TraceRecord *record)
{
    Entry *entry;
    switch (record->kind) {
    case TRACE_PROCESS:
        g_hash_table_insert(roster->pids, GUINT_TO_POINTER(record->process.key.number),
                            GUINT_TO_POINTER(record->process.pid));
        break;
    case TRACE_PROGRAM:
        if (record->program.is_exec && roster->has_labels)
            g_hash_table_foreach(roster->threads, unlabel, (void *)&record->program);
        break;
    case TRACE_PROCESS_END:
        if (g_hash_table_remove(roster->pids, GUINT_TO_POINTER(record->process_end.process.number)))
            roster->last_end_ns = MAX(roster->last_end_ns, record->process_end.time_ns);
        break;
    case TRACE_THREAD:
        add_thread(roster, &record->thread);
        break;
    case TRACE_THREAD_NAME:
        if ((entry = find(roster, record->thread_name.thread))) {
            g_free(entry->name);
            entry->name = g_strdup(record->thread_name.name);
        }
        break;
    case TRACE_THREAD_END:
        if ((entry = find(roster, record->thread_end.thread)))
            entry->end_ns = record->thread_end.time_ns;
        break;
    case TRACE_LABEL:
        roster->has_labels = true;
        if ((entry = find(roster, record->label.thread)))
            set_label(
                entry, record->label.time_ns,
                (ThreadLabel){stack_table_string(table, record->label.key), record->label.value});
        break;
    case TRACE_WATERMARK:
        g_hash_table_foreach_remove(roster->threads, sweep, (void *)&record->watermark_ns);
        break;
    default:
        break;
    }
}

void roster_tag(const Roster *roster, ThreadKey key, int64_t time_ns, GString *tag)
{
    g_string_truncate(tag, 0);
    const Entry *entry = find(roster, key);
    if (!entry)
        return;
    g_string_append_len(tag, (const char *)&entry->ids, sizeof entry->ids);
    append_text(tag, entry->name);
    size_t count = count_labellings(entry, time_ns);
    if (count) {
        const GString *set = entry->labellings.items[count - 1].labels;
        g_string_append_len(tag, set->str, (gssize)set->len);
    }
}

static void add_text_label(Profile *profile, const char *key, const char *text)
{
    if (!*text || g_str_equal(key, PROFILE_BASE_LABEL))
        return;
    Label label = {.key = profile_add_text(profile, key)};
    label.text = profile_add_text(profile, text);
    vec_push(&profile->labels, label);
}

Span roster_add_labels(Profile *profile, const char *tag, size_t size)
{
    if (!size)
        return (Span){0};
    Ids ids;
    memcpy(&ids, tag, sizeof ids);
    const char *name = tag + sizeof ids;

    size_t first = profile->labels.count;
    vec_push(&profile->labels, (Label){profile_add_text(profile, "pid"), .number = ids.pid});
    vec_push(&profile->labels, (Label){profile_add_text(profile, "tid"), .number = ids.tid});
    add_text_label(profile, "thread", name);
    for (const char *key = after(name); key < tag + size; key = after(after(key)))
        add_text_label(profile, key, after(key));
    return (Span){(uint32_t)first, (uint32_t)(profile->labels.count - first)};
}

bool roster_is_over(const Roster *roster, int64_t time_ns)
{
    return !g_hash_table_size(roster->pids) && roster->last_end_ns <= time_ns;
}
