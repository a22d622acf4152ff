#include "base/progress.h"

#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Progress current;

void progress_begin(const char *activity, uint64_t total)
{
    pthread_mutex_lock(&lock);
    current = (Progress){activity, 0, total};
    pthread_mutex_unlock(&lock);
}

void progress_advance(uint64_t amount)
{
    pthread_mutex_lock(&lock);
    current.done += amount;
    pthread_mutex_unlock(&lock);
}

Progress progress_now(void)
{
    pthread_mutex_lock(&lock);
    Progress progress = current;
    pthread_mutex_unlock(&lock);
    return progress;
}
