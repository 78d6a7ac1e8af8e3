// An array of complex samples in a file, whatever the file's format. Its axes have no meaning yet.
#pragma once

#include "pipeline/cube.h"

enum { MAX_RANK = 8 };

typedef struct {
    size_t rank;
    size_t length[MAX_RANK]; // the last varies fastest
} Shape;

typedef struct {
    size_t start[MAX_RANK], count[MAX_RANK];
} Box;

typedef struct Array Array;
struct Array {
    const char *path, *name;
    Shape shape;
    Element element;  // that `read` gives: integers keep their width
    bool is_unsigned; // of those integers
    Status (*read)(Array *array, const Box *box, void *data, Error *error);
};

typedef struct {
    char text[MAX_RANK * 24];
} ShapeText;

// "16 x 403"
ShapeText shape_text(const Shape *shape);

size_t box_size(const Box *box, size_t rank);

// Reads a box of the array as it would be after reshaping to `shape`.
Status array_read_reshaped(Array *array, const Shape *shape, const Box *box, void *data, Error *error);
