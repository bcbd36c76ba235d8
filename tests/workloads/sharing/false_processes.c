/* Two processes count in one shared page, which each maps at its own address. */
#include "pair.h"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define PAGE 4096L

static struct slot {
    APART atomic_long count;
} *slots;

static inline void step(int side)
{
    slots[side].count++;
}

int main(int argc, char **argv)
{
    int fd = memfd_create("scoreboard", 0);
    struct slot *views[SIDES];

    if (ftruncate(fd, 2 * PAGE))
        return 1;
    for (int side = 0; side < SIDES; side++)
        views[side] = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, PAGE);
    set_deadline(argc, argv);
    intptr_t side = fork() == 0;
    slots = views[side];
    work((void *)side);
    wait(NULL);
    return 0;
}
