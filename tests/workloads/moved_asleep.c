/*
 * moved_asleep WORK_MS SLEEP_MS: works beside a rival on one CPU, and sleeps. If it has had more
 * than its share, it is still on the run queue when the rival moves it to another CPU.
 */
#include "tests/workloads/timing.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

static cpu_set_t home, elsewhere;
static atomic_bool asleep;

[[noreturn]] static void *rival(void *)
{
    for (;;)
        if (atomic_exchange(&asleep, false))
            sched_setaffinity(getpid(), sizeof(elsewhere), &elsewhere);
}

FRAME void in_sleep(uint64_t ns)
{
    asleep = true;
    sleep_ns(ns);
    STAY();
}

int main(int, char **argv)
{
    int cpu = sched_getcpu();
    pthread_t thread;

    sched_getaffinity(0, sizeof(elsewhere), &elsewhere);
    CPU_CLR(cpu, &elsewhere);
    CPU_SET(cpu, &home);
    sched_setaffinity(0, sizeof(home), &home);
    pthread_create(&thread, NULL, rival, NULL);
    FOR_CPU_NS (atoi(argv[1]) * MS)
        spin(1000);
    in_sleep(atoi(argv[2]) * MS);
    return 0;
}
