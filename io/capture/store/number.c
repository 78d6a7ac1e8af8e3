#include "io/capture/store/number.h"

#include "pipeline/base/numeric.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

NumberName number_name(Number number, bool is_complex) {
    static const char *const kinds[] = {"int", "uint", "float"};
    NumberName name;
    snprintf(name.text, sizeof name.text, "%s%s%zu", is_complex ? "complex " : "", kinds[number.kind],
             8 * number.bytes);
    return name;
}

static int by_falling_to(const void *a, const void *b) {
    ptrdiff_t x = ((const LatticeAxis *)a)->to, y = ((const LatticeAxis *)b)->to;
    return (x < y) - (x > y);
}

static int by_falling_from(const void *a, const void *b) {
    ptrdiff_t x = ((const LatticeAxis *)a)->from, y = ((const LatticeAxis *)b)->from;
    return (x < y) - (x > y);
}

static Lattice simplify(Lattice lattice, int (*order)(const void *, const void *)) {
    Lattice simple = {0};
    qsort(lattice.axes, lattice.rank, sizeof *lattice.axes, order);
    for (const LatticeAxis *axis = lattice.axes; axis < lattice.axes + lattice.rank; axis++) {
        LatticeAxis *outer = simple.rank ? &simple.axes[simple.rank - 1] : NULL;
        ptrdiff_t count = (ptrdiff_t)axis->count;
        if (outer && outer->from == count * axis->from && outer->to == count * axis->to)
            *outer = (LatticeAxis){outer->count * axis->count, axis->from, axis->to};
        else if (count != 1)
            simple.axes[simple.rank++] = *axis;
    }
    return simple;
}

Lattice lattice_for_writing(const Lattice *lattice) {
    return simplify(*lattice, by_falling_to);
}

Lattice lattice_for_reading(const Lattice *lattice) {
    return simplify(*lattice, by_falling_from);
}

bool conversion_is_none(Number stored, const Conversion *conversion) {
    return stored.kind == conversion->number.kind && stored.bytes == conversion->number.bytes && !stored.swapped;
}

static bool is_packed(LatticeAxis axis, Number stored, Number given) {
    return axis.count == 1 || (axis.from == (ptrdiff_t)stored.bytes && axis.to == (ptrdiff_t)given.bytes);
}

bool lattice_is_copy(const Lattice *lattice, Number stored, const Conversion *conversion) {
    Lattice simple = lattice_for_writing(lattice);
    return !conversion->packing && conversion_is_none(stored, conversion) && simple.rank == 1 &&
           is_packed(simple.axes[0], stored, stored);
}

// Files align nothing.
#define LOAD(Type, address) (*(Type *)memcpy(&(Type){0}, address, sizeof(Type)))
#define STORE(Type, address, value) memcpy(address, &(Type){(Type)(value)}, sizeof(Type))

static inline uint32_t load_3_bytes(const char *from) {
    uint32_t first = LOAD(uint16_t, from), last = LOAD(uint8_t, from + 2);
    return HOST_IS_BIG_ENDIAN ? first << 8 | last : last << 16 | first;
}

static inline uint64_t load_bits(Number number, const char *from) {
    uint64_t bits = number.bytes == 1   ? LOAD(uint8_t, from)
                    : number.bytes == 2 ? LOAD(uint16_t, from)
                    : number.bytes == 3 ? load_3_bytes(from)
                    : number.bytes == 4 ? LOAD(uint32_t, from)
                                        : LOAD(uint64_t, from);
    return number.swapped ? __builtin_bswap64(bits) >> (64 - 8 * number.bytes) : bits;
}

// A half's exponent and fraction, moved to a float's places, are its magnitude over 2^112.
static inline float widen_half(uint32_t bits) {
    uint32_t moved = (bits & 0x7fff) << 13 | ((bits & 0x7c00) == 0x7c00 ? 0x7f800000 : 0);
    return LOAD(float, &moved) * (bits & 0x8000 ? -0x1p112F : 0x1p112F);
}

static inline double value_of(Number number, uint64_t bits) {
    size_t unused = 64 - 8 * number.bytes;
    uint32_t low = (uint32_t)bits;
    if (number.kind != NUMBER_FLOAT)
        return number.kind == NUMBER_SIGNED ? (double)((int64_t)(bits << unused) >> unused) : (double)bits;
    return number.bytes == 2 ? widen_half(low) : number.bytes == 4 ? LOAD(float, &low) : LOAD(double, &bits);
}

static inline void convert_one(Number stored, const char *from, const Conversion *conversion, char *to) {
    uint64_t bits = load_bits(stored, from);
    if (conversion->number.kind == NUMBER_FLOAT && conversion->number.bytes == sizeof(double))
        STORE(double, to, value_of(stored, bits));
    else if (conversion->number.kind == NUMBER_FLOAT)
        STORE(float, to, conversion->table ? conversion->table[bits] : value_of(stored, bits));
    else if (stored.bytes == 4)
        STORE(uint32_t, to, bits);
    else if (stored.bytes == 2)
        STORE(uint16_t, to, bits);
    else
        STORE(uint8_t, to, bits);
}

// Vectorised loops for the usual conversions of adjacent numbers.
typedef void RowConverter(size_t count, const char *restrict from, char *restrict to);

WIDE_VECTORS static void narrow_doubles(size_t count, const char *restrict from, char *restrict to) {
    for (size_t i = 0; i < count; i++)
        STORE(float, to + 4 * i, LOAD(double, from + 8 * i));
}

WIDE_VECTORS static void widen_halves(size_t count, const char *restrict from, char *restrict to) {
    for (size_t i = 0; i < count; i++)
        STORE(float, to + 4 * i, widen_half(LOAD(uint16_t, from + 2 * i)));
}

