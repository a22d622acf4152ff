/* A game engine in outline, which makes as many events as it is asked for.
 * Usage: engine ZONES BLOCKS
 *
 * Four threads share them out over their frames. Each block is allocated on one of some hundreds of
 * stacks, and all but a few are freed. Frames also take a lock, sleep, plot and log. */
#include <pthread.h>
#include <sonde.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    THREADS = 4,
    FRAMES = 2500,
    ZONES_PER_ENTITY = 5,
    SLOTS = 4096,
    LEAK_EVERY = 1000,
};

typedef struct {
    const char *name;
    uint64_t random;
    void *slots[SLOTS];
} Worker;

static long entities_per_frame, blocks_per_frame;
static pthread_mutex_t world = PTHREAD_MUTEX_INITIALIZER;

static uint64_t draw(Worker *worker)
{
    worker->random = worker->random * 6364136223846793005u + 1442695040888963407u;
    return worker->random >> 33;
}

static __attribute__((noinline)) void compute(uint64_t steps)
{
    while (steps--)
        __asm__ volatile("");
}

/* The bits of `route` choose the callers of malloc. */
static void *load(uint64_t route, size_t size);

#define LOADER(name)                                                         \
    static __attribute__((noinline)) void *name(uint64_t route, size_t size) \
    {                                                                        \
        void *block = route > 1 ? load(route, size) : malloc(size);          \
        __asm__ volatile("");                                                \
        return block;                                                        \
    }
LOADER(load_mesh)
LOADER(load_sound)
LOADER(load_script)
LOADER(load_texture)

static void *load(uint64_t route, size_t size)
{
    static void *(*const loaders[])(uint64_t, size_t) = {load_mesh, load_sound, load_script,
                                                         load_texture};
    return loaders[route % 4](route / 4, size);
}

static void replace_block(Worker *worker)
{
    void **slot = &worker->slots[draw(worker) % SLOTS];
    if (draw(worker) % LEAK_EVERY)
        free(*slot);
    *slot = load(256 + draw(worker) % 256, 16 + draw(worker) % 500);
}

static void move(Worker *worker)
{
    SONDE_ZONE("move");
    for (int i = 0; i < 2; i++) {
        SONDE_ZONE("collide");
        compute(draw(worker) % 100);
    }
}

static void update_entity(Worker *worker)
{
    SONDE_ZONE("entity");
    move(worker);
    if (draw(worker) % 4) {
        SONDE_ZONE("animate");
        compute(draw(worker) % 200);
    } else {
        SONDE_ZONE("think");
        compute(draw(worker) % 1000);
    }
}

static void run_frame(Worker *worker)
{
    SondeZone frame = entities_per_frame ? SONDE_ZONE_BEGIN("frame") : 0;
    for (long i = 0; i < entities_per_frame; i++)
        update_entity(worker);
    for (long i = 0; i < blocks_per_frame; i++)
        replace_block(worker);
    pthread_mutex_lock(&world);
    compute(50000);
    pthread_mutex_unlock(&world);
    if (frame)
        SONDE_ZONE_END(frame);
}

static void *work(void *context)
{
    Worker *worker = context;
    SONDE_THREAD_NAME(worker->name);
    for (int frame = 0; frame < FRAMES; frame++) {
        run_frame(worker);
        SONDE_FRAME_MARK(worker->name);
        SONDE_PLOT("load", (double)(draw(worker) % 100));
        SONDE_MESSAGEF(SONDE_INFO, "%s finished frame %d", worker->name, frame);
        usleep(500);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    entities_per_frame = atol(argv[1]) / (THREADS * FRAMES * ZONES_PER_ENTITY);
    blocks_per_frame = atol(argv[2]) / (THREADS * FRAMES);

    static Worker workers[THREADS] = {{"physics", .random = 1},
                                      {"render", .random = 2},
                                      {"audio", .random = 3},
                                      {"network", .random = 4}};
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work, &workers[i]);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
