#include "stages/cfar/screen.h"

#include "pipeline/base/lanes.h"

#include <float.h>
#include <string.h>

// Cells whose windows are counted or summed together, in a few vectors.
enum { COUNTED = 64, SUMMED_VECTORS = 4, SUMMED = SUMMED_VECTORS * SIMD_LANES };
// A block is looked at again this many slots after it could first be ruled out.
enum { EXTRA_SLOTS = 8 };
enum { LINE_FLOATS = 16 }; // in a cache line

// The upper half of a float's bits. Keys are in the order of their powers, to within 1%, and a vector holds twice as
// many.
typedef int16_t Key;

// One slot's training cells, from that of the first tested column on.
typedef struct {
    const float *cells;
    float weight;
} Line;

struct Screen {
    const Cfar *cfar;
    const Cube *cube;
    int reach, tested;    // columns before the first whose window lies inside the row, and the number of such
    int height;           // of the window
    size_t pitch;         // of the lines below, which have room for a last block that passes the row's end
    Key *keys, *bounds;   // a ring of `height` levelled rows; the tested row's thresholds on those
    const float **keyed;  // the row that each of the ring's lines was made from
    const Key **training; // for each slot, its cell for the first tested column
    Line *lines;
    int *candidates;
};

Status screen_create(const Stage *stage, Pool *pool, Screen **screen, Error *error) {
    const Cfar *cfar = stage->settings;
    const Cube *cube = &stage->in[0]->cube;
    int reach = cfar->rule.guard + cfar->rule.train;
    Screen *self;
    TRY(NEW(self, 1, pool, error));
    *self = (Screen){cfar,
                     cube,
                     reach,
                     (int)cube->columns.length - 2 * reach,
                     2 * (cfar->rule.doppler_guard + cfar->rule.doppler_train) + 1,
                     cube->columns.length + COUNTED};
    TRY(NEW(self->keys, (size_t)self->height * self->pitch, pool, error));
    TRY(NEW(self->bounds, self->pitch, pool, error));
    TRY(NEW(self->keyed, (size_t)self->height, pool, error));
    TRY(NEW(self->training, (size_t)cfar->rule.cells, pool, error));
    TRY(NEW(self->lines, (size_t)cfar->rule.cells, pool, error));
    *screen = self;
    return NEW(self->candidates, self->pitch, pool, error);
}

void screen_reset(Screen *screen) {
    memset(screen->keyed, 0, (size_t)screen->height * sizeof *screen->keyed);
}

static inline Key key_of(float power) {
    int32_t bits;
    memcpy(&bits, &power, sizeof bits);
    return (Key)(bits >> 16);
}

WIDE_VECTORS static void make_keys(const float *power, float weight, size_t count, Key *keys) {
#pragma omp simd
    for (size_t c = 0; c < count; c++)
        keys[c] = key_of(weight * power[c]);
}

// What a training cell must be under to count towards each cell's detection, rounded up.
WIDE_VECTORS static void make_bounds(const float *power, CfarRow own, const float *factors, int count, Key *bounds) {
    float share = (1 + 1e-6F) / (own.scale * own.gain);
#pragma omp simd
    for (int c = 0; c < count; c++) {
        Key bound = key_of(power[c] * share / factors[c] + FLT_MIN);
        bounds[c] = (Key)(bound < 0 ? 0 : bound);
    }
}

static void key_window(Screen *self, const float *map, int row) {
    const Cfar *cfar = self->cfar;
    size_t columns = self->cube->columns.length;
    for (int line = 0; line < self->height; line++) {
        int r = cfar_training_row(&cfar->rule, self->cube, row, (CfarOffset){line - self->height / 2});
        size_t place = (size_t)((row + line) % self->height);
        const float *power = map + (size_t)r * columns;
        if (self->keyed[place] != power)
            make_keys(power, cfar->rows[r].weight, columns, self->keys + place * self->pitch);
        self->keyed[place] = power;
    }
    for (int slot = 0; slot < cfar->rule.cells; slot++) {
        size_t place = (size_t)((row + self->height / 2 + cfar->offsets[slot].rows) % self->height);
        self->training[slot] = self->keys + place * self->pitch + self->reach + cfar->offsets[slot].columns;
    }
}

