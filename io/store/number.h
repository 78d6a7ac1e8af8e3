// Numbers as files hold them, and their conversion in blocks.
#pragma once

#include "io/shape.h"

#define HOST_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

typedef enum { NUMBER_SIGNED, NUMBER_UNSIGNED, NUMBER_FLOAT } NumberKind;

typedef struct {
    NumberKind kind;
    size_t bytes; // 1, 2, 4 or 8
    bool swapped; // its byte order is not this machine's
} Number;

typedef struct {
    char text[24];
} NumberName;

// "complex int16"
NumberName number_name(Number number, bool is_complex);

// What stored numbers become.
typedef struct {
    Number number;      // a float, a double, or the stored integer; in this machine's byte order
    const float *table; // if not NULL, the value of each stored code
} Target;

// Numbers on a grid, which are `from` bytes apart where they are stored and `to` bytes apart where they go.
typedef struct {
    size_t count;
    ptrdiff_t from, to;
} BlockAxis;

typedef struct {
    size_t rank;
    BlockAxis axes[MAX_RANK + 1]; // the parts of a complex number lie along an axis too
} Block;

// The same block with as few axes as it can have, ordered for writing or for reading: the last has the least stride.
Block block_for_writing(const Block *block);
Block block_for_reading(const Block *block);

// Whether converting would only copy one run of bytes. Such a block may be converted in place.
bool block_is_copy(const Block *block, Number stored, const Target *target);

void block_convert(const Block *block, Number stored, const char *from, const Target *target, char *to);

// The largest magnitude among a block of floats where they have gone, or NaN if there is one.
float block_peak(const Block *block, const char *to);
