/* A catalog's names as they are shown: printable and demangled, each worked out at first use. */
#pragma once

#include "report/input/selection.h"

struct names;

/* `catalog` is borrowed, and may grow. Names live as long as the `struct names`. */
struct names *names_new(const struct catalog *catalog);
void names_free(struct names *names);
DEFINE_AUTO(names, names_free)

const char *names_function(struct names *names, function_id function);
const char *names_object(struct names *names, object_id object);
const char *names_text(struct names *names, string_id string);

/* Whether --dsos and --symbols keep the function. Pass the same selection each time. */
gboolean names_function_is_listed(struct names *names, const struct selection *selection,
                                  function_id function);

/* Printable and, for C++ and Rust, demangled without its parameters, as perf shows it. */
char *symbol_display_name(const char *mangled);
