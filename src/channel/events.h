/* What the agent writes into a lane. Events are whole words long, and never wrap around the ring.
 *
 * Order across lanes comes from stamps alone. An allocation is stamped after the allocator returns
 * and a free before it is called, and each is published before the thread goes on. So whatever an
 * event depends on is both visible and stamped earlier. */
#pragma once

#include <stdint.h>

typedef enum {
    EVENT_PADDING, /* only the first word: the next event is at the start of the ring */
    EVENT_STACK,
    EVENT_MODULE,
    EVENT_COMMAND,
    EVENT_ALLOCATE, /* also completes a resize that its thread has begun */
    EVENT_FREE,
    EVENT_RESIZE,        /* a ChannelFree that holds only if the resize succeeds */
    EVENT_RESIZE_DONE,   /* it did, and the new block is not sampled */
    EVENT_RESIZE_FAILED, /* the old block lives on */
    EVENT_FORK,
    EVENT_CPU,
    EVENT_MAP, /* replaces whatever was there */
    EVENT_UNMAP,
    EVENT_REMAP_FROM, /* the thread is about to remap what lies at `start` */
    EVENT_REMAP,      /* an EVENT_MAP with the owner and backing of that */
                      /* Each instrument has sixteen kinds, and a header of its own for them. */
    EVENT_FIRST_ZONE = 0x20,
    EVENT_FIRST_ANNOTATION = 0x30,
    EVENT_FIRST_POOL = 0x40,
    EVENT_FIRST_COLLECTOR = 0x50,
    EVENT_FIRST_SCRIPT = 0x60,
} ChannelEventKind;

enum {
    CHANNEL_MAX_FRAMES = 1024,
    CHANNEL_MAX_TEXT_BYTES = 4096,
    CHANNEL_MAX_EVENT_BYTES = 12 << 10,

    /* A lane has numbered stack slots. EVENT_STACK fills one, and other events refer to it. */
    CHANNEL_NO_STACK = 0,
    CHANNEL_STACK_SLOTS = 2050,
};

typedef struct {
    uint32_t kind : 8;
    uint32_t words : 12; /* the whole event's length */
    uint32_t slot : 12;
    uint32_t tid;
    uint64_t stamp;
} ChannelEvent;

typedef struct {
    ChannelEvent event;
    uint64_t is_cut;
    uint64_t frames[]; /* leaf first */
} ChannelStack;

/* Comes before the first stack in its lane that has a frame in the module. */
typedef struct {
    ChannelEvent event;
    uint64_t start; /* of its code */
    uint64_t end;
    uint64_t bias;
    uint8_t build_id[32];
    uint64_t build_id_bytes;
    char path[];
} ChannelModule;

typedef struct {
    ChannelEvent event;
    uint64_t size_bytes;
    char arguments[]; /* each ends in a NUL, unless it is cut short */
} ChannelCommand;

typedef struct {
    ChannelEvent event;
    uint64_t address;
    uint64_t size_bytes : 48;
    uint64_t padding_bytes : 16; /* what the allocator adds, if that is known */
} ChannelAllocate;

typedef struct {
    ChannelEvent event;
    uint64_t address;
} ChannelFree;

/* Written just before a fork: the child inherits the blocks and mappings that are live now. */
typedef struct {
    ChannelEvent event;
    uint64_t fork_id;
} ChannelFork;

typedef struct {
    ChannelEvent event;
    uint64_t cpu_ns; /* that the thread has used since its last such event */
    char thread_name[16];
} ChannelCpu;

typedef enum {
    CHANNEL_OWNER_PROGRAM,
    CHANNEL_OWNER_ALLOCATOR,
    CHANNEL_OWNER_AGENT,
    CHANNEL_OWNER_COLLECTOR,
} ChannelOwner;

typedef enum {
    CHANNEL_BACKING_ANONYMOUS,
    CHANNEL_BACKING_FILE,
    CHANNEL_BACKING_SHARED,
} ChannelBacking;

/* Written after the call, and only if it succeeded. By then another thread may have been given the
 * addresses that it unmapped, and have said so. An EVENT_UNMAP therefore ends only the mappings
 * whose `call_stamp` is no later than its own. */
typedef struct {
    ChannelEvent event;
    uint64_t start; /* whole pages */
    uint64_t end;
    uint64_t call_stamp; /* from before a call that unmaps, and from after one that maps */
    uint32_t owner;      /* a ChannelOwner */
    uint32_t backing;    /* a ChannelBacking */
} ChannelMapping;

_Static_assert(sizeof(ChannelEvent) == 16 && sizeof(ChannelStack) == 24 &&
                   sizeof(ChannelModule) == 80 && sizeof(ChannelCommand) == 24 &&
                   sizeof(ChannelAllocate) == 32 && sizeof(ChannelFree) == 24 &&
                   sizeof(ChannelFork) == 24 && sizeof(ChannelCpu) == 40 &&
                   sizeof(ChannelMapping) == 48,
               "the agent and the recorder share these layouts");
