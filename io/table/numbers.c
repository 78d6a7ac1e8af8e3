#include "io/table/numbers.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_NUMBER = 127 };
#define DIGITS "0123456789"
#define MINUS_SIGN "\xe2\x88\x92" // U+2212, which Nordic locales and typeset tables have for a hyphen

static void replace_minus_signs(char *number) {
    for (char *sign; (sign = strstr(number, MINUS_SIGN));) {
        const char *rest = sign + strlen(MINUS_SIGN);
        *sign = '-';
        memmove(sign + 1, rest, strlen(rest) + 1);
    }
}

static bool may_group_thousands(const char *number, const char *mark) {
    number += *number == '-' || *number == '+';
    return *number != '0' && mark > number && mark <= number + 3 && strspn(mark + 1, DIGITS) == 3 && !mark[4];
}

bool number_read(Substring field, size_t line, DecimalMarks *marks, double *value) {
    char number[LONGEST_NUMBER + 1], *end = number;
    if (field.length > LONGEST_NUMBER)
        return false;
    memcpy(number, field.start, field.length);
    number[field.length] = 0;
    replace_minus_signs(number);
    char *mark = strpbrk(number, ".,");
    if (mark) {
        int kind = *mark == ',' ? MARK_COMMA : MARK_POINT;
        if (!may_group_thousands(number, mark)) {
            marks->decimal[kind] = true;
        } else if (!marks->doubtful[kind].line) {
            snprintf(marks->doubtful[kind].number, sizeof marks->doubtful[kind].number, "%.*s", (int)field.length,
                     field.start);
            marks->doubtful[kind].line = line;
        }
        *mark = '.';
    }
    *value = field.length ? strtod(number, &end) : NAN;
    return !*end;
}

bool complex_read(Substring field, size_t line, DecimalMarks *marks, double *parts) {
    if (field.length > 3 && *field.start == '(' && memcmp(field.start + field.length - 2, "j)", 2) == 0)
        field = (Substring){field.start + 1, field.length - 2};
    parts[1] = 0;
    if (field.length < 2 || !strchr("ij", field.start[field.length - 1]))
        return number_read(field, line, marks, parts);
    size_t sign = field.length - 2;
    while (sign > 0 && !(strchr("+-", field.start[sign]) && !strchr("eE", field.start[sign - 1])))
        sign--;
    parts[0] = 0;
    return (!sign || number_read((Substring){field.start, sign}, line, marks, parts)) &&
           number_read((Substring){field.start + sign, field.length - 1 - sign}, line, marks, parts + 1);
}

Status decimal_marks_check(const DecimalMarks *marks, char separator, Error *error) {
    bool trusted[MARKS] = {[MARK_POINT] =
                               !marks->decimal[MARK_COMMA] && (marks->decimal[MARK_POINT] || separator != ';'),
                           [MARK_COMMA] = marks->decimal[MARK_COMMA] && !marks->decimal[MARK_POINT]};
    for (int kind = 0; kind < MARKS; kind++)
        if (marks->doubtful[kind].line && !trusted[kind])
            return FAIL(error,
                        "line %zu: the %s in \"%s\" may be a decimal mark or may group thousands; save the table "
                        "with decimal points, commas between fields, and no grouping",
                        marks->doubtful[kind].line, kind == MARK_COMMA ? "comma" : "point",
                        marks->doubtful[kind].number);
    return OK;
}
