#include "agent/files/catcher.h"

#include "agent/kernel/slices.h"
#include "lib/base/error.h"

#include <poll.h>
#include <sys/eventfd.h>

#define MAX_CAUGHT 128

struct caught {
    uint32_t number;
    gboolean old; /* a drain has passed */
    struct hold hold;
};

struct catcher {
    hold_function *take_hold;
    const void *context;
    GThread *thread;
    int stop_fd;
    GMutex lock; /* over the rest */
    struct ring_buffer *ring;
    struct caught caught[MAX_CAUGHT];
    unsigned n_caught;
};

static struct hold remove_at(struct catcher *catcher, unsigned index)
{
    struct hold hold = catcher->caught[index].hold;

    catcher->caught[index] = catcher->caught[--catcher->n_caught];
    return hold;
}

static void let_go(struct hold hold)
{
    fd_clear(&hold.file);
    fd_clear(&hold.root);
}

static int on_record(void *context, void *data, [[maybe_unused]] size_t size)
{
    struct catcher *catcher = context;
    const struct file_record *record = data;

    if (catcher->n_caught < MAX_CAUGHT)
        catcher->caught[catcher->n_caught++] =
            (struct caught){record->number, FALSE, catcher->take_hold(catcher->context, record)};
    return 0;
}

static void *run(void *context)
{
    struct catcher *catcher = context;
    struct pollfd waits[] = {{.fd = catcher->stop_fd, .events = POLLIN},
                             {.fd = ring_buffer__epoll_fd(catcher->ring), .events = POLLIN}};

    ask_for_short_slices();
    while (poll(waits, G_N_ELEMENTS(waits), -1) < 0 || !waits[0].revents) {
        g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&catcher->lock);
        ring_buffer__consume(catcher->ring);
    }
    return NULL;
}

struct catcher *catcher_new(struct probes *probes, hold_function *take_hold, const void *context,
                            GError **error)
{
    struct catcher *catcher = g_new0(struct catcher, 1);

    catcher->take_hold = take_hold;
    catcher->context = context;
    g_mutex_init(&catcher->lock);
    catcher->stop_fd = eventfd(0, EFD_CLOEXEC);
    catcher->ring =
        ring_buffer__new(bpf_map__fd(probes->programs->maps.catch_ring), on_record, catcher, NULL);
    if (catcher->stop_fd < 0 || !catcher->ring)
        fail_errno(error, "cannot watch for new files");
    else if ((catcher->thread = g_thread_try_new("lookback-catch", run, catcher, error)))
        return catcher;
    catcher_free(catcher);
    return NULL;
}

void catcher_free(struct catcher *catcher)
{
    if (catcher->thread) {
        eventfd_write(catcher->stop_fd, 1);
        g_thread_join(catcher->thread);
    }
    while (catcher->n_caught)
        let_go(remove_at(catcher, 0));
    ring_buffer__free(catcher->ring);
    fd_clear(&catcher->stop_fd);
    g_mutex_clear(&catcher->lock);
    g_free(catcher);
}

struct hold catcher_take(struct catcher *catcher, const struct file_record *record)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&catcher->lock);

    ring_buffer__consume(catcher->ring);
    for (unsigned i = 0; i < catcher->n_caught; i++)
        if (catcher->caught[i].number == record->number)
            return remove_at(catcher, i);
    return catcher->take_hold(catcher->context, record);
}

void catcher_tick(struct catcher *catcher)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&catcher->lock);

    for (unsigned i = catcher->n_caught; i-- > 0;) {
        if (catcher->caught[i].old)
            let_go(remove_at(catcher, i));
        else
            catcher->caught[i].old = TRUE;
    }
}
