/* The source for clickhouse:// and clickhouses:// inputs. The server selects and sums. */
#pragma once

#include "report/input/source.h"

gboolean clickhouse_read(const char *url, struct sink *sink, GError **error);

/*
 * For a view that only offers threads, containers and hosts as extras. A fleet has too many, so
 * they are taken out of `needs` unless --host or --pod narrows it down. Labels stay.
 */
unsigned clickhouse_trim_needs(const struct selection *selection, unsigned needs);
