#include "agent/systemd.h"

#include "lib/base/auto.h"
#include "lib/base/units.h"

#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#define FEEDS_PER_PERIOD 3
#define US_PER_MS (NS_PER_MS / NS_PER_US)

void systemd_notify(const char *state)
{
    const char *path = g_getenv("NOTIFY_SOCKET");
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (!path || strlen(path) >= sizeof(address.sun_path))
        return;
    g_strlcpy(address.sun_path, path, sizeof(address.sun_path));
    if (*path == '@')
        address.sun_path[0] = '\0';
    auto_fd int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    sendto(fd, state, strlen(state), MSG_DONTWAIT | MSG_NOSIGNAL, (struct sockaddr *)&address,
           offsetof(struct sockaddr_un, sun_path) + strlen(path));
}

static gboolean feed(void *)
{
    systemd_notify("WATCHDOG=1");
    return G_SOURCE_CONTINUE;
}

guint systemd_feed_watchdog(void)
{
    guint64 period_us = g_ascii_strtoull(g_getenv("WATCHDOG_USEC") ?: "0", NULL, 10);
    guint64 every_ms = MIN(period_us / US_PER_MS / FEEDS_PER_PERIOD, G_MAXUINT);
    return every_ms ? g_timeout_add_full(G_PRIORITY_HIGH, (guint)every_ms, feed, NULL, NULL) : 0;
}
