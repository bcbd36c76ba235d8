/* Unwind tables (include/unwind_table.h) in user space: building, checking and using them. */
#pragma once

#include "include/unwind_table.h"
#include "lib/elf/elf_file.h"

/* Never fails: code that nothing describes has the rule UNWIND_NO_CFI. NULL if all code has. */
GBytes *unwind_table_build(const struct elf_file *file);

/* The size that a table with this header has. */
uint64_t unwind_table_size(const struct unwind_header *header);

/* Whether every index and every rule of an untrusted table is in range. */
gboolean unwind_table_check(GBytes *table, GError **error);

/* The rule for a file offset; never NULL. With no table it is UNWIND_NO_CFI. */
const struct unwind_rule *unwind_table_find(GBytes *table, uint64_t offset);
