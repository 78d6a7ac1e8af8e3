// The lowest and highest values of I and Q, which say whether samples are worth a closer look.
#include "io/capture/health/checks.h"

enum { PIECE = 256, CACHE_LINE = 64, LANES = 8 }; // LANES is even, so that each has only Is or only Qs

const Extent no_extent = {{{{-INFINITY}, {-INFINITY}}, {{-INFINITY}, {-INFINITY}}}, INFINITY};

void extreme_add(Extreme *extreme, Extreme other) {
    if (other.size >= extreme->size)
        *extreme = (Extreme){other.size, other.count + (other.size == extreme->size ? extreme->count : 0)};
}

void extent_add(Extent *extent, const Extent *other) {
    for (size_t end = 0; end < 4; end++)
        extreme_add(&extent->ends[end / 2][end % 2], other->ends[end / 2][end % 2]);
    extent->smallest = other->smallest < extent->smallest ? other->smallest : extent->smallest;
}

// Pads the probes to whole vectors, with NaNs that no comparison takes.
WIDE_VECTORS static void add_probes(Extent *extent, Probes *probes) {
    float lowest[LANES], highest[LANES], smallest[LANES], *parts = probes->parts;
    unsigned at_lowest[LANES] = {0}, at_highest[LANES] = {0};
    size_t count = 2 * probes->count;
    for (; count % LANES; count++)
        parts[count] = NAN;
    for (size_t lane = 0; lane < LANES; lane++)
        lowest[lane] = smallest[lane] = INFINITY, highest[lane] = -INFINITY;
    for (size_t i = 0; i < count; i += LANES)
#pragma omp simd
        for (size_t lane = 0; lane < LANES; lane++) {
            float x = parts[i + lane], size = x == 0 ? INFINITY : fabsf(x);
            at_lowest[lane] = (x < lowest[lane] ? 0 : at_lowest[lane]) + (x <= lowest[lane]);
            at_highest[lane] = (x > highest[lane] ? 0 : at_highest[lane]) + (x >= highest[lane]);
            lowest[lane] = x < lowest[lane] ? x : lowest[lane];
            highest[lane] = x > highest[lane] ? x : highest[lane];
            smallest[lane] = size < smallest[lane] ? size : smallest[lane];
        }
    for (size_t lane = 0; lane < LANES; lane++) {
        extreme_add(&extent->ends[lane % 2][0], (Extreme){highest[lane], at_highest[lane]});
        extreme_add(&extent->ends[lane % 2][1], (Extreme){-lowest[lane], at_lowest[lane]});
        extent->smallest = smallest[lane] < extent->smallest ? smallest[lane] : extent->smallest;
    }
}

void extent_add_comb(Extent *extent, Map map, Comb comb) {
    Probes probes;
    map_probe(map, comb, &probes);
    add_probes(extent, &probes);
}

// The highest I, the lowest negated, and the same of Q.
typedef struct {
    float ends[4];
} Bounds;

// clang-format off
#define KEEP_BOUNDS(count, highs, lows)                                                                                \
    _Pragma("omp simd")                                                                                                \
    for (size_t lane = 0; lane < (count); lane++) {                                                                    \
        high[lane] = (highs)[lane] > high[lane] ? (highs)[lane] : high[lane];                                          \
        low[lane] = (lows)[lane] < low[lane] ? (lows)[lane] : low[lane];                                               \
    }

// Of a piece. Each lane has only Is or only Qs, and still has when the lanes are folded in half.
#define DEFINE_BOUNDS(name, Number)                                                                                    \
    WIDE_VECTORS static void name(const Number *parts, Bounds *bounds) {                                               \
        enum { WIDTH = CACHE_LINE / sizeof(Number), PARTS = 2 * PIECE, AHEAD = 32 * WIDTH };                           \
        Number high[WIDTH], low[WIDTH];                                                                                \
        _Pragma("omp simd")                                                                                            \
        for (size_t lane = 0; lane < WIDTH; lane++)                                                                    \
            high[lane] = low[lane] = parts[lane];                                                                      \
        for (size_t i = 0; i < PARTS; i += WIDTH) {                                                                    \
            __builtin_prefetch(parts + i + AHEAD);                                                                     \
            KEEP_BOUNDS(WIDTH, parts + i, parts + i)                                                                   \
        }                                                                                                              \
        _Pragma("GCC unroll 8")                                                                                        \
        for (size_t half = WIDTH / 2; half > 1; half /= 2) {                                                           \
            KEEP_BOUNDS(half, high + half, low + half)                                                                 \
        }                                                                                                              \
        *bounds = (Bounds){{(float)high[0], -(float)low[0], (float)high[1], -(float)low[1]}};                          \
    }
// clang-format on

DEFINE_BOUNDS(bounds_of_int8, int8_t)
DEFINE_BOUNDS(bounds_of_int16, int16_t)
DEFINE_BOUNDS(bounds_of_int32, int32_t)
DEFINE_BOUNDS(bounds_of_floats, float)

// Numbers are compared as they are stored where they can be, since unpacking costs several times as much.
static void bounds_of_piece(Map map, size_t first, Bounds *bounds) {
    const SampleBlock *block = map.block;
    const Unpacker *unpacker = &block->examiner->unpacker;
    Element element = block->examiner->element;
    float complex unpacked[PIECE];
    const void *parts = (const char *)block->data + map_offset(map, first) * element_size(element);
    if ((unpacker->run && unpacker->decodes(unpacker->context)) || block->pulse_stride != block->samples ||
        element_parts(element) == 1) {
        map_unpack(map, first, PIECE, unpacked);
        parts = unpacked, element = ELEMENT_COMPLEX64;
    }
    switch (element) {
    case ELEMENT_INT8: bounds_of_int8(parts, bounds); break;
    case ELEMENT_INT16: bounds_of_int16(parts, bounds); break;
    case ELEMENT_INT32: bounds_of_int32(parts, bounds); break;
    default: bounds_of_floats(parts, bounds);
    }
}

static void add_samples(Extent *extent, Map map, size_t first, size_t count) {
    Probes probes;
    probes.count = count;
    map_unpack(map, first, count, (float complex *)probes.parts);
    add_probes(extent, &probes);
}

// One pass finds the bounds of each piece, and only the first few pieces that reach each end are unpacked.
void extent_add_all(Extent *extent, Map map, size_t first, size_t end) {
    Bounds pieces[TILE_SAMPLES / PIECE], all = {{-INFINITY, -INFINITY, -INFINITY, -INFINITY}};
    size_t count = (end - first) / PIECE, reached[4] = {0};
    for (size_t p = 0; p < count; p++)
        bounds_of_piece(map, first + p * PIECE, &pieces[p]);
    for (size_t p = 0; p < count; p++) {
        for (size_t e = 0; e < 4; e++)
            all.ends[e] = pieces[p].ends[e] > all.ends[e] ? pieces[p].ends[e] : all.ends[e];
    }
    for (size_t p = 0; p < count; p++) {
        bool is_needed = false;
        for (size_t e = 0; e < 4; e++)
            is_needed |= pieces[p].ends[e] == all.ends[e] && reached[e]++ < LEAST_PILE;
        if (is_needed)
            add_samples(extent, map, first + p * PIECE, PIECE);
    }
    add_samples(extent, map, first + count * PIECE, (end - first) % PIECE);
}
