/* Frame marks, plots, thread names, labels and messages. Only a thread's name and its present
 * labels are kept, to be stated again in a new segment or in the child of a fork. */
#include "channel/annotation_events.h"
#include "record/api_events.h"
#include "record/bequests.h"
#include "record/instrument.h"

enum {
    MAX_LABELS = 32 /* of one thread */
};

typedef struct {
    char *key;
    char *value;
    int64_t time_ns;
} Label;

typedef VEC(Label) Labels;

/* What the thread of a fork starts with. */
typedef struct {
    char *name;
    Labels labels;
} Estate;

static void labels_clear(Labels *labels)
{
    vec_each (label, labels) {
        g_free(label->key);
        g_free(label->value);
    }
    vec_clear(labels);
}

static Labels *labels_of(Thread *thread)
{
    if (!thread->instruments[INSTRUMENT_ANNOTATIONS])
        thread->instruments[INSTRUMENT_ANNOTATIONS] = g_new0(Labels, 1);
    return thread->instruments[INSTRUMENT_ANNOTATIONS];
}

static Label *find_label(const Labels *labels, const char *key)
{
    vec_each (label, labels) {
        if (g_str_equal(label->key, key))
            return label;
    }
    return NULL;
}

static void write_label(Journal *journal, const Thread *thread, const Label *label)
{
    StringId key = trace_intern_string(&journal->tables, label->key);
    journal_write(journal, TRACE_LABEL, .label = {thread->key, label->time_ns, key, label->value});
}

static void set_label(Journal *journal, Thread *thread, const char *key, const char *value,
                      int64_t time_ns)
{
    Labels *labels = labels_of(thread);
    Label *label = find_label(labels, key);
    if (!*key || g_str_equal(label ? label->value : "", value))
        return;
    if (!label && labels->count == MAX_LABELS) {
        journal_warn(journal, SUBJECT_ALL,
                     "a thread can have %d labels at once: those beyond that are missing",
                     MAX_LABELS);
        return;
    }
    if (!label) {
        vec_push(labels, (Label){.key = g_strdup(key)});
        label = vec_last(labels);
    }
    g_free(label->value);
    label->value = g_strdup(value);
    label->time_ns = MAX(label->time_ns, time_ns);
    write_label(journal, thread, label);

    if (!*value) {
        g_free(label->key);
        g_free(label->value);
        *label = labels->items[--labels->count];
    }
}

static void estate_free(void *data)
{
    Estate *estate = data;
    g_free(estate->name);
    labels_clear(&estate->labels);
    g_free(estate);
}

static bool bequeath(Session *session, const AgentEvent *event)
{
    Estate *estate = g_new0(Estate, 1);
    estate->name = g_strdup(event->thread->given_name);
    const Labels *labels = labels_of(event->thread);
    vec_each (label, labels)
        vec_push(&estate->labels, (Label){g_strdup(label->key), g_strdup(label->value), 0});
    return bequests_leave(&session->bequests[INSTRUMENT_ANNOTATIONS], event, estate);
}

/* A fork handler that ran before the agent's may have said something newer. */
static void inherit(Session *session, const AgentEvent *event)
{
    Thread *thread = event->thread;
    Estate *estate = bequests_claim(&session->bequests[INSTRUMENT_ANNOTATIONS], event);
    if (!estate)
        return;
    if (estate->name && !thread->given_name)
        tasks_give_thread_name(&session->tasks, thread, estate->name);
    vec_each (label, &estate->labels) {
        if (!find_label(labels_of(thread), label->key))
            set_label(&session->journal, thread, label->key, label->value, thread->start_ns);
    }
    estate_free(estate);
}

static bool on_label(Journal *journal, const AgentEvent *event, const char *key, uint64_t value_at)
{
    ApiText value;
    if (value_at > CHANNEL_MAX_TEXT_BYTES ||
        !api_event_text(event, sizeof(ChannelAnnotation) + value_at, &value))
        return false;
    set_label(journal, event->thread, key, value.text, event->time_ns);
    return true;
}

/* Those that a pause leaves out. */
static void write_moment(Journal *journal, const AgentEvent *event, uint64_t number,
                         const char *text)
{
    ThreadKey thread = event->thread->key;
    if (event->header.kind == EVENT_MESSAGE) {
        journal_write(journal, TRACE_MESSAGE,
                      .message = {thread, event->time_ns, (uint32_t)MIN(number, LEVEL_FATAL),
                                  api_event_stack(journal, event), text});
        return;
    }
    StringId name = *text ? trace_intern_string(&journal->tables, text) : (StringId){0};
    if (event->header.kind == EVENT_PLOT)
        journal_write(journal, TRACE_PLOT, .plot = {thread, event->time_ns, name, number});
    else
        journal_write(journal, TRACE_FRAME_MARK, .frame_mark = {thread, event->time_ns, name});
}

static bool on_annotation(Session *session, const AgentEvent *event)
{
    ChannelAnnotation head;
    ApiText first;
    if (!agent_event_copy(event, &head, sizeof head) || !api_event_text(event, sizeof head, &first))
        return false;
    if (event->header.kind == EVENT_LABEL)
        return on_label(&session->journal, event, first.text, head.number);
    if (event->header.kind == EVENT_THREAD_NAME)
        tasks_give_thread_name(&session->tasks, event->thread, first.text);
    else if (!event->is_paused)
        write_moment(&session->journal, event, head.number, first.text);
    return true;
}

static bool handle(Session *session, const AgentEvent *event)
{
    switch (event->header.kind) {
    case EVENT_FRAME_MARK:
    case EVENT_PLOT:
    case EVENT_THREAD_NAME:
    case EVENT_LABEL:
    case EVENT_MESSAGE:
        return on_annotation(session, event);
    case EVENT_ANNOTATIONS_BEQUEATHED:
        return bequeath(session, event);
    case EVENT_ANNOTATIONS_INHERITED:
        inherit(session, event);
        return true;
    default:
        return false;
    }
}

static void checkpoint(Session *session)
{
    tasks_each (Process, process, session->tasks.processes) {
        tasks_each (Thread, thread, process->threads) {
            const Labels *labels = thread->instruments[INSTRUMENT_ANNOTATIONS];
            for (size_t i = 0; labels && i < labels->count; i++)
                write_label(&session->journal, thread, &labels->items[i]);
        }
    }
}

static void forget_labels(Thread *thread)
{
    Labels *labels = g_steal_pointer(&thread->instruments[INSTRUMENT_ANNOTATIONS]);
    if (labels)
        labels_clear(labels);
    g_free(labels);
}

static void end_thread(G_GNUC_UNUSED Session *session, Thread *thread,
                       G_GNUC_UNUSED int64_t time_ns)
{
    forget_labels(thread);
}

/* One thread outlives an exec. */
static void end_program(G_GNUC_UNUSED Session *session, Process *process)
{
    tasks_each (Thread, thread, process->threads)
        forget_labels(thread);
}

const Instrument ANNOTATION_INSTRUMENT = {
    .handle = handle,
    .checkpoint = checkpoint,
    .end_thread = end_thread,
    .end_program = end_program,
    .free_estate = estate_free,
};
