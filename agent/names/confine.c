#include "agent/names/confine.h"

#include "lib/base/auto.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <linux/fs.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#define NOBODY 65534

static gboolean set_limit(int resource, uint64_t value)
{
    struct rlimit limit;

    if (getrlimit(resource, &limit))
        return FALSE;
    limit.rlim_cur = limit.rlim_max = MIN(limit.rlim_max, value);
    return !setrlimit(resource, &limit);
}

static gboolean set_limits(unsigned seconds, uint64_t memory_bytes, uint64_t file_bytes)
{
    auto_fd int score = open("/proc/self/oom_score_adj", O_WRONLY);
    g_autofree char *pages = NULL;

    /* Should memory run short, this process is the one to lose. */
    [[maybe_unused]] ssize_t written = write(score, "1000", 4);
    alarm(seconds);
    return g_file_get_contents("/proc/self/statm", &pages, NULL, NULL) &&
           set_limit(RLIMIT_AS, g_ascii_strtoull(pages, NULL, 10) * getpagesize() + memory_bytes) &&
           set_limit(RLIMIT_FSIZE, file_bytes) && set_limit(RLIMIT_CORE, 0);
}

/*
 * The user stays if the agent, which has the same capabilities, could then no longer kill this
 * process, or if a user namespace lacks nobody. The filter leaves little use for a user anyway.
 */
static gboolean drop_privileges(void)
{
    const uint32_t needed = 1U << CAP_SETUID | 1U << CAP_SETGID | 1U << CAP_KILL;
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct held[_LINUX_CAPABILITY_U32S_3], none[G_N_ELEMENTS(held)] = {};

    if (syscall(SYS_capget, &header, held))
        return FALSE;
    if ((held[0].effective & needed) == needed && !setgroups(0, NULL) &&
        !setresgid(NOBODY, NOBODY, NOBODY) && setresuid(NOBODY, NOBODY, NOBODY) && errno != EINVAL)
        return FALSE;
    return !syscall(SYS_capset, &header, none) && !prctl(PR_SET_DUMPABLE, 0);
}

/* Others fail and do not kill: libraries try some, such as sysinfo(), that they can do without. */
static gboolean filter_system_calls(void)
{
    static const int allowed[] = {
        SCMP_SYS(read),       SCMP_SYS(pread64),
        SCMP_SYS(write),      SCMP_SYS(close),
        SCMP_SYS(sendfile),   SCMP_SYS(ftruncate),
        SCMP_SYS(brk),        SCMP_SYS(munmap),
        SCMP_SYS(mremap),     SCMP_SYS(exit),
        SCMP_SYS(exit_group), SCMP_SYS(sigaltstack), /* AddressSanitizer needs it to exit */
    };
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(EPERM));
    int failed = !filter;

    for (size_t i = 0; i < G_N_ELEMENTS(allowed); i++)
        failed |= seccomp_rule_add(filter, SCMP_ACT_ALLOW, allowed[i], 0);
    failed |= seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(mmap), 1,
                               SCMP_A2(SCMP_CMP_MASKED_EQ, PROT_EXEC, 0));
    failed |= seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(ioctl), 1,
                               SCMP_A1(SCMP_CMP_EQ, FICLONE, 0));
    failed = failed || seccomp_load(filter);
    seccomp_release(filter);
    return !failed;
}

gboolean confine(pid_t parent, unsigned seconds, uint64_t memory_bytes, uint64_t file_bytes)
{
    /* A change of user clears the signal, and the parent may have died before it is set. */
    return set_limits(seconds, memory_bytes, file_bytes) && drop_privileges() &&
           !prctl(PR_SET_PDEATHSIG, SIGKILL) && getppid() == parent && filter_system_calls();
}
