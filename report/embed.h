/* Files of the source tree, built into the program. mk/generate.mk has their dependencies. */
#pragma once

/* Defines `name`: the text of the files in `paths`, a string of names with spaces between. */
#define EMBED(name, paths)                                      \
    __asm__(".pushsection .rodata\n" #name ":\n"                \
            ".irp path, " paths "\n.incbin \"\\path\"\n.endr\n" \
            ".byte 0\n.popsection");                            \
    extern const char name[] __attribute__((visibility("hidden")))
