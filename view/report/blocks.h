// Data inside a page, as script elements that do not run. data.js reads them.
#pragma once

#include "view/picture/canvas.h"
#include "view/picture/levels.h"

// Room for the tags around a block, and for its CPI and channel in the page's lists.
enum { BLOCK_OVERHEAD_BYTES = 128 };

// Cells that are merged into one, keeping their maximum.
typedef struct {
    size_t rows, columns;
} Merge;

// One that leaves a map at most this many levels.
Merge merge_to(const Cube *cube, size_t cells);

// What each kind of block takes at most.
size_t json_block_bytes(const char *json);
size_t table_block_bytes(const TableType *type, size_t rows);
size_t map_block_bytes(const Cube *cube, Merge merge);

// No text in the JSON can end the element or open a comment.
void write_json_block(FILE *stream, const char *id, const char *json);

// Row after row, each column a float64.
void write_table_block(FILE *stream, const TableType *type, Rows rows);

// Row after row, each level a uint16 that counts hundredths of a decibel down from the element's `data-top`.
void write_levels_block(FILE *stream, const char *id, const Levels *levels, Merge merge);

// A PNG, in an element with these attributes. Adds what it took to `bytes`.
Status write_picture_block(FILE *stream, const char *attributes, const Canvas *canvas, size_t *bytes, Error *error);
