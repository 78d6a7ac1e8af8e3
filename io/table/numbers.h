// The numbers of a table of text, whose decimal mark may be a point or a comma.
#pragma once

#include "io/table/columns.h"

enum { MARK_POINT, MARK_COMMA, MARKS };

// Either mark may also group thousands, so "1,250" can be read only by what the table's other numbers show.
typedef struct {
    bool decimal[MARKS]; // some number has it where it cannot group thousands
    struct {
        char number[16];
        size_t line;   // 0 if there is none
    } doubtful[MARKS]; // the first number in which it could
} DecimalMarks;

// An empty field is NAN. The mark is taken as decimal, and noted. False if the field is no number.
bool number_read(Substring field, size_t line, DecimalMarks *marks, double *value);

// The same for a number that may be complex, as NumPy and MATLAB write them: (1+2j) or 1+2i. `parts` has room for two.
bool complex_read(Substring field, size_t line, DecimalMarks *marks, double *parts);

// Fails if, after all of a table's numbers, a mark that was taken as decimal may not be. A point has the benefit of the
// doubt, except between semicolons, which spreadsheets write where the decimal mark is a comma.
Status decimal_marks_check(const DecimalMarks *marks, char separator, Error *error);
