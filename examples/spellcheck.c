/* A spelling service in miniature, with something for each report to find:
 *
 *   time    edit_distance, run against the whole dictionary on every cache miss
 *   churn   request_receive and request_answer, whose blocks last for one request
 *   cache   cache_store, which grows and then levels off
 *   leak    audit_begin, whose record is forgotten whenever a request needs no correction
 *
 * Usage: spellcheck [SECONDS] */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

enum {
    WORKERS = 2,
    DICTIONARY_WORDS = 400,
    WORD_BYTES = 12,
    REQUEST_WORDS = 16,
    REQUEST_BYTES = 4096,
    TYPO_ONE_IN = 8,
    CACHE_SLOTS = 1024,
};

typedef struct {
    char typo[WORD_BYTES];
    const char *correction;
    char explanation[4096];
} Suggestion;

typedef struct {
    double start_s;
    char request[REQUEST_BYTES];
} Audit;

typedef struct {
    pthread_t thread;
    unsigned seed;
    double deadline_s;
    Suggestion *cache[CACHE_SLOTS];
    Audit *last_correction;
    long requests;
} Worker;

static char dictionary[DICTIONARY_WORDS][WORD_BYTES];

static double now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void *xmalloc(size_t size)
{
    void *block = malloc(size);
    if (!block)
        abort();
    return block;
}

static char random_letter(unsigned *seed)
{
    return (char)('a' + rand_r(seed) % 26);
}

static int compare_words(const void *a, const void *b)
{
    return strcmp(a, b);
}

static void dictionary_invent(void)
{
    unsigned seed = 1;
    for (int word = 0; word < DICTIONARY_WORDS; word++) {
        int length = WORD_BYTES / 2 + rand_r(&seed) % (WORD_BYTES / 2);
        for (int i = 0; i < length; i++)
            dictionary[word][i] = random_letter(&seed);
    }
    qsort(dictionary, DICTIONARY_WORDS, WORD_BYTES, compare_words);
}

static int edit_distance(const char *from, const char *to)
{
    int row[WORD_BYTES];
    for (int j = 0; j < WORD_BYTES; j++)
        row[j] = j;

    int length = (int)strlen(to);
    for (; *from; from++) {
        int diagonal = row[0]++;
        for (int j = 1; j <= length; j++) {
            int replace = diagonal + (*from != to[j - 1]);
            diagonal = row[j];
            row[j] = MIN(replace, MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

static const char *dictionary_nearest(const char *typo)
{
    const char *nearest = dictionary[0];
    int least = WORD_BYTES;
    for (int word = 0; word < DICTIONARY_WORDS; word++) {
        int distance = edit_distance(typo, dictionary[word]);
        if (distance < least) {
            least = distance;
            nearest = dictionary[word];
        }
    }
    return nearest;
}

static Suggestion **cache_slot(Worker *worker, const char *typo)
{
    uint32_t hash = 0;
    for (; *typo; typo++)
        hash = hash * 31 + (uint8_t)*typo;
    return &worker->cache[hash % CACHE_SLOTS];
}

static void cache_store(Suggestion **slot, const char *typo, const char *correction)
{
    Suggestion *entry = xmalloc(sizeof *entry);
    snprintf(entry->typo, sizeof entry->typo, "%s", typo);
    snprintf(entry->explanation, sizeof entry->explanation, "did you mean %s?", correction);
    entry->correction = correction;
    free(*slot);
    *slot = entry;
}

static const char *correct(Worker *worker, const char *word)
{
    if (bsearch(word, dictionary, DICTIONARY_WORDS, WORD_BYTES, compare_words))
        return word;
    Suggestion **slot = cache_slot(worker, word);
    if (!*slot || strcmp((*slot)->typo, word) != 0)
        cache_store(slot, word, dictionary_nearest(word));
    return (*slot)->correction;
}

/* Stands in for the network: a line of dictionary words, some of them mistyped. */
static char *request_receive(Worker *worker)
{
    char *request = xmalloc(REQUEST_BYTES);
    char *end = request;
    for (int i = 0; i < REQUEST_WORDS; i++) {
        char *word = end;
        end = stpcpy(word, dictionary[rand_r(&worker->seed) % DICTIONARY_WORDS]);
        if (rand_r(&worker->seed) % TYPO_ONE_IN == 0)
            word[rand_r(&worker->seed) % (end - word)] = random_letter(&worker->seed);
        end = stpcpy(end, " ");
    }
    return request;
}

static char *request_answer(Worker *worker, char *request)
{
    char *answer = xmalloc(REQUEST_BYTES);
    char *end = stpcpy(answer, "");
    char *rest;
    for (char *word = strtok_r(request, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
        end = stpcpy(stpcpy(end, correct(worker, word)), " ");
    return answer;
}

static Audit *audit_begin(const char *request)
{
    Audit *audit = xmalloc(sizeof *audit);
    audit->start_s = now_s();
    snprintf(audit->request, sizeof audit->request, "%s", request);
    return audit;
}

static void serve_request(Worker *worker)
{
    char *request = request_receive(worker);
    Audit *audit = audit_begin(request);
    char *answer = request_answer(worker, request);
    if (strcmp(answer, audit->request) != 0) {
        free(worker->last_correction);
        worker->last_correction = audit;
    }
    free(answer); /* NOLINT(clang-analyzer-unix.Malloc): the audit leaks on purpose */
    free(request);
}

static void *worker_run(void *argument)
{
    Worker *worker = argument;
    pthread_setname_np(pthread_self(), "worker");
    for (; now_s() < worker->deadline_s; worker->requests++)
        serve_request(worker);
    return NULL;
}

int main(int argc, char **argv)
{
    double duration_s = argc > 1 ? strtod(argv[1], NULL) : 2.5;
    if (argc > 2 || !(duration_s > 0)) {
        fputs("usage: spellcheck [SECONDS]\n", stderr);
        return 2;
    }
    dictionary_invent();

    static Worker workers[WORKERS];
    for (unsigned i = 0; i < WORKERS; i++) {
        workers[i].seed = i + 2;
        workers[i].deadline_s = now_s() + duration_s;
        if (pthread_create(&workers[i].thread, NULL, worker_run, &workers[i]) != 0) {
            fputs("spellcheck: cannot start a thread\n", stderr);
            return 1;
        }
    }

    long requests = 0;
    for (unsigned i = 0; i < WORKERS; i++) {
        pthread_join(workers[i].thread, NULL);
        requests += workers[i].requests;
    }
    printf("spellcheck: answered %ld requests\n", requests);
    return 0;
}
