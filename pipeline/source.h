// Where CPIs come from.
#pragma once

#include "pipeline/cube.h"
#include "pipeline/pool.h"

// Some of the CPIs, or some of the channels, of a capture.
typedef struct {
    size_t count;
    const int *numbers; // ascending; NULL for 0 to count - 1
} Numbering;

static inline int numbering_number(Numbering numbering, size_t index) {
    return numbering.numbers ? numbering.numbers[index] : (int)index;
}

bool numbering_find(Numbering numbering, int number, size_t *index);

// The numbers that both have.
Status numbering_common(Numbering a, Numbering b, Pool *pool, Numbering *common, Error *error);

// The numbers of the channels that a cube holds, in the order of its maps.
static inline Numbering cube_channels(const Cube *cube) {
    return (Numbering){cube->channels, cube->channel_set.held};
}

typedef struct {
    const char *path;
    int first_cpi, cpis;
} SourceFile;

typedef struct Source Source;
struct Source {
    const char *path;
    Cube cube;
    Numbering cpis, channels;
    // Reads the CPI at `index` in `cpis`. Any order will do, but not two calls at once.
    Status (*read)(Source *source, size_t index, void *data, Error *error);
    size_t leftover_pulses;     // that fill no CPI
    size_t non_finite_samples;  // read so far, each as zero
    char first_non_finite[128]; // where
    const SourceFile *files;    // NULL if there is only `path`
    size_t file_count;
};

// CPIs that are already in memory, which must outlive the source.
Status source_in_memory(const Cube *cube, size_t cpis, const void *data, Pool *pool, Source **source, Error *error);

// Reads `count` CPIs end to end.
Status source_read(Source *source, size_t first, size_t count, void *data, Error *error);
