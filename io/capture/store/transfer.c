#include "io/capture/store/transfer.h"

#include "io/capture/store/packing.h"
#include "io/capture/store/reorder.h"
#include "pipeline/base/numeric.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum {
    PIECE_BYTES = 256 << 10,
    GAP_BYTES = 4 << 10,     // reading through a gap of this size costs about as much as another system call
    LEAST_WRITE_BYTES = 256, // side by side, for which memory gives its full rate
    ROW_PADDING = 64,        // keeps the rows of a piece from sharing sets of the cache
};

Status place_read(Place place, size_t bytes, void *data, Error *error) {
    if (place.memory) {
        memcpy(data, place.memory + place.offset, bytes);
        return OK;
    }
    for (size_t done = 0; done < bytes;) {
        ssize_t got = pread(place.file, (char *)data + done, bytes - done, (off_t)(place.offset + done));
        if (got == 0)
            return FAIL(error, "truncated: the file has no byte %zu", place.offset + done);
        if (got < 0 && errno != EINTR)
            return FAIL(error, "%s", strerror(errno));
        done += got < 0 ? 0 : (size_t)got;
    }
    return OK;
}

// Chooses the shape of a piece's rows, and returns their number. A row of a file is one read, gaps and all.
static size_t cut_rows(Transfer *transfer, size_t record_bytes, size_t most_bytes) {
    const LatticeAxis *axes = transfer->lattice.axes;
    size_t bytes = record_bytes, d = transfer->lattice.rank;
    for (; d > 0; d--) {
        size_t step = transfer->from.memory ? bytes : (size_t)axes[d - 1].from;
        transfer->cut = step > bytes + GAP_BYTES ? 1 : (most_bytes - bytes) / step + 1;
        if (transfer->cut < axes[d - 1].count)
            break;
        bytes += (axes[d - 1].count - 1) * step;
    }
    transfer->whole = d;
    size_t pieces = 1;
    for (size_t outer = 0; outer < d; outer++)
        pieces *= divide_up(axes[outer].count, outer == d - 1 ? transfer->cut : 1);
    return pieces;
}

// A piece is usually one row. But if that would write only a few records side by side, as in a transposition, it is a
// tile of shorter rows, which are neighbours where they go. Returns the number of pieces.
static size_t cut_pieces(Transfer *transfer, size_t record_bytes) {
    Lattice *lattice = &transfer->lattice;
    size_t pieces = cut_rows(transfer, record_bytes, PIECE_BYTES), nearest = 0;
    for (size_t d = 1; d < lattice->rank; d++) // an axis of 2, as of I and Q, is too short to tile along
        if (lattice->axes[d].count > 2 &&
            (lattice->axes[d].to < lattice->axes[nearest].to || lattice->axes[nearest].count == 2))
            nearest = d;
    LatticeAxis axis = lattice->axes[nearest];
    size_t rows = min_size(LEAST_WRITE_BYTES / max_size((size_t)axis.to, 4), axis.count);
    if (nearest >= transfer->whole || nearest + 1 == lattice->rank ||
        rows <= (nearest + 1 == transfer->whole ? transfer->cut : 1) || record_bytes > GAP_BYTES / 2)
        return pieces;
    transfer->across = axis;
    transfer->rows = rows;
    memmove(lattice->axes + nearest, lattice->axes + nearest + 1, (--lattice->rank - nearest) * sizeof axis);
    return divide_up(axis.count, rows) * cut_rows(transfer, record_bytes, PIECE_BYTES / rows - ROW_PADDING);
}

static Transfer piece_of(const Transfer *transfer, size_t number) {
    Transfer piece = *transfer;
    for (size_t d = transfer->whole + 1; d-- > 0;) {
        LatticeAxis *axis = d ? &piece.lattice.axes[d - 1] : &piece.across;
        size_t steps = !d ? transfer->rows : d == transfer->whole ? transfer->cut : 1;
        size_t pieces = divide_up(axis->count, steps);
        size_t start = number % pieces * steps;
        piece.from.offset += start * (size_t)axis->from;
        piece.to += start * (size_t)axis->to;
        axis->count = min_size(steps, axis->count - start);
        number /= pieces;
    }
    return piece;
}

static void raise_peak(float *peak, float found) {
#pragma omp critical
    if (found > *peak || isnan(found))
        *peak = found;
}

// Numbers that are both converted and reordered take two steps, since each is fast only alone.
static void convert_numbers(const Lattice *lattice, Number stored, const char *from, const Conversion *conversion,
                            char *to) {
    char converted[PIECE_BYTES];
    size_t bytes = conversion->number.bytes;
    if (conversion_is_none(stored, conversion)) {
        if (from != to)
            lattice_reorder(lattice, bytes, from, to);
        return;
    }
    Lattice first = lattice_for_reading(lattice), second = first;
    for (size_t d = first.rank; d-- > 0; bytes *= first.axes[d].count)
        first.axes[d].to = second.axes[d].from = (ptrdiff_t)bytes;
    LatticeAxis last = first.rank ? second.axes[first.rank - 1] : (LatticeAxis){1};
    if (bytes > sizeof converted || (last.to == last.from && last.count > 2)) {
        lattice_convert(lattice, stored, from, conversion, to);
        return;
    }
    lattice_convert(&first, stored, from, conversion, converted);
    lattice_reorder(&second, conversion->number.bytes, converted, to);
}

