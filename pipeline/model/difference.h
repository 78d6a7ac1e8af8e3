// How far one version of a value lies from another, gathered over CPIs, and how two versions of a table are compared.
#pragma once

#include "pipeline/model/stage.h"

// The version under test is always the first, and the one that it is held against the second.
enum { TESTED, REFERENCE, VERSIONS };

typedef struct {
    double key[MAX_KEY_COLUMNS]; // of the row
    int only_in;                 // TESTED, REFERENCE, or NO_CHOICE for a row that both have
    bool borderline;
    char why[64];
} Finding;

enum { MAX_FINDINGS = 100 };

struct Difference {
    bool failed;
    // Cubes
    double rms_error;  // of the worst CPI
    double peak_error; // relative to the largest magnitude in its CPI
    Cell worst;
    size_t non_finite;
    // Tables
    size_t rows[VERSIONS], borderline, mismatched;
    Finding findings[MAX_FINDINGS]; // the first ones, with mismatches taking the place of borderline ones
    size_t finding_count;
};

// How far the cubes that two tables come from may differ.
typedef struct {
    double borderline; // relative, in a cell's power and threshold
    // A strong cell's rounding spreads over its map. This is the error that it may leave in the amplitude of any other,
    // as a share of its own. Infinite where the cubes that the values come from are judged instead.
    double spread;
} TableTolerance;

struct TablePair {
    const Value *value; // whose stage first made the rows: see value_origin
    Rows rows[VERSIONS];
    Rows inputs[VERSIONS]; // the tables that this stage took, if it takes one
    TableTolerance tolerance;
    const Value *judged; // that the rows are of, which may have gained columns since
};

// By the table type's own rules if it has any. Otherwise both versions must have the same keys, and each column must
// agree to within its tolerance. `inputs` may be NULL.
void difference_add_table(Difference *difference, const Value *value, const Rows rows[VERSIONS],
                          const Rows inputs[VERSIONS], TableTolerance tolerance);

// For a table type's own rules: notes a row that differs. It is no fault if rounding explains it, as `borderline`.
void difference_record(Difference *difference, const TableType *type, const void *row, int only_in, bool borderline,
                       const char *why);

// Steps through two sorted tables together. A row that one lacks is NULL there.
typedef struct {
    const TableType *type;
    const Rows *tables;
    TableKey key;
    size_t next[VERSIONS];
    const void *row[VERSIONS];
} RowMerge;

RowMerge merge_start(const TableType *type, const Rows tables[VERSIONS]);
bool merge_next(RowMerge *merge);

// Steps to the next row that both have, and notes any on the way as mismatches.
bool merge_next_in_both(RowMerge *merge, Difference *difference);

// NaN is within nothing.
static inline bool within(double a, double b, double allowed) {
    return a == b || fabs(a - b) <= allowed;
}
