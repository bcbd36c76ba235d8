/* The picture of a line's 64 bytes. */
#pragma once

#include "report/c2c/model.h"
#include "report/output/page.h"

/* A strip for each thread; threads that use the same bytes in the same way share one. */
void c2c_write_bytes(struct page *page, const struct c2c_line *line);