// Reads a piece's rows end to end, and makes it describe them where they now are.
static Status read_rows(Transfer *piece, size_t record_bytes, char *rows, Error *error) {
    size_t span = record_bytes;
    for (size_t d = 0; d < piece->lattice.rank; d++)
        span += (piece->lattice.axes[d].count - 1) * (size_t)piece->lattice.axes[d].from;
    for (size_t r = 0; r < piece->across.count; r++, piece->from.offset += (size_t)piece->across.from)
        TRY(place_read(piece->from, span, rows + r * (span + ROW_PADDING), error));
    piece->from = (Place){rows};
    piece->across.from = (ptrdiff_t)(span + ROW_PADDING);
    return OK;
}

static Lattice with_axis(Lattice lattice, LatticeAxis axis) {
    if (axis.count > 1)
        lattice.axes[lattice.rank++] = axis;
    return lattice;
}

static Status move_piece(Transfer piece, const Record *record, const Conversion *conversion, Error *error) {
    char staging[PIECE_BYTES];
    LatticeAxis parts = {record->parts, (ptrdiff_t)record->offset[1] - (ptrdiff_t)record->offset[0],
                         (ptrdiff_t)conversion->number.bytes};
    if (!piece.from.memory) {
        Lattice row = with_axis(piece.lattice, parts);
        bool is_whole = record->bytes == record->parts * record->number.bytes && piece.across.count == 1;
        TRY(read_rows(&piece, record->bytes,
                      is_whole && lattice_is_copy(&row, record->number, conversion) ? piece.to : staging, error));
    }
    const char *from = piece.from.memory + piece.from.offset;
    Lattice records = with_axis(piece.lattice, piece.across), numbers = with_axis(records, parts);
    if (conversion->packing)
        lattice_unpack(&records, record, from, conversion, piece.to);
    else
        convert_numbers(&numbers, record->number, from + record->offset[0], conversion, piece.to);
    if (piece.peak && conversion->number.kind == NUMBER_FLOAT && conversion->number.bytes == sizeof(float))
        raise_peak(piece.peak, lattice_peak(&numbers, piece.to));
    return OK;
}

Status transfers_finish(Transfers *transfers, Error *error) {
    size_t pieces = transfers->count ? transfers->queued[transfers->count - 1].pieces_end : 0;
    bool failed = false;
#pragma omp parallel if (pieces > 1)
    {
        const Transfer *transfer = transfers->queued;
        Error own;
#pragma omp for schedule(monotonic : dynamic) nowait
        for (size_t p = 0; p < pieces; p++) {
            while (transfer->pieces_end <= p)
                transfer++;
            Transfer piece = piece_of(transfer, p - (transfer > transfers->queued ? transfer[-1].pieces_end : 0));
            if (move_piece(piece, &transfers->record, transfers->conversion, &own) != OK) {
#pragma omp critical
                failed = true, *error = own;
            }
        }
    }
    transfers->count = 0;
    return failed ? FAILED : OK;
}

Status transfers_add(Transfers *transfers, Place origin, const size_t *stride, size_t rank, const Slice *slice,
                     Error *error) {
    if (transfers->record.bytes > PIECE_BYTES)
        return FAIL(error, "its elements of %zu bytes are too large", transfers->record.bytes);
    if (box_size(&slice->box, rank) == 0)
        return OK;
    if (transfers->count == COUNT(transfers->queued))
        TRY(transfers_finish(transfers, error));
    Lattice lattice = {rank};
    for (size_t d = 0; d < rank; d++) {
        lattice.axes[d] = (LatticeAxis){slice->box.count[d], (ptrdiff_t)stride[d], (ptrdiff_t)slice->stride[d]};
        origin.offset += slice->box.start[d] * stride[d];
    }
    Transfer *transfer = &transfers->queued[transfers->count++];
    *transfer = (Transfer){origin, slice->data, slice->peak, lattice_for_reading(&lattice), {1}, 1};
    transfer->pieces_end =
        (transfers->count > 1 ? transfer[-1].pieces_end : 0) + cut_pieces(transfer, transfers->record.bytes);
    return OK;
}

Status slices_fill(const Slice *slices, size_t count, size_t rank, Record record, const void *value,
                   const Conversion *conversion, Error *error) {
    Transfers transfers = {record, conversion};
    for (size_t s = 0; s < count; s++) {
        Slice slice = slices[s];
        slice.peak = NULL;
        TRY(transfers_add(&transfers, (Place){value}, (size_t[MAX_RANK]){0}, rank, &slice, error));
    }
    return transfers_finish(&transfers, error);
}
