// A parameter is one table row. Parsing, error messages, the resolved config and the reference all come from it.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// A parameter that has no default and is not given reads as in the right column.
typedef enum {
    PARAM_COUNT,   // size_t        UNSET
    PARAM_REAL,    // double        NAN
    PARAM_FLAG,    // bool          false
    PARAM_CHOICE,  // int or enum   NO_CHOICE
    PARAM_TEXT,    // const char *  NULL
    PARAM_MATRIX,  // Matrix        no rows
    PARAM_NUMBERS, // const char * NULL; such as "0,4-7", for numbering_choose
    PARAM_JSON,    // const cJSON * NULL; any value, for a stage that reads its own settings
} ParamType;

#define UNSET SIZE_MAX
#define NO_CHOICE (-1)

enum { MAX_CYCLE = 1024 }; // items

// A list of counts, reals or choices. It is empty when not given.
typedef struct {
    size_t count;
    double *items;
} List;

// The n-th value of a parameter that is either a cycle or, if that is empty, `only`.
static inline double cycle_item(List cycle, double only, size_t n) {
    return cycle.count ? cycle.items[n % cycle.count] : only;
}

// Complex coefficients, row after row. A plain list is one row.
typedef struct {
    size_t rows, columns;
    double _Complex *items;
} Matrix;

// Tables end with a row that has no name.
typedef struct {
    const char *name;
    size_t offset;
    ParamType type;
    const char *fallback; // the default, as JSON
    bool required;
    double min, max;
    bool exclusive;             // min and max themselves are out of bounds
    const char *const *choices; // ends with NULL
    size_t list_max;            // not 0: a List of at most this many
    bool or_single;             // a lone value is a list of one
    bool is_path;               // text that names a file, from the config's folder
    bool pairs;                 // each of the list's entries is [a, b], and takes two of its items
    bool or_first;              // or just a, for [a, 0]
    size_t cycle_offset; // not 0: a list is allowed too, and goes to the List there; the field has its first item
    const char *unit, *help;
} Param;

// Starts the row for a struct's field of the same name.
#define FIELD(Struct, field, kind) .name = #field, .offset = offsetof(Struct, field), .type = PARAM_##kind
#define CHOICES(...) .choices = ((const char *const[]){__VA_ARGS__, NULL})
