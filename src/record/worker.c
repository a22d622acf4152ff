#include "record/worker.h"

#include <glib.h>
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

struct Worker {
    pthread_t thread;
    void (*run)(void *job);
    void *job; /* NULL tells the thread to end */
    sem_t given;
    sem_t done;
};

static void *work(void *context)
{
    Worker *worker = context;
    while (TEMP_FAILURE_RETRY(sem_wait(&worker->given)) == 0 && worker->job) {
        worker->run(worker->job);
        sem_post(&worker->done);
    }
    return NULL;
}

Worker *worker_new(void (*run)(void *job))
{
    Worker *worker = g_new0(Worker, 1);
    worker->run = run;
    sem_init(&worker->given, 0, 0);
    sem_init(&worker->done, 0, 0);
    int failure = pthread_create(&worker->thread, NULL, work, worker);
    if (failure)
        g_error("cannot start a thread: %s", g_strerror(failure));
    return worker;
}

void worker_free(Worker *worker)
{
    if (worker->job)
        worker_take_back(worker, true);
    sem_post(&worker->given);
    pthread_join(worker->thread, NULL);
    g_free(worker);
}

void worker_give(Worker *worker, void *job)
{
    worker->job = job;
    sem_post(&worker->given);
}

bool worker_take_back(Worker *worker, bool should_wait)
{
    if (TEMP_FAILURE_RETRY(should_wait ? sem_wait(&worker->done) : sem_trywait(&worker->done)) != 0)
        return false;
    worker->job = NULL;
    return true;
}
