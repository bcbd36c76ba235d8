/* perf.data as a source. docs/perf-data.md says what is read, and how. */
#pragma once

#include "report/input/source.h"

gboolean perf_data_read(const char *input, struct sink *sink, GError **error);

/* As perf_data_read(), and each sampled binary that is found is kept in the folder `binaries`. */
gboolean perf_data_import(const char *input, struct sink *sink, const char *binaries,
                          GError **error);
