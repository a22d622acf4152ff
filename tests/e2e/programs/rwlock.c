/* A reader and a writer queue for a read-write lock that the main thread holds until its input
 * ends. */
#include "common.h"

static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;

static void *reader(void *unused)
{
    CHECK(pthread_rwlock_rdlock(&lock) == 0 && pthread_rwlock_unlock(&lock) == 0);
    return unused;
}

static void *writer(void *unused)
{
    CHECK(pthread_rwlock_wrlock(&lock) == 0 && pthread_rwlock_unlock(&lock) == 0);
    return unused;
}

int main(void)
{
    CHECK(pthread_rwlock_wrlock(&lock) == 0);
    pthread_t threads[] = {start_thread(reader, NULL), start_thread(writer, NULL)};
    report("pid", getpid());
    report("lock", (long)&lock);
    await_end_of_input();
    CHECK(pthread_rwlock_unlock(&lock) == 0);
    join_thread(threads[0]);
    join_thread(threads[1]);
    return 0;
}
