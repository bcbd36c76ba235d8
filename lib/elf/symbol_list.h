/* Collects symbols that may repeat, nest or lack a size, and makes an index of them. */
#pragma once

#include "lib/elf/symbol_index.h"

enum symbol_flags {
    SYMBOL_WEAK = 1,
    SYMBOL_LOCAL = 2,
    SYMBOL_UNSIZED = 4, /* its size is only a limit: it ends where the next one begins */
};

/* Of two names for one address, is `name` the one to show? */
gboolean symbol_is_preferred(const char *name, unsigned flags, const char *other_name,
                             unsigned other_flags);

struct symbol_list;

struct symbol_list *symbol_list_new(void);
void symbol_list_free(struct symbol_list *list);
DEFINE_AUTO(symbol_list, symbol_list_free)

/* Copies the strings. One without a name counts only where none with a name covers it. */
void symbol_list_add(struct symbol_list *list, const struct symbol *symbol, unsigned flags);

/* Call once. `file`, which may be NULL, gives the build id and the segments. */
GBytes *symbol_list_encode(struct symbol_list *list, const struct elf_file *file);
