#include "agent/kernel/sampler.h"

#include "lib/base/auto.h"

#include <errno.h>
#include <glib-unix.h>
#include <linux/netlink.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#define CPU_ONLINE_MESSAGE "online@/devices/system/cpu/cpu"
/*
 * Timers keep the phase in which they start. Two CPUs that always stopped for their samples at the
 * same moment would never see each other write a contended line.
 */
#define STAGGER_US 80

struct sampler {
    struct perf_event_attr attr, leader; /* the leader's size is 0 if there is none */
    gboolean *cpus;                      /* NULL for all */
    int *leaders;                        /* by CPU */
    const struct bpf_program *program;
    uint64_t cookie;
    int n_cpus;
    struct bpf_link **links; /* by CPU; each owns its perf event */
    int uevents;
    guint watch;
};

static int open_event(struct perf_event_attr *attr, int cpu, int leader)
{
    return (int)syscall(SYS_perf_event_open, attr, -1, cpu, leader, PERF_FLAG_FD_CLOEXEC);
}

/* Returns 0 or an errno. A CPU that is offline is no error. */
static int open_on_cpu(struct sampler *sampler, int cpu)
{
    LIBBPF_OPTS(bpf_perf_event_opts, options, .bpf_cookie = sampler->cookie);

    g_clear_pointer(&sampler->links[cpu], bpf_link__destroy);
    fd_clear(&sampler->leaders[cpu]);
    if (sampler->cpus && !sampler->cpus[cpu])
        return 0;
    if (sampler->leader.size && (sampler->leaders[cpu] = open_event(&sampler->leader, cpu, -1)) < 0)
        return errno == ENODEV ? 0 : errno;
    auto_fd int event = open_event(&sampler->attr, cpu, sampler->leaders[cpu]);
    if (event < 0)
        return errno == ENODEV ? 0 : errno;
    sampler->links[cpu] = bpf_program__attach_perf_event_opts(sampler->program, event, &options);
    if (!sampler->links[cpu])
        return errno;
    g_steal_fd(&event);
    return 0;
}

static int open_on_all_cpus(struct sampler *sampler)
{
    int opened = 0;

    for (int cpu = 0; cpu < sampler->n_cpus; cpu++) {
        if (cpu > 0 && sampler->links[cpu - 1])
            g_usleep(STAGGER_US);
        int cause = open_on_cpu(sampler, cpu);
        if (cause)
            return cause;
        opened += sampler->links[cpu] != NULL;
    }
    return opened ? 0 : ENODEV;
}

/* An event dies when its CPU goes offline, and does not come back with it. */
static gboolean on_uevent(int fd, GIOCondition, void *context)
{
    struct sampler *sampler = context;
    char message[64] = "";
    guint64 cpu;

    if (recv(fd, message, sizeof(message) - 1, 0) < 0 && errno == ENOBUFS)
        open_on_all_cpus(sampler);
    else if (g_str_has_prefix(message, CPU_ONLINE_MESSAGE) &&
             g_ascii_string_to_unsigned(message + strlen(CPU_ONLINE_MESSAGE), 10, 0,
                                        sampler->n_cpus - 1, &cpu, NULL))
        open_on_cpu(sampler, (int)cpu);
    return G_SOURCE_CONTINUE;
}

static void watch_cpus(struct sampler *sampler)
{
    struct sockaddr_nl kernel = {.nl_family = AF_NETLINK, .nl_groups = 1};

    sampler->uevents =
        socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_KOBJECT_UEVENT);
    if (sampler->uevents >= 0 &&
        bind(sampler->uevents, (struct sockaddr *)&kernel, sizeof(kernel)) == 0)
        sampler->watch = g_unix_fd_add(sampler->uevents, G_IO_IN, on_uevent, sampler);
    else
        g_message("CPUs that come online later will not be sampled: no uevent socket: %s",
                  g_strerror(errno));
}

struct sampler *sampler_new(const struct perf_event_attr *attr, const struct bpf_program *program,
                            uint64_t cookie)
{
    return sampler_new_on(NULL, NULL, attr, program, cookie);
}

struct sampler *sampler_new_on(const gboolean *cpus, const struct perf_event_attr *leader,
                               const struct perf_event_attr *attr,
                               const struct bpf_program *program, uint64_t cookie)
{
    struct sampler *sampler = g_new0(struct sampler, 1);

    sampler->attr = *attr;
    sampler->attr.size = sizeof(*attr);
    sampler->attr.disabled = 1;
    sampler->program = program;
    sampler->cookie = cookie;
    sampler->n_cpus = libbpf_num_possible_cpus();
    sampler->links = g_new0(struct bpf_link *, sampler->n_cpus);
    sampler->cpus = g_memdup2(cpus, sampler->n_cpus * sizeof(*cpus));
    sampler->leaders = g_new(int, sampler->n_cpus);
    for (int cpu = 0; cpu < sampler->n_cpus; cpu++)
        sampler->leaders[cpu] = -1;
    if (leader)
        sampler->leader = *leader;
    watch_cpus(sampler);
    int cause = open_on_all_cpus(sampler);
    if (!cause)
        return sampler;
    sampler_free(sampler);
    errno = cause;
    return NULL;
}

void sampler_free(struct sampler *sampler)
{
    g_clear_handle_id(&sampler->watch, g_source_remove);
    fd_clear(&sampler->uevents);
    for (int cpu = 0; cpu < sampler->n_cpus; cpu++) {
        bpf_link__destroy(sampler->links[cpu]);
        fd_clear(&sampler->leaders[cpu]);
    }
    g_free(sampler->leaders);
    g_free(sampler->cpus);
    g_free(sampler->links);
    g_free(sampler);
}
