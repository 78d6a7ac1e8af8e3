// Numbers as files hold them, and their conversion.
#pragma once

#include "io/hdf5/shape.h"

#define HOST_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

typedef enum { NUMBER_SIGNED, NUMBER_UNSIGNED, NUMBER_FLOAT } NumberKind;

typedef struct {
    NumberKind kind;
    size_t bytes; // 1, 2, 4 or 8, or 3 for an integer that is read as a float
    bool swapped; // its byte order is not this machine's
} Number;

typedef struct {
    char text[24];
} NumberName;

// "complex int16"
NumberName number_name(Number number, bool is_complex);

// One element of a stored array: a real number, or the two parts of a complex one.
typedef struct {
    Number number;
    size_t parts, bytes;
    size_t offset[2]; // of each part
} Record;

static inline Record record_packed(Number number, size_t parts) {
    return (Record){number, parts, parts * number.bytes, {0, number.bytes}};
}

typedef struct Packing Packing;

// What stored numbers become.
typedef struct {
    Number number;          // a float, a double, or the stored integer; in this machine's byte order
    const float *table;     // if not NULL, the value of each stored code
    const Packing *packing; // if not NULL, what makes values of the stored numbers
} Conversion;

// Numbers on a grid, which are `from` bytes apart where they are stored and `to` bytes apart where they go.
typedef struct {
    size_t count;
    ptrdiff_t from, to;
} LatticeAxis;

typedef struct {
    size_t rank;
    LatticeAxis axes[MAX_RANK + 1]; // the parts of a complex number lie along an axis too
} Lattice;

// The same lattice with as few axes as it can have, ordered for writing or for reading: the last has the least stride.
Lattice lattice_for_writing(const Lattice *lattice);
Lattice lattice_for_reading(const Lattice *lattice);

// Whether the numbers are given as they are stored, but for any packing.
bool conversion_is_none(Number stored, const Conversion *conversion);

// Whether converting would only copy one run of bytes. Such a lattice may be converted in place.
bool lattice_is_copy(const Lattice *lattice, Number stored, const Conversion *conversion);

// Fast where numbers are adjacent on both sides. reorder.h is for those that need no conversion.
void lattice_convert(const Lattice *lattice, Number stored, const char *from, const Conversion *conversion, char *to);

// The largest magnitude among a lattice of floats where they have gone, or NaN if there is one.
float lattice_peak(const Lattice *lattice, const char *to);
