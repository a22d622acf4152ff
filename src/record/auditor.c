#include "record/auditor.h"

#include "base/units.h"
#include "channel/stamp.h"
#include "record/audit_log.h"
#include "record/procfs.h"
#include "record/worker.h"

enum {
    /* Millionths of a core, for all readings and for those of processes that seem unchanged. */
    EARNING_PPM = 3500,
    IDLE_EARNING_PPM = 1000,
    FRUGAL_PARTS = 4, /* a frugal auditor earns this part of both */
    /* An exact recording is not meant to be cheap, and each of its readings visits every block. */
    EXACT_EARNING_PPM = 60000,
    MOST_CREDIT_NS = 80 * NS_PER_MS,
    FIRST_IDLE_CREDIT_NS = 10 * NS_PER_MS,
    /* Less pressing readings leave this much for those of changed processes at an interval. */
    JUMP_RESERVE_NS = 50 * NS_PER_MS,
    IDLE_RESERVE_NS = 25 * NS_PER_MS,
    /* The state in which a process comes to rest may be its last, so that reading can borrow: this
     * much, or one reading of any cost. */
    MOST_DEBT_NS = 80 * NS_PER_MS,
    SETTLING_NS = 300 * NS_PER_MS,

    /* Between intervals we glance at a few processes, to catch the peak of a short life. */
    GLANCE_NS = 40 * NS_PER_MS,
    CALM_GLANCE_NS = 250 * NS_PER_MS,
    CALM_AFTER_NS = 2000 * NS_PER_MS, /* without a new process, or much change in one */
    GLANCE_PROCESSES = 4,
    LEAST_JUMP_BYTES = 2 * MIB,
    /* A smaller process must move as far as one of this size. */
    SMALL_BYTES = 64 * MIB,
    SMALL_BLOCKS = 256,

    AGENT_DELAY_NS = 100 * NS_PER_MS, /* before it reports, a program's heap would seem unknown */
    LAST_PATIENCE_NS = 500 * NS_PER_MS,
};

/* In order of the right to our time. */
typedef enum {
    NEED_NONE,
    NEED_JUMP,
    NEED_INTERVAL,
    NEED_SETTLED,
    NEED_DEMAND,
} Need;

/* Frees change the ledger even where they leave RSS alone. */
typedef struct {
    uint64_t rss_bytes;
    uint64_t block_count;
} Level;

typedef struct {
    uint32_t pid;
    ProcessKey key;
    Need need;
    GList link; /* in the auditor's queue */
    uint64_t glanced_rss_bytes;
    Level resting; /* it has stayed near this since `resting_ns` */
    int64_t resting_ns;
    uint64_t read_rss_bytes; /* these four were so at its last reading */
    uint64_t read_block_count;
    int64_t read_heap_ns;
    uint64_t read_mapping_count;
    int64_t cost_ns; /* of that reading */
    AuditLog log;
} Account;

typedef struct {
    Audit audit;
    Account *account; /* NULL while there is no job */
    int64_t time_ns;
    Need need;
    bool is_idle;
    uint32_t segment;
    uint32_t program_number;
    int64_t cost_ns;
} Job;

struct Auditor {
    Tasks *tasks;
    const TraceSettings *settings;
    Worker *worker;
    Job job;
    GHashTable *accounts; /* by the number of their ProcessKey */
    GQueue queue;         /* the same, the one that was attended to longest ago first */
    uint32_t known_processes;
    size_t needy_count[NEED_DEMAND + 1];
    int64_t credit_ns;
    int64_t idle_credit_ns;
    bool has_loan; /* the last reading was begun without credit */
    int64_t earned_until_ns;
    int64_t glance_due_ns;
    int64_t stirred_ns;
};

