#include "record/worker.h"

#include "base/units.h"
#include "channel/stamp.h"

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
        worker_take_back(worker, WORKER_FOREVER);
    sem_post(&worker->given);
    pthread_join(worker->thread, NULL);
    g_free(worker);
}

void worker_give(Worker *worker, void *job)
{
    worker->job = job;
    sem_post(&worker->given);
}

static int wait_for(sem_t *semaphore, int64_t patience_ns)
{
    if (patience_ns <= 0)
        return patience_ns ? sem_wait(semaphore) : sem_trywait(semaphore);
    int64_t until_ns = (int64_t)stamp_clock_ns(CLOCK_REALTIME) + patience_ns;
    return sem_timedwait(semaphore,
                         &(struct timespec){until_ns / NS_PER_SECOND, until_ns % NS_PER_SECOND});
}

bool worker_take_back(Worker *worker, int64_t patience_ns)
{
    if (TEMP_FAILURE_RETRY(wait_for(&worker->done, patience_ns)) != 0)
        return false;
    worker->job = NULL;
    return true;
}
