// On the host, few cells have their noise estimated. A quick test in vectors, which misses no detection, picks them.
#pragma once

#include "stages/cfar/cfar.h"

// One thread's working memory.
typedef struct Screen Screen;

typedef struct {
    const int *columns; // until the next call
    int count;
} Candidates;

Status screen_create(const Stage *stage, Pool *pool, Screen **screen, Error *error);

// Forgets the rows that it has seen, since their memory is about to hold others.
void screen_reset(Screen *screen);

// Among the cells whose windows lie inside the row. It is quickest to take a map's rows in order.
Candidates screen_row(Screen *screen, const float *map, int row);
