/* Logs the time of day every 50 ms. Usage: clock COUNT */
#include <sonde.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    for (long left = argc > 1 ? atol(argv[1]) : 0; left > 0; left--) {
        struct timespec now;
        clock_gettime(CLOCK_REALTIME, &now);
        SONDE_MESSAGEF(SONDE_INFO, "at %ld.%09ld", now.tv_sec, now.tv_nsec);
        usleep(50000);
    }
    return 0;
}
