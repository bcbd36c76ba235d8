/* Scope-bound cleanup for this project's structs and for file descriptors. */
#pragma once

#include <glib.h>
#include <unistd.h>

/* After DEFINE_AUTO(thing, thing_free), `g_autoptr(thing) t` is a scope-bound `struct thing *`. */
#define DEFINE_AUTO(tag, release)                                       \
    typedef struct tag *tag##_autoptr;                                  \
    static inline void glib_autoptr_cleanup_##tag(struct tag **pointer) \
    {                                                                   \
        if (*pointer)                                                   \
            release(*pointer);                                          \
    }

static inline void fd_clear(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

/* `auto_fd int fd = open(...)` is closed at the end of its scope, unless g_steal_fd() took it. */
#define auto_fd __attribute__((cleanup(fd_clear)))