WIDE_VECTORS static void widen_floats(size_t count, const char *restrict from, char *restrict to) {
    for (size_t i = 0; i < count; i++)
        STORE(double, to + 8 * i, LOAD(float, from + 4 * i));
}

WIDE_VECTORS static void widen_shorts(size_t count, const char *restrict from, char *restrict to) {
    for (size_t i = 0; i < count; i++)
        STORE(double, to + 8 * i, LOAD(int16_t, from + 2 * i));
}

WIDE_VECTORS static void widen_3_bytes(size_t count, const char *restrict from, char *restrict to) {
    for (size_t i = 0; i < count; i++)
        STORE(float, to + 4 * i, (int32_t)(load_3_bytes(from + 3 * i) << 8) >> 8);
}

WIDE_VECTORS static void swap_2_bytes(size_t count, const char *restrict from, char *restrict to) {
    for (size_t i = 0; i < count; i++)
        STORE(uint16_t, to + 2 * i, __builtin_bswap16(LOAD(uint16_t, from + 2 * i)));
}

WIDE_VECTORS static void swap_4_bytes(size_t count, const char *restrict from, char *restrict to) {
    for (size_t i = 0; i < count; i++)
        STORE(uint32_t, to + 4 * i, __builtin_bswap32(LOAD(uint32_t, from + 4 * i)));
}

// NULL if there is none.
static RowConverter *row_converter(Number stored, Number given) {
    bool to_doubles = !stored.swapped && given.kind == NUMBER_FLOAT && given.bytes == sizeof(double);
    if (to_doubles && stored.kind == NUMBER_SIGNED && stored.bytes == 2)
        return widen_shorts;
    if (to_doubles && stored.kind == NUMBER_FLOAT && stored.bytes == 4)
        return widen_floats;
    if (stored.bytes == 3 && !stored.swapped && given.bytes == sizeof(float))
        return widen_3_bytes;
    if (stored.kind != given.kind)
        return NULL;
    if (stored.swapped && stored.bytes == given.bytes)
        return stored.bytes == 2 ? swap_2_bytes : stored.bytes == 4 ? swap_4_bytes : NULL;
    if (!stored.swapped && stored.kind == NUMBER_FLOAT && given.bytes == sizeof(float))
        return stored.bytes == 2 ? widen_halves : stored.bytes == 8 ? narrow_doubles : NULL;
    return NULL;
}

static void convert_plane(LatticeAxis rows, LatticeAxis columns, Number stored, const char *from,
                          const Conversion *conversion, char *to) {
    bool packed = is_packed(columns, stored, conversion->number);
    RowConverter *convert_row = packed ? row_converter(stored, conversion->number) : NULL;
    if (convert_row) {
        for (ptrdiff_t r = 0; r < (ptrdiff_t)rows.count; r++)
            convert_row(columns.count, from + r * rows.from, to + r * rows.to);
    } else {
        for (ptrdiff_t r = 0; r < (ptrdiff_t)rows.count; r++)
            for (ptrdiff_t c = 0; c < (ptrdiff_t)columns.count; c++)
                convert_one(stored, from + r * rows.from + c * columns.from, conversion,
                            to + r * rows.to + c * columns.to);
    }
}

static void convert_axes(const LatticeAxis *axes, size_t rank, Number stored, const char *from,
                         const Conversion *conversion, char *to) {
    const LatticeAxis single = {1};
    if (rank <= 2)
        convert_plane(rank == 2 ? axes[0] : single, rank ? axes[rank - 1] : single, stored, from, conversion, to);
    for (ptrdiff_t i = 0; rank > 2 && i < (ptrdiff_t)axes->count; i++)
        convert_axes(axes + 1, rank - 1, stored, from + i * axes->from, conversion, to + i * axes->to);
}

void lattice_convert(const Lattice *lattice, Number stored, const char *from, const Conversion *conversion, char *to) {
    Lattice simple = lattice_for_writing(lattice);
    convert_axes(simple.axes, simple.rank, stored, from, conversion, to);
}

// Magnitudes order as their bits do, with infinity and then NaN above all others.
static inline int32_t largest_of(size_t count, size_t step, const char *to) {
    int32_t largest = 0;
    for (size_t i = 0; i < count; i++) {
        int32_t bits = LOAD(int32_t, to + i * step) & INT32_MAX;
        largest = bits > largest ? bits : largest;
    }
    return largest;
}

// The compiler vectorises the step that it knows.
WIDE_VECTORS static int32_t largest_along(LatticeAxis axis, const char *to) {
    size_t step = (size_t)axis.to;
    return step == sizeof(float) ? largest_of(axis.count, sizeof(float), to) : largest_of(axis.count, step, to);
}

static int32_t largest_in(const LatticeAxis *axes, size_t rank, const char *to) {
    if (rank <= 1)
        return largest_along(rank ? *axes : (LatticeAxis){1}, to);
    int32_t largest = 0;
    for (ptrdiff_t i = 0; i < (ptrdiff_t)axes->count; i++) {
        int32_t bits = largest_in(axes + 1, rank - 1, to + i * axes->to);
        largest = bits > largest ? bits : largest;
    }
    return largest;
}

float lattice_peak(const Lattice *lattice, const char *to) {
    Lattice given = *lattice;
    for (size_t d = 0; d < given.rank; d++)
        given.axes[d].from = given.axes[d].to;
    given = lattice_for_writing(&given);
    int32_t bits = largest_in(given.axes, given.rank, to);
    return LOAD(float, &bits);
}
