#include "agent/kernel/slices.h"

#include "lib/base/units.h"

#include <linux/sched.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The first version of sched_setattr(2)'s struct; the kernel's header clashes with libc's. */
struct scheduling {
    uint32_t size, policy;
    uint64_t flags;
    int32_t nice;
    uint32_t priority;
    uint64_t runtime_ns, deadline_ns, period_ns;
};

void ask_for_short_slices(void)
{
    struct scheduling now;

    if (syscall(SYS_sched_getattr, 0, &now, sizeof(now), 0) != 0 || now.policy != SCHED_NORMAL)
        return;
    now.runtime_ns = 100 * NS_PER_US;
    syscall(SYS_sched_setattr, 0, &now, 0);
}
