// Where CPIs come from.
#pragma once

#include "pipeline/base/pool.h"
#include "pipeline/model/cpi.h"
#include "pipeline/model/findings.h"
#include "pipeline/model/table.h"

// Some of the CPIs, or some of the channels, of a capture.
typedef struct {
    size_t count;
    const int *numbers; // ascending; NULL for 0 to count - 1
} Numbering;

static inline int numbering_number(Numbering numbering, size_t index) {
    return numbering.numbers ? numbering.numbers[index] : (int)index;
}

bool numbering_find(Numbering numbering, int number, size_t *index);

// Reads a list such as "0,4-7", all of which `available` must have. NULL is all of them.
Status numbering_choose(Numbering available, const char *list, Pool *pool, Numbering *chosen, Error *error);

// The numbers that both have.
Status numbering_common(Numbering a, Numbering b, Pool *pool, Numbering *common, Error *error);

// The numbers of the channels that a cube holds, in the order of its maps.
static inline Numbering cube_channels(const Cube *cube) {
    return (Numbering){cube->channels, cube->channel_set.held};
}

typedef struct {
    const char *path;
    int first_cpi, cpis;
    const char *warning; // NULL, or what opening it found amiss
} SourceFile;

// A source gives CPIs of one mode. A recording with several modes has a source for each, and a `whole` one that cannot
// be read, which has all their CPIs, and the files, leftovers and findings.
typedef struct Source Source;
struct Source {
    const char *path;
    Cube cube;
    Numbering cpis, channels;
    // Reads the CPI at `index` in `cpis`. Any order will do, but not two calls at once.
    Status (*read)(Source *source, size_t index, void *data, Error *error);
    size_t leftover_pulses;  // that fill no CPI
    const SourceFile *files; // NULL if there is only `path`
    size_t file_count;
    const char *misorder;         // NULL, or a warning that the files seem out of order
    const char *earlier_warnings; // NULL, or those of the input from which a stored cube was made, a line each
    size_t leftover_samples;      // of a stream, that are in no pulse
    Findings findings;            // in the CPIs read so far
    // Reads CPIs end to end, where that is faster than one by one. May be NULL. Only source_read calls it.
    Status (*read_many)(Source *source, size_t first, size_t count, void *data, Error *error);
    const TableType *table; // NULL for a cube; a table has only `read_many`, which gives a TableHeader and rows
    Cpis listed;            // none if the cube and the radar say when each CPI starts
    Source *whole;          // NULL if this is the whole recording
    // A whole source's, which may be NULL. It is told of each read from any mode, and may refuse it.
    Status (*before_read)(void *watcher, size_t count, Error *error);
    void *watcher;
};

static inline Source *source_whole(Source *source) {
    return source->whole ? source->whole : source;
}

// CPIs that are already in memory, which must outlive the source.
Status source_in_memory(const Cube *cube, size_t cpis, const void *data, Pool *pool, Source **source, Error *error);

// Reads `count` CPIs as a batch.
Status source_read(Source *source, size_t first, size_t count, void *data, Error *error);

// As source_read, for a look ahead of the run: what is amiss in these CPIs is not noted, since the run will note it.
Status source_peek(Source *source, size_t first, size_t count, void *data, Error *error);
