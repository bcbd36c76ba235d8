/*
 * Libraries that most commands never call are opened at their first call, since loading them all
 * takes longer than a small report. mk/generate.mk lists them; stubs_x86_64.S stands in for them.
 */
#pragma once

struct lazy_function {
    void *address; /* where the stub jumps */
    const char *library, *name;
};

/* Sets and returns the function's real address. The stub has no way to fail, so this exits. */
void *lazy_bind(struct lazy_function *function);
