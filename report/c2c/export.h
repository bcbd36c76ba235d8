/* c2c's lines for scripts, on stdout. */
#pragma once

#include "report/c2c/model.h"

void c2c_print_json(const struct c2c *c2c, char **header);
/* A record for each row, with its line's rank, address and verdict. */
void c2c_print_csv(const struct c2c *c2c);
