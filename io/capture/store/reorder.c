// The innermost work is a plane of items, whose size the compiler knows so that each is a single move. An item is a run
// of adjacent numbers, or an I and a Q that lie apart and are put together.
#include "io/capture/store/reorder.h"

#include <stdlib.h>
#include <string.h>

enum { SHORT_AXIS = 8, CACHE_LINE = 64, SHORT_ROW_BYTES = 512, ROWS_AHEAD = 4 };

typedef struct {
    size_t bytes; // of the item, or of each of its two parts
    bool is_parted;
    ptrdiff_t q_from; // of a parted item's second part, from its first
} Item;

__attribute__((always_inline)) static inline void copy_items(LatticeAxis rows, LatticeAxis columns, Item item,
                                                             const char *from, char *to) {
    size_t row_bytes = columns.count * (size_t)columns.to;
    bool is_scattered = row_bytes <= SHORT_ROW_BYTES && (size_t)rows.to > row_bytes; // which no hardware foresees
    for (size_t r = 0; r < rows.count; r++, from += rows.from, to += rows.to) {
        for (size_t b = 0; is_scattered && b < row_bytes; b += CACHE_LINE)
            __builtin_prefetch(to + ROWS_AHEAD * rows.to + b, 1);
#pragma GCC unroll 4
        for (ptrdiff_t c = 0; c < (ptrdiff_t)columns.count; c++) {
            memcpy(to + c * columns.to, from + c * columns.from, item.bytes);
            if (item.is_parted)
                memcpy(to + c * columns.to + item.bytes, from + c * columns.from + item.q_from, item.bytes);
        }
    }
}

static void copy_plane(LatticeAxis rows, LatticeAxis columns, Item item, const char *from, char *to) {
#define COPY(bytes) copy_items(rows, columns, (Item){bytes, item.is_parted, item.q_from}, from, to)
    if (item.is_parted)
        item.bytes == 2 ? COPY(2) : item.bytes == 4 ? COPY(4) : item.bytes == 1 ? COPY(1) : COPY(item.bytes);
    else
        item.bytes == 2   ? COPY(2)
        : item.bytes == 4 ? COPY(4)
        : item.bytes == 8 ? COPY(8)
        : item.bytes == 1 ? COPY(1)
                          : COPY(item.bytes);
#undef COPY
}

static void copy_axes(const LatticeAxis *axes, size_t rank, Item item, const char *from, char *to) {
    const LatticeAxis single = {1};
    if (rank <= 2)
        copy_plane(rank == 2 ? axes[0] : single, rank ? axes[rank - 1] : single, item, from, to);
    for (ptrdiff_t i = 0; rank > 2 && i < (ptrdiff_t)axes->count; i++)
        copy_axes(axes + 1, rank - 1, item, from + i * axes->from, to + i * axes->to);
}

static void swap_axes(LatticeAxis *a, LatticeAxis *b) {
    LatticeAxis held = *a;
    *a = *b;
    *b = held;
}

// Takes the item's own axis off a lattice that is ordered for writing.
static Item take_item(Lattice *lattice, size_t number_bytes) {
    LatticeAxis last = lattice->rank ? lattice->axes[lattice->rank - 1] : (LatticeAxis){0};
    if (last.to != (ptrdiff_t)number_bytes || (last.from != last.to && last.count != 2))
        return (Item){number_bytes};
    lattice->rank--;
    return last.from == last.to ? (Item){last.count * number_bytes} : (Item){number_bytes, true, last.from};
}

// A plane's rows are neighbours where they come from, and its columns where they go, so that both use all of a cache
// line. The longer of two short axes runs innermost.
static void choose_plane(Lattice *lattice) {
    LatticeAxis *columns = lattice->axes + lattice->rank - 1, *rows = columns - 1;
    for (LatticeAxis *axis = lattice->axes; axis < rows; axis++)
        if (labs(axis->from) < labs(rows->from) && labs(axis->from) < labs(columns->from) &&
            columns->count >= SHORT_AXIS)
            swap_axes(axis, rows);
    if (columns->count < SHORT_AXIS && rows->count > columns->count)
        swap_axes(rows, columns);
}

void lattice_reorder(const Lattice *lattice, size_t number_bytes, const char *from, char *to) {
    Lattice items = lattice_for_writing(lattice);
    Item item = take_item(&items, number_bytes);
    if (items.rank > 1)
        choose_plane(&items);
    copy_axes(items.axes, items.rank, item, from, to);
}