// A cell exceeds scale * X(rank) only if at most cells - rank of its training cells are over power / scale. The count
// stops once every cell of the block has more. Meanwhile the row that will be keyed next is fetched.
WIDE_VECTORS static int count_blocks(const Screen *self, const float *coming) {
    int cells = self->cfar->rule.cells, spare = cells - self->cfar->rule.rank, found = 0;
    for (int first = 0; first < self->tested; first += COUNTED) {
        Key over[COUNTED] = {0}, fewest = 0;
        for (int c = first; c < first + COUNTED && c < self->tested; c += LINE_FLOATS)
            __builtin_prefetch(coming + c, 0, 2);
        for (int slot = 0; slot < cells && fewest <= spare;) {
            for (int end = slot + spare - fewest + EXTRA_SLOTS; slot < end && slot < cells; slot++)
                for (int c = 0; c < COUNTED; c++)
                    over[c] = (Key)(over[c] + ((self->training[slot] + first)[c] > (self->bounds + first)[c]));
            fewest = INT16_MAX;
            for (int c = 0; c < COUNTED; c++)
                fewest = (Key)(over[c] < fewest ? over[c] : fewest);
        }
        for (int c = 0; fewest <= spare && c < COUNTED && first + c < self->tested; c++)
            if (over[c] <= spare)
                self->candidates[found++] = self->reach + first + c;
    }
    return found;
}

static void find_lines(Screen *self, const float *map, int row) {
    const Cfar *cfar = self->cfar;
    for (int slot = 0; slot < cfar->rule.cells; slot++) {
        int r = cfar_training_row(&cfar->rule, self->cube, row, cfar->offsets[slot]);
        self->lines[slot] =
            (Line){map + (size_t)r * self->cube->columns.length + self->reach + cfar->offsets[slot].columns,
                   cfar->rows[r].weight};
    }
}

// The detector's own test for a block, summed in the same order. GO needs a cell to pass both halves, and SO either.
WIDE_VECTORS static bool sum_block(const Screen *self, const float *power, CfarRow own, int first, LaneMask *passed) {
    const CfarRule *rule = &self->cfar->rule;
    Lanes nearer[SUMMED_VECTORS] = {0}, farther[SUMMED_VECTORS] = {0};
    LaneMask any = {0};
    for (const Line *near = self->lines, *far = near + rule->cells / 2; far < self->lines + rule->cells;
         near++, far++) {
#pragma GCC unroll 4
        for (int v = 0; v < SUMMED_VECTORS; v++) {
            nearer[v] += near->weight * ((const Lanes *)(near->cells + first))[v];
            farther[v] += far->weight * ((const Lanes *)(far->cells + first))[v];
        }
    }
#pragma GCC unroll 4
    for (int v = 0; v < SUMMED_VECTORS; v++) {
        Lanes cells = ((const Lanes *)(power + self->reach + first))[v];
        Lanes scales = own.scale * ((const Lanes *)(self->cfar->factors + self->reach + first))[v];
        if (rule->method == CFAR_CA)
            nearer[v] = farther[v] = nearer[v] + farther[v];
        LaneMask near = cells > scales * (own.gain * (rule->share * nearer[v]));
        LaneMask far = cells > scales * (own.gain * (rule->share * farther[v]));
        any |= passed[v] = rule->method == CFAR_GO ? near & far : near | far;
    }
    return lanes_any(&any);
}

static int sum_blocks(const Screen *self, const float *power, CfarRow own) {
    int found = 0;
    for (int done = 0; done < self->tested; done += SUMMED) {
        int first = done + SUMMED <= self->tested ? done : self->tested - SUMMED; // the last overlaps the one before
        LaneMask passed[SUMMED_VECTORS];
        if (!sum_block(self, power, own, first, passed))
            continue;
        for (int c = done - first; c < SUMMED; c++)
            if (passed[c / SIMD_LANES][c % SIMD_LANES])
                self->candidates[found++] = self->reach + first + c;
    }
    return found;
}

static int pass_all(const Screen *self) {
    for (int c = 0; c < self->tested; c++)
        self->candidates[c] = self->reach + c;
    return self->tested;
}

Candidates screen_row(Screen *screen, const float *map, int row) {
    const Cfar *cfar = screen->cfar;
    const float *power = map + (size_t)row * screen->cube->columns.length;
    if (cfar->rule.method == CFAR_OS) {
        key_window(screen, map, row);
        make_bounds(power + screen->reach, cfar->rows[row], cfar->factors + screen->reach, screen->tested,
                    screen->bounds);
        size_t coming = (size_t)(row + screen->height / 2 + 1) % screen->cube->rows.length;
        return (Candidates){screen->candidates, count_blocks(screen, map + coming * screen->cube->columns.length)};
    }
    find_lines(screen, map, row);
    return (Candidates){screen->candidates,
                        screen->tested < SUMMED ? pass_all(screen) : sum_blocks(screen, power, cfar->rows[row])};
}
