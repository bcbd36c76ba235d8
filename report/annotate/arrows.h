/* The jump arrows beside a listing. All jumps to one label share a lane. */
#pragma once

#include "report/annotate/annotation.h"

struct arrows;

/* Joins only instructions that are `shown`. Where lanes run out, the shorter jumps get them. */
struct arrows *arrows_new(const struct annotation *annotation, const gboolean *shown);
void arrows_free(struct arrows *arrows);
DEFINE_AUTO(arrows, arrows_free)

/* The text beside an instruction, and beside a line just above it. Valid until the next call. */
const char *arrows_beside(struct arrows *arrows, guint instruction);
const char *arrows_above(struct arrows *arrows, guint instruction);