static int64_t thread_cpu_ns(void)
{
    return (int64_t)stamp_clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

static void run_job(void *data)
{
    Job *job = data;
    int64_t start_ns = thread_cpu_ns();
    audit_run(&job->audit);
    job->cost_ns += thread_cpu_ns() - start_ns;
}

static void account_free(void *data)
{
    Account *account = data;
    audit_log_clear(&account->log);
    g_free(account);
}

Auditor *auditor_new(Tasks *tasks, const TraceSettings *settings)
{
    Auditor *auditor = g_new(Auditor, 1);
    *auditor = (Auditor){tasks, settings,
                         .accounts = g_hash_table_new_full(NULL, NULL, NULL, account_free),
                         .credit_ns = MOST_CREDIT_NS, .idle_credit_ns = FIRST_IDLE_CREDIT_NS};
    return auditor;
}

void auditor_free(Auditor *auditor)
{
    g_clear_pointer(&auditor->worker, worker_free);
    audit_clear(&auditor->job.audit);
    g_hash_table_unref(auditor->accounts);
    g_free(auditor);
}

static Process *process_of(const Auditor *auditor, const Account *account)
{
    Process *process = tasks_find_process(auditor->tasks, account->pid);
    return process && process->key.number == account->key.number ? process : NULL;
}

static void set_need(Auditor *auditor, Account *account, Need need)
{
    auditor->needy_count[account->need]--;
    auditor->needy_count[need]++;
    account->need = need;
}

static void raise_need(Auditor *auditor, Account *account, Need need)
{
    set_need(auditor, account, MAX(account->need, need));
}

static void close_account(Auditor *auditor, Account *account)
{
    auditor->needy_count[account->need]--;
    g_queue_unlink(&auditor->queue, &account->link);
    g_hash_table_remove(auditor->accounts, GUINT_TO_POINTER(account->key.number));
}

static void send_to_back(Auditor *auditor, Account *account)
{
    g_queue_unlink(&auditor->queue, &account->link);
    g_queue_push_tail_link(&auditor->queue, &account->link);
}

/* Leaves one account for each living process. */
static void update_accounts(Auditor *auditor, Need need)
{
    tasks_each (Process, process, auditor->tasks->processes) {
        if (process->key.number <= auditor->known_processes)
            continue;
        Account *account = g_new(Account, 1);
        *account = (Account){process->pid, process->key, .link.data = account};
        auditor->needy_count[NEED_NONE]++;
        auditor->stirred_ns = auditor->tasks->journal->time.horizon_ns;
        g_hash_table_insert(auditor->accounts, GUINT_TO_POINTER(account->key.number), account);
        g_queue_push_tail_link(&auditor->queue, &account->link);
    }
    auditor->known_processes = auditor->tasks->process_count;

    for (GList *link = auditor->queue.head, *next; link; link = next) {
        next = link->next;
        Account *account = link->data;
        if (process_of(auditor, account))
            raise_need(auditor, account, need);
        else if (account != auditor->job.account)
            close_account(auditor, account);
    }
}

static uint64_t distance(uint64_t a, uint64_t b)
{
    return MAX(a, b) - MIN(a, b);
}

/* By more than one part in `parts`. */
static bool has_moved(Level from, Level to, uint64_t parts)
{
    return distance(from.rss_bytes, to.rss_bytes) > MAX(from.rss_bytes, SMALL_BYTES) / parts ||
           distance(from.block_count, to.block_count) > MAX(from.block_count, SMALL_BLOCKS) / parts;
}

static void watch_for_rest(Auditor *auditor, Account *account, Level level)
{
    int64_t now_ns = auditor->tasks->journal->time.horizon_ns;
    if (has_moved(account->resting, level, 256)) {
        account->resting = level;
        account->resting_ns = auditor->stirred_ns = now_ns;
    } else if (now_ns - account->resting_ns >= SETTLING_NS &&
               has_moved((Level){account->read_rss_bytes, account->read_block_count}, level, 32)) {
        raise_need(auditor, account, NEED_SETTLED);
    }
}

/* RSS has jumped if it is half as much again, or has come to rest somewhere else. */
static void glance(Auditor *auditor, Account *account)
{
    uint64_t rss_bytes = procfs_rss_bytes(account->pid), read_bytes = account->read_rss_bytes;
    uint64_t change_bytes = distance(rss_bytes, read_bytes);
    bool is_at_rest = rss_bytes == account->glanced_rss_bytes;
    account->glanced_rss_bytes = rss_bytes;
    if (rss_bytes && change_bytes >= MAX(LEAST_JUMP_BYTES, read_bytes / (is_at_rest ? 32 : 2)))
        raise_need(auditor, account, NEED_JUMP);
    const Process *process = process_of(auditor, account);
    if (rss_bytes && process)
        watch_for_rest(auditor, account, (Level){rss_bytes, process->heap.live.count});
}

/* One round of glances then takes in all of them, and leaves the queue in its order. */
static bool has_few_processes(const Auditor *auditor)
{
    return auditor->queue.length <= GLANCE_PROCESSES;
}

static void glance_at_some(Auditor *auditor)
{
    update_accounts(auditor, NEED_NONE);
    for (guint i = 0; i < MIN(GLANCE_PROCESSES, auditor->queue.length); i++) {
        Account *account = auditor->queue.head->data;
        if (account->need != NEED_NONE && !has_few_processes(auditor))
            break;
        glance(auditor, account);
        send_to_back(auditor, account);
    }
}

static void copy_blocks(Audit *audit, const Process *process)
{
    const Heap *heap = &process->heap;
    vec_each (block, &heap->live.blocks) {
        if (block->address)
            vec_push(&audit->blocks,
                     (AuditBlock){block->address, block->serial, block->size_bytes, block->stack,
                                  block->padding_bytes & INT32_MAX,
                                  heap->is_glibcs || size_census_is_thinned(
                                                         &heap->census, block->size_bytes +
                                                                            block->padding_bytes)});
    }
}

static void start_job(Auditor *auditor, Account *account, const Process *process, bool is_idle)
{
    int64_t start_ns = thread_cpu_ns();
    const Journal *journal = auditor->tasks->journal;
    const Heap *heap = &process->heap;
    Job *job = &auditor->job;
    *job = (Job){
        .audit = {process->pid, heap->is_seen && heap->is_glibcs,
                  auditor->settings->heap_interval_bytes,
                  .ledger = {process->key, MAX(journal->time.horizon_ns - 1, heap->last_ns),
                             .sees_heap = heap->is_seen, .sees_mappings = heap->sees_mappings}},
        .account = account,
        .time_ns = journal->time.horizon_ns - 1,
        .need = account->need,
        .is_idle = is_idle,
        .segment = journal->segment,
        .program_number = process->program_number,
    };
    copy_blocks(&job->audit, process);
    region_map_list(&heap->regions, &job->audit.regions);
    job->cost_ns = thread_cpu_ns() - start_ns;
    auditor->has_loan = auditor->credit_ns <= 0;

    if (!auditor->worker)
        auditor->worker = worker_new(run_job);
    worker_give(auditor->worker, job);
}

static bool awaits_agent(const Auditor *auditor, const Process *process)
{
    return auditor->settings->heap_mode != HEAP_MODE_OFF && !process->has_agent &&
           auditor->tasks->journal->time.horizon_ns - process->program_start_ns < AGENT_DELAY_NS;
}

static Need least_affordable(const Auditor *auditor)
{
    bool may_borrow = !auditor->has_loan || auditor->credit_ns > -MOST_DEBT_NS;
    return auditor->credit_ns > JUMP_RESERVE_NS ? NEED_JUMP
           : auditor->credit_ns > 0             ? NEED_INTERVAL
           : may_borrow                         ? NEED_SETTLED
                                                : NEED_DEMAND;
}

/* Settles the need, by a job or by finding it not worth one. */
static void attend_to(Auditor *auditor, Account *account, const Process *process)
{
    uint64_t rss_bytes = procfs_rss_bytes(account->pid);
    bool is_idle = account->need != NEED_DEMAND && rss_bytes == account->read_rss_bytes &&
                   process->heap.last_ns == account->read_heap_ns &&
                   process->heap.mapping_count == account->read_mapping_count &&
                   account->log.segment == auditor->tasks->journal->segment;
    bool can_spare = auditor->idle_credit_ns >= MIN(account->cost_ns, MOST_CREDIT_NS) &&
                     auditor->credit_ns > IDLE_RESERVE_NS;
    if (!is_idle || can_spare) {
        account->read_rss_bytes = rss_bytes;
        account->read_block_count = process->heap.live.count;
        account->read_heap_ns = process->heap.last_ns;
        account->read_mapping_count = process->heap.mapping_count;
        start_job(auditor, account, process, is_idle);
    }
    set_need(auditor, account, NEED_NONE);
    send_to_back(auditor, account);
}

static void start_next_job(Auditor *auditor)
{
    Need least = auditor->needy_count[NEED_DEMAND] ? NEED_DEMAND : least_affordable(auditor);
    size_t left = 0;
    for (Need need = least; need <= NEED_DEMAND; need++)
        left += auditor->needy_count[need];

    for (GList *link = auditor->queue.head, *next; left && !auditor->job.account; link = next) {
        next = link->next;
        Account *account = link->data;
        if (account->need < least)
            continue;
        left--;
        const Process *process = process_of(auditor, account);
        if (!process)
            close_account(auditor, account);
        else if (!awaits_agent(auditor, process))
            attend_to(auditor, account, process);
    }
}

static void write_outcome(Auditor *auditor, const Process *process)
{
    Job *job = &auditor->job;
    Journal *journal = auditor->tasks->journal;
    if (job->segment != journal->segment || job->program_number != process->program_number) {
        job->account->read_rss_bytes = 0;
        raise_need(auditor, job->account, job->need);
    } else if (job->audit.is_good) {
        audit_log_write(&job->account->log, journal, process, &job->audit);
    } else if (job->audit.refusal) {
        journal_warn(journal, SUBJECT_MEMORY, "the memory of %s cannot be read in detail: %s",
                     process->executable ? process->executable : process->command,
                     g_strerror(job->audit.refusal));
    }
}

static void finish_job(Auditor *auditor, int64_t patience_ns)
{
    Job *job = &auditor->job;
    if (!job->account || !worker_take_back(auditor->worker, patience_ns))
        return;
    int64_t start_ns = thread_cpu_ns();
    const Process *process = process_of(auditor, job->account);
    if (process)
        write_outcome(auditor, process);
    audit_clear(&job->audit);

    int64_t cost_ns = job->cost_ns + thread_cpu_ns() - start_ns;
    job->account->cost_ns = cost_ns;
    job->account = NULL;
    auditor->credit_ns -= cost_ns;
    auditor->idle_credit_ns -= job->is_idle ? cost_ns : 0;
}

static void earn(Auditor *auditor, int64_t now_ns, int64_t parts)
{
    int64_t elapsed_ms = (now_ns - auditor->earned_until_ns) / NS_PER_MS;
    auditor->earned_until_ns += elapsed_ms * NS_PER_MS;
    int64_t ppm =
        auditor->settings->heap_mode == HEAP_MODE_EXACT ? EXACT_EARNING_PPM : EARNING_PPM / parts;
    auditor->credit_ns = MIN(auditor->credit_ns + elapsed_ms * ppm, MOST_CREDIT_NS);
    auditor->idle_credit_ns =
        MIN(auditor->idle_credit_ns + elapsed_ms * IDLE_EARNING_PPM / parts, MOST_CREDIT_NS);
}

void auditor_run(Auditor *auditor, bool is_due, bool is_frugal)
{
    if (!auditor->settings->memory_interval_ns)
        return;
    int64_t now_ns = auditor->tasks->journal->time.horizon_ns;
    earn(auditor, now_ns, is_frugal ? FRUGAL_PARTS : 1);
    finish_job(auditor, 0);
    if (is_due || !auditor->known_processes) {
        update_accounts(auditor, NEED_INTERVAL);
    } else if (now_ns >= auditor->glance_due_ns &&
               (has_few_processes(auditor) || least_affordable(auditor) == NEED_JUMP)) {
        glance_at_some(auditor);
        bool is_calm = is_frugal || now_ns - auditor->stirred_ns >= CALM_AFTER_NS;
        auditor->glance_due_ns = now_ns + (is_calm ? CALM_GLANCE_NS : GLANCE_NS);
    }
    start_next_job(auditor);
}

void auditor_owe(const Auditor *auditor)
{
    if (auditor->job.account)
        journal_owe(auditor->tasks->journal, auditor->job.time_ns);
}

void auditor_demand(Auditor *auditor)
{
    if (auditor->settings->memory_interval_ns)
        update_accounts(auditor, NEED_DEMAND);
}

bool auditor_is_satisfied(const Auditor *auditor)
{
    return !auditor->needy_count[NEED_DEMAND] &&
           !(auditor->job.account && auditor->job.need == NEED_DEMAND);
}

void auditor_finish(Auditor *auditor)
{
    finish_job(auditor, LAST_PATIENCE_NS);
}
