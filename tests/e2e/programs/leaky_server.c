/* Echoes bytes to one client on the loopback interface, and never exits by itself. Its heap has a
 * start-up table, a cache that levels off, churn, and a leak that stays smaller than the first two.
 * Everything is allocated through a wrapper. */
#include "common.h"

#include <arpa/inet.h>
#include <sys/socket.h>

enum {
    LEAK_BYTES = 100000
};

FRAME static void *xmalloc(size_t size)
{
    return keep(malloc(size));
}

FRAME static void load_table(void)
{
    for (int i = 0; i < 4000; i++)
        xmalloc(100000);
}

FRAME static void cache_reply(size_t request)
{
    static void *cache[200];
    void **slot = &cache[request % COUNT_OF(cache)];
    free(*slot);
    *slot = xmalloc(1000000);
}

FRAME static void parse_request(void)
{
    static void *latest;
    free(latest);
    latest = xmalloc(4000000);
}

FRAME static void log_request(void)
{
    xmalloc(LEAK_BYTES);
}

static int accept_client(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t length = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    CHECK(bind(listener, (struct sockaddr *)&address, length) == 0 && listen(listener, 1) == 0);
    CHECK(getsockname(listener, (struct sockaddr *)&address, &length) == 0);
    report("port", ntohs(address.sin_port));
    return accept(listener, NULL, NULL);
}

int main(void)
{
    load_table();
    int client = accept_client();
    char byte;
    for (size_t request = 0; read(client, &byte, 1) == 1; request++) {
        parse_request();
        cache_reply(request);
        log_request();
        CHECK(write(client, &byte, 1) == 1);
    }
    pause();
}
