// A CFAR detector as host and device both read it. This file is C and OpenCL C at once.
#pragma once

enum { EDGE_SHIFT, EDGE_MIRROR, EDGE_COPY, EDGE_WRAP };

typedef struct {
    int guard, train, rank, edge;
    float scale;
    // Nothing is detected from each `first` up to, but not including, its `end`.
    int ignored_first_column, ignored_end_column, ignored_first_row, ignored_end_row;
} CfarRule;
