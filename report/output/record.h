/*
 * Named fields on stdout, as a JSON object or a line of CSV. One function that writes a row's
 * fields thus serves both formats, and a result of any length is printed without being built.
 */
#pragma once

#include <glib.h>
#include <stdint.h>

enum record_form {
    RECORD_JSON,
    RECORD_CSV, /* as in RFC 4180; what a spreadsheet would run as a formula gets a ' in front */
    RECORD_CSV_TITLES, /* the fields' names in place of their values */
};

/* Start from `struct record record = {.form = FORM}`. */
struct record {
    enum record_form form;
    guint fields;
};

/* Names and text must be printable. NULL and NAN are null in JSON, and empty in CSV. */
void record_text(struct record *record, const char *name, const char *text);
void record_count(struct record *record, const char *name, uint64_t count);
void record_real(struct record *record, const char *name, double real);
void record_flag(struct record *record, const char *name, gboolean flag);
/* As text in hex, since a kernel's addresses do not fit the numbers of most JSON readers. */
void record_address(struct record *record, const char *name, uint64_t address);

/* JSON only: begins a member, whose value the caller prints. */
void record_member(struct record *record, const char *name);

/* Closes the object, which must have a member, or ends the line. `record` then starts the next. */
void record_end(struct record *record);
