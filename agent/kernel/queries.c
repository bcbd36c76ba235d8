#include "agent/kernel/queries.h"

#include "agent/kernel/preflight.h"
#include "lib/base/error.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <sys/mman.h>

/* So few tasks' records fit the smallest ring, with copies of stacks of the usual size. */
#define ITEMS_PER_READ 4
/* Stacks of sleeping threads that one drain may take beyond those that it must. */
#define DRAIN_STACKS_PER_CPU 128

static gboolean iterate(struct probes *probes, const struct bpf_link *link)
{
    auto_fd int fd = bpf_iter_create(bpf_link__fd(link));
    char items[ITEMS_PER_READ];

    if (fd < 0)
        return FALSE;
    for (;;) {
        ssize_t count = read(fd, items, sizeof(items));
        if (count < 0 && errno != EAGAIN && errno != EINTR)
            return FALSE;
        probes_consume(probes);
        if (count == 0)
            return TRUE;
    }
}

gboolean query_tasks(struct probes *probes, enum task_pass pass, uint64_t start_ns, uint64_t now_ns,
                     GError **error)
{
    if (!probes_load_sleepers(probes, error))
        return FALSE;
    probes->control->pass = pass;
    probes->control->window_start_ns = start_ns;
    probes->control->now_ns = now_ns;
    probes->control->unwind_budget = DRAIN_STACKS_PER_CPU * sysconf(_SC_NPROCESSORS_ONLN);
    return iterate(probes, probes->sleepers->links.visit_task) ||
           preflight_explain_refusal("list the tasks", errno, error);
}

gboolean query_file_keys(struct probes *probes, int fd, struct file_keys *keys)
{
    void *mapped = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, fd, 0);

    if (mapped == MAP_FAILED)
        return FALSE;
    gboolean identified = probes_identify(probes, mapped);
    munmap(mapped, 1);
    *keys = probes->control->identified;
    return identified;
}
