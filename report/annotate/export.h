/* An annotation, or a comparison of two, for scripts. CSV's `header` goes to stderr. */
#pragma once

#include "report/annotate/cells.h"
#include "report/annotate/comparison.h"

void annotation_print_json(const struct view *view, char **header);
void annotation_print_csv(const struct annotation *annotation, char **header);

void comparison_print_json(const struct comparison *comparison, char **header);
void comparison_print_csv(const struct comparison *comparison, char **header);
