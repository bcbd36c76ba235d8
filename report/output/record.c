#include "report/output/record.h"

#include "report/output/json.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

void record_member(struct record *record, const char *name)
{
    fputs_unlocked(record->line.fields++ ? ", " : "{", stdout);
    json_print_text(name);
    fputs_unlocked(": ", stdout);
}

/* Prints what comes before the value or, among titles, what stands for it. Returns the form. */
static enum record_form begin(struct record *record, const char *name)
{
    if (record->form == RECORD_JSON)
        record_member(record, name);
    else if (record->form == RECORD_CSV_TITLES)
        csv_text(&record->line, name);
    return record->form;
}

void record_text(struct record *record, const char *name, const char *text)
{
    enum record_form form = begin(record, name);
    if (form == RECORD_CSV)
        csv_text(&record->line, text ?: "");
    else if (form == RECORD_JSON && text)
        json_print_text(text);
    else if (form == RECORD_JSON)
        fputs("null", stdout);
}

void record_count(struct record *record, const char *name, uint64_t count)
{
    enum record_form form = begin(record, name);
    if (form == RECORD_CSV)
        csv_count(&record->line, count);
    else if (form == RECORD_JSON)
        printf("%" PRIu64, count);
}

void record_real(struct record *record, const char *name, double real)
{
    if (!isfinite(real))
        record_text(record, name, NULL);
    else if (begin(record, name) == RECORD_CSV)
        csv_real(&record->line, real);
    else if (record->form == RECORD_JSON)
        printf("%.15g", real);
}

void record_flag(struct record *record, const char *name, gboolean flag)
{
    enum record_form form = begin(record, name);
    if (form == RECORD_CSV)
        csv_count(&record->line, flag != 0);
    else if (form == RECORD_JSON)
        fputs(flag ? "true" : "false", stdout);
}

void record_address(struct record *record, const char *name, uint64_t address)
{
    char text[sizeof "0xffffffffffffffff"];
    snprintf(text, sizeof text, "0x%" PRIx64, address);
    record_text(record, name, text);
}

void record_end(struct record *record)
{
    if (record->form == RECORD_JSON)
        putchar('}');
    else
        csv_end(&record->line);
    record->line.fields = 0;
}
