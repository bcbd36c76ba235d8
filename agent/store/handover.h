/*
 * Clears an output folder for a new `record` run, in a way that can be undone: the earlier run
 * moves to PATH.old, and the one before that into a hidden folder there. Other files stay.
 */
#pragma once

#include "agent/store/folder.h"

struct handover;

/* `folder` must outlive the handover. After a failure every file is where it was. */
struct handover *handover_begin(struct folder *folder, GError **error);

/* Each frees the handover. The first deletes the oldest run; the second puts both back. */
void handover_commit(struct handover *handover);
void handover_undo(struct handover *handover);
