/* Instruction lengths in 64-bit mode, from the opcode maps in volume 2 of Intel's manual. */
#include "lib/insn/decode.h"

/*
 * What follows each opcode:
 *   .  nothing       m  ModRM                 p  (a prefix)     x  (invalid)
 *   b  8 bits        B  ModRM, 8 bits         w  16 bits        e  24 bits      d  32 bits
 *   z  16 or 32      Z  ModRM, 16 or 32       v  16, 32 or 64   a  an address
 *   t  ModRM, and 8 bits for TEST             T  ModRM, and 16 or 32 for TEST
 *   r  a ModRM that always names registers    *  an escape to another map
 */
[[gnu::nonstring]]
static const char one_byte_map[256] = "mmmmbzxxmmmmbzx*"
                                      "mmmmbzxxmmmmbzxx"
                                      "mmmmbzpxmmmmbzpx"
                                      "mmmmbzpxmmmmbzpx"
                                      "pppppppppppppppp"
                                      "................"
                                      "xx*mppppzZbB...."
                                      "bbbbbbbbbbbbbbbb"
                                      "BZxBmmmmmmmmmmm*"
                                      "..........x....."
                                      "aaaa....bz......"
                                      "bbbbbbbbvvvvvvvv"
                                      "BBw.**BZe.w..bx."
                                      "mmmmxxx.mmmmmmmm"
                                      "bbbbbbbbddxb...."
                                      "p.pp..tT......mm";

[[gnu::nonstring]]
static const char two_byte_map[256] = "mmmmx.....x.xm.B"
                                      "mmmmmmmmmmmmmmmm"
                                      "rrrrxxxxmmmmmmmm"
                                      "......x.*x*xxxxx"
                                      "mmmmmmmmmmmmmmmm"
                                      "mmmmmmmmmmmmmmmm"
                                      "mmmmmmmmmmmmmmmm"
                                      "BBBBmmm.mmxxmmmm"
                                      "dddddddddddddddd"
                                      "mmmmmmmmmmmmmmmm"
                                      "...mBmmm...mBmmm"
                                      "mmmmmmmmmmBmmmmm"
                                      "mmBmBBBm........"
                                      "mmmmmmmmmmmmmmmm"
                                      "mmmmmmmmmmmmmmmm"
                                      "mmmmmmmmmmmmmmmm";

struct cursor {
    const uint8_t *code;
    size_t size, at;
    gboolean operand_16, address_32, wide;
};

/* Zeros lie past the end. The caller compares the final position with the size. */
static uint8_t peek(const struct cursor *cursor)
{
    return cursor->at < cursor->size ? cursor->code[cursor->at] : 0;
}

static uint8_t take(struct cursor *cursor)
{
    uint8_t byte = peek(cursor);

    cursor->at++;
    return byte;
}

static void skip_prefixes(struct cursor *cursor)
{
    while (one_byte_map[peek(cursor)] == 'p') {
        uint8_t prefix = take(cursor);
        cursor->operand_16 |= prefix == 0x66;
        cursor->address_32 |= prefix == 0x67;
        cursor->wide = (prefix & 0xf8) == 0x48; /* REX counts only as the last prefix */
    }
}

/* The form of an opcode behind a VEX, EVEX or XOP prefix, of which `rest` bytes are unread. */
static char vector_form(struct cursor *cursor, unsigned map, unsigned rest)
{
    cursor->at += rest;
    uint8_t opcode = take(cursor);

    switch (map) {
    case 1:
        return opcode == 0x77 ? '.' : two_byte_map[opcode] == 'B' ? 'B' : 'm';
    case 2:
    case 5:
    case 6:
    case 9:
        return 'm';
    case 3:
    case 8:
        return 'B';
    case 10:
        return 'Z';
    default:
        return 'x';
    }
}

static char escaped_form(struct cursor *cursor)
{
    uint8_t opcode = take(cursor);

    if (two_byte_map[opcode] != '*')
        return two_byte_map[opcode];
    cursor->at++;
    return opcode == 0x3a ? 'B' : 'm';
}

static char read_form(struct cursor *cursor)
{
    uint8_t opcode = take(cursor);

    switch (opcode) {
    case 0x0f:
        return escaped_form(cursor);
    case 0xc5:
        return vector_form(cursor, 1, 1);
    case 0xc4:
        return vector_form(cursor, peek(cursor) & 0x1f, 2);
    case 0x62:
        return vector_form(cursor, peek(cursor) & 0x07, 3);
    case 0x8f: /* POP, or AMD's XOP prefix */
        return (peek(cursor) & 0x1f) < 8 ? 'm' : vector_form(cursor, peek(cursor) & 0x1f, 2);
    default:
        return one_byte_map[opcode];
    }
}

static void skip_modrm(struct cursor *cursor)
{
    uint8_t modrm = take(cursor);
    unsigned mode = modrm >> 6, base = modrm & 7;

    if (mode == 3)
        return;
    if (base == 4)
        base = take(cursor) & 7;
    if (mode == 1)
        cursor->at += 1;
    else if (mode == 2 || base == 5)
        cursor->at += 4;
}

static unsigned immediate_size(const struct cursor *cursor, char form)
{
    unsigned word = cursor->operand_16 && !cursor->wide ? 2 : 4;

    switch (form) {
    case 'b':
    case 'B':
    case 't':
    case 'r':
        return 1;
    case 'w':
        return 2;
    case 'e':
        return 3;
    case 'd':
        return 4;
    case 'z':
    case 'Z':
    case 'T':
        return word;
    case 'v':
        return cursor->wide ? 8 : word;
    case 'a':
        return cursor->address_32 ? 4 : 8;
    default:
        return 0;
    }
}

uint32_t insn_length(const uint8_t *code, size_t size)
{
    struct cursor cursor = {.code = code, .size = MIN(size, INSN_MAX_LENGTH)};

    skip_prefixes(&cursor);
    char form = read_form(&cursor);
    if (form == 'x')
        return 0;
    if ((form == 't' || form == 'T') && (peek(&cursor) & 0x30))
        form = 'm';
    if (form == 'm' || form == 'B' || form == 'Z' || form == 't' || form == 'T')
        skip_modrm(&cursor);
    cursor.at += immediate_size(&cursor, form);
    return cursor.at <= cursor.size ? cursor.at : 0;
}
