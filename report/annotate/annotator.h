/* What all annotations of one profile share. */
#pragma once

#include "lib/elf/symbol_index.h"
#include "report/annotate/annotate.h"
#include "report/debug/debug.h"

struct annotator {
    struct profile *profile;
    struct selection *loaded; /* what the profile is of; NULL if that is borrowed */
    const struct catalog *catalog;
    struct debug *debug;
    GArray *events;                  /* struct shown_event, in column order */
    event_id off_cpu;                /* 0 if it was not recorded */
    struct annotate_options options; /* the TUI changes this copy */
    const struct marks *marks;       /* or NULL */
    GHashTable *sources;             /* "OBJECT:PATH" -> struct source_file */
    struct symbol_index *kallsyms;   /* once the running kernel has been read */
};

/* `profile`, and what `options` points to, are borrowed. With no `events`, all are shown. */
struct annotator *annotator_new(struct profile *profile, char **events,
                                const struct annotate_options *options, GError **error);
/* Loads a profile of its own, in which `dsos` and `symbols` leave out no sample. */
struct annotator *annotator_load(const struct selection *selection,
                                 const struct annotate_options *options, GError **error);
void annotator_free(struct annotator *annotator);
DEFINE_AUTO(annotator, annotator_free)

/* Whether two objects hold the same code, as one file does under two paths. */
gboolean objects_are_alike(const struct catalog *catalog, object_id a, object_id b);

/* Adds the profile's header lines, each after `prefix`. */
void annotator_describe(const struct annotator *annotator, const char *prefix, GStrvBuilder *lines);
