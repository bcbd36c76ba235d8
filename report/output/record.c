#include "report/output/record.h"

#include "report/output/json.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static void print_csv_text(const char *text)
{
    char first = text[strspn(text, " ")];
    /* Some spreadsheets split at semicolons, which would start a new cell inside a name. */
    gboolean quoted = strpbrk(text, ",;\"\r\n") != NULL;
    if (quoted)
        putchar('"');
    if (first && strchr("=+-@\t\r", first))
        putchar('\'');
    for (const char *c = text; *c; c++) {
        if (*c == '"')
            putchar_unlocked('"');
        putchar_unlocked(*c);
    }
    if (quoted)
        putchar('"');
}

void record_member(struct record *record, const char *name)
{
    fputs_unlocked(record->fields++ ? ", " : "{", stdout);
    json_print_text(name);
    fputs_unlocked(": ", stdout);
}

/* Prints what comes before a value. Among titles, that is all, and the result is FALSE. */
static gboolean begin(struct record *record, const char *name)
{
    if (record->form == RECORD_JSON)
        record_member(record, name);
    else if (record->fields++)
        putchar(',');
    if (record->form == RECORD_CSV_TITLES)
        print_csv_text(name);
    return record->form != RECORD_CSV_TITLES;
}

void record_text(struct record *record, const char *name, const char *text)
{
    if (!begin(record, name))
        return;
    if (record->form == RECORD_CSV)
        print_csv_text(text ?: "");
    else if (text)
        json_print_text(text);
    else
        fputs("null", stdout);
}

void record_count(struct record *record, const char *name, uint64_t count)
{
    if (begin(record, name))
        printf("%" PRIu64, count);
}

void record_real(struct record *record, const char *name, double real)
{
    if (!isfinite(real))
        record_text(record, name, NULL);
    else if (begin(record, name))
        printf(record->form == RECORD_JSON ? "%.15g" : "%.4f", real);
}

void record_flag(struct record *record, const char *name, gboolean flag)
{
    if (record->form != RECORD_JSON)
        record_count(record, name, flag != 0);
    else if (begin(record, name))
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
    putchar(record->form == RECORD_JSON ? '}' : '\n');
    record->fields = 0;
}
