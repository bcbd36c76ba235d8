/* When each of several builds was running, so that a user can tell the older from the newer. */
#pragma once

#include "report/annotate/annotator.h"

/*
 * For each of `objects`, a text such as ", oldest, sampled 2027-01-02 03:00:00 to 03:30:00 UTC
 * (30m)", or "" if all are one build. It reads the input again. Free with g_strfreev().
 */
char **builds_describe(const struct annotator *annotator, const object_id *objects, guint count);
