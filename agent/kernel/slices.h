#pragma once

/*
 * A new file must be opened before its process exits. From Linux 6.12 a short time slice gets the
 * calling thread a busy CPU sooner, and no larger share of it.
 */
void ask_for_short_slices(void);
