// Clipping and fill values. Both pile samples up on a rail: the lowest or highest value that I or Q takes. A fill value
// is in I and Q at once, whereas clipping takes one whatever the other is. Of real samples, the one before
// serves as the other.
#include "io/capture/health/checks.h"

enum {
    COARSE_STEPS = 32,  // from zero to a rail: a converter of up to 5 bits is meant to saturate
    PIECE = 256,        // samples
    SURPRISE_BITS = 24, // samples at a limit count if chance would put them there less than once in 2 to this power
};

typedef struct {
    size_t part; // 0 for I, 1 for Q
    float sign;  // 1 for the highest value, -1 for the lowest
    float size;  // that value times the sign
} Rail;

// The first few different values that the other part has while one is on a rail.
typedef struct {
    float values[16];
    size_t count;
} Partners;

// How the samples of a map lie at a rail.
typedef struct {
    size_t on, first; // how many are on it, and where the first is
    size_t near;      // within a 256th of it
    float next;       // the nearest value inside it
    size_t on_next;
    Partners partners;
    float lowest_partner, highest_partner;
} Pile;

// The same for all four rails together, where they share a limit.
typedef struct {
    size_t on, first;
    size_t near; // within a few steps
    Partners partners;
    bool has_fractions;
} Saturation;

// An end of a type of 8, 16 or 32 bits, or a number that people choose to mean "missing".
static bool is_customary_fill(float size) {
    static const float sizes[] = {127,   128,   255,    999,     9999,    32767, 32768,
                                  65535, 99999, 999999, 0x1p31F, 0x1p32F, 1e20F};
    bool is_listed = size >= 1e30F;
    for (size_t s = 0; s < COUNT(sizes); s++)
        is_listed |= size == sizes[s];
    return is_listed;
}

static bool is_power_of_two(float size) {
    int exponent;
    return frexpf(size, &exponent) == 0.5F;
}

// That of a converter with 8 bits or more, such as 2047 or 32768.
static bool is_code_limit(float size) {
    return size >= 127 && (is_power_of_two(size) || is_power_of_two(size + 1));
}

// Two's complement goes one further down than up.
static float either_limit(float size) {
    return is_code_limit(size) && is_power_of_two(size) ? size - 1 : size;
}

// Rounding may differ in the last bits of an echo that repeats.
static void add_partner(Partners *partners, float value, float limit) {
    bool is_new = partners->count < COUNT(partners->values);
    for (size_t p = 0; is_new && p < partners->count; p++)
        is_new = fabsf(value - partners->values[p]) > limit * 1e-5F;
    if (is_new)
        partners->values[partners->count++] = value;
}

static void add_to_pile(Pile *pile, Rail rail, size_t i, float size, float partner) {
    if (size < rail.size) {
        pile->near += size > rail.size - rail.size / 256;
        pile->on_next = size == pile->next ? pile->on_next + 1 : size > pile->next ? 1 : pile->on_next;
        pile->next = size > pile->next ? size : pile->next;
        return;
    }
    pile->first = pile->on++ ? pile->first : i;
    pile->lowest_partner = partner < pile->lowest_partner ? partner : pile->lowest_partner;
    pile->highest_partner = partner > pile->highest_partner ? partner : pile->highest_partner;
    add_partner(&pile->partners, partner, rail.size);
}

WIDE_VECTORS static bool reaches(const float *parts, size_t count, float sign, float least) {
    int found = 0;
#pragma omp simd reduction(| : found)
    for (size_t n = 0; n < count; n++)
        found |= sign * parts[2 * n] >= least;
    return found;
}

WIDE_VECTORS static bool reaches_either_way(const float *parts, size_t count, float least) {
    int found = 0;
#pragma omp simd reduction(| : found)
    for (size_t i = 0; i < count; i++)
        found |= fabsf(parts[i]) >= least;
    return found;
}

static float partner_of(Map map, const float *parts, size_t n, size_t part) {
    return map.block->examiner->real_samples ? parts[2 * (n ? n - 1 : 0)] : parts[2 * n + 1 - part];
}

// Fails at the first sample beyond the rail, which in noise comes soon.
static bool measure_pile(Map map, Rail rail, bool only_fill, Pile *pile) {
    float complex samples[PIECE];
    const float *parts = (const float *)samples;
    *pile = (Pile){.next = -INFINITY, .lowest_partner = INFINITY, .highest_partner = -INFINITY};
    for (size_t first = 0; first < map.size; first += PIECE) {
        size_t count = min_size(PIECE, map.size - first);
        map_unpack(map, first, count, samples);
        if (!reaches(parts + rail.part, count, rail.sign, fminf(pile->next, rail.size - rail.size / 256)))
            continue;
        for (size_t n = 0; n < count; n++) {
            float size = rail.sign * parts[2 * n + rail.part];
            if (size > rail.size || (only_fill && pile->partners.count > 1))
                return false;
            if (size >= pile->next || size > rail.size - rail.size / 256)
                add_to_pile(pile, rail, first + n, size,
                            only_fill ? parts[2 * n + 1 - rail.part] : partner_of(map, parts, n, rail.part));
        }
    }
    return true;
}

// A real number that is put in a complex array leaves Q at zero. So does a plain pulse without noise, which may well be
// at the top of its type.
static bool is_filled(const Pile *pile, Rail rail) {
    float partner = pile->partners.values[0];
    bool stands_out = pile->next < 0.9F * rail.size || pile->on > 3 * pile->on_next + 4;
    bool is_real = partner == 0 && pile->next < 0.9F * rail.size && (rail.sign < 0 || !is_code_limit(rail.size)) &&
                   rail.size > UINT8_MAX;
    return pile->partners.count == 1 && (fabsf(partner) == rail.size ? stands_out : is_real);
}

// A steady tone also lingers at its crests, and a steady echo repeats its values, but the other part then hardly moves.
// That is no excuse at a converter's limit, or for floats that noise would part, unless they only just reach it.
static bool is_clipped(const Pile *pile, Rail rail) {
    bool varies = pile->partners.count >= LEAST_PILE;
    bool in_corner = is_code_limit(rail.size) && fabsf(fabsf(pile->partners.values[0]) - rail.size) <= 1;
    bool is_whole = rail.size == floorf(rail.size) && pile->next == floorf(pile->next);
    size_t by_chance = is_whole && rail.size <= 128 ? 10 : 4; // few codes are each met more often
    if (pile->on <= 3 * pile->on_next + by_chance)
        return false;
    return (varies && pile->highest_partner - pile->lowest_partner > rail.size / 3) ||
           ((is_code_limit(rail.size) || !is_whole) && (varies || in_corner) && pile->on > 3 * pile->near + 4);
}

static Saturation measure_saturation(Map map, float limit) {
    float complex samples[PIECE];
    const float *parts = (const float *)samples;
    float near = limit - fminf(limit / 64, 8);
    Saturation found = {0};
    for (size_t first = 0; first < map.size; first += PIECE) {
        size_t count = min_size(PIECE, map.size - first);
        map_unpack(map, first, count, samples);
        found.has_fractions |= parts[0] != floorf(parts[0]);
        if (!reaches_either_way(parts, 2 * count, near))
            continue;
        for (size_t n = 0; n < count; n++) {
            float i = fabsf(parts[2 * n]), q = fabsf(parts[2 * n + 1]), larger = i > q ? i : q;
            found.near += larger >= near && larger < limit;
            if (larger < limit)
                continue;
            found.first = found.on++ ? found.first : first + n;
            add_partner(&found.partners, fabsf(partner_of(map, parts, n, i <= q)), limit);
        }
    }
    return found;
}

// Among fine steps, even a few different samples do not share the highest value by chance. Where noise is highest, it
// falls on a given step about 40 times in as many as there are steps.
static bool is_unlikely(const Saturation *found, float limit) {
    double excess = (double)found->partners.count * (1 - (double)found->near / (double)found->on);
    return !found->has_fractions && (excess - !is_code_limit(limit)) * log2f(limit / 40) > SURPRISE_BITS;
}

static bool may_be_limit(Map map, const Extent *extent, Extreme end) {
    if (end.size < COARSE_STEPS * extent->smallest)
        return false;
    if (block_is_scanned(map.block))
        return end.count >= LEAST_PILE;
    return (end.count >= LEAST_PILE || is_code_limit(end.size)) && !block_follows_fault(map.block, FAULT_CLIPPING);
}

// Returns the magnitude of the fill value, or 0.
static float check_fills(Map map, const Extent *extent) {
    for (size_t side = 0; side < 2; side++) {
        Rail rail = {0, side ? -1 : 1, extent->ends[0][side].size};
        Pile pile;
        // A binary code reaches both ends, and a fill value only one.
        if (!is_customary_fill(rail.size) || extent->ends[0][!side].size == rail.size)
            continue;
        if (measure_pile(map, rail, true, &pile) && is_filled(&pile, rail))
            return map_note(map, pile.first, FAULT_FILL, rail.sign * rail.size, pile.on), rail.size;
    }
    return 0;
}

// Of the limit that the ends of I and Q share, or the highest of them.
static bool check_saturation(Map map, const Extent *extent, float fill) {
    Extreme highest = {0};
    for (size_t end = 0; end < 4; end++) {
        Extreme extreme = extent->ends[end / 2][end % 2];
        extreme_add(&highest, (Extreme){either_limit(extreme.size), extreme.count});
    }
    if (highest.size < INT8_MAX || highest.size != floorf(highest.size) || highest.size == either_limit(fill) ||
        !may_be_limit(map, extent, highest))
        return false;
    Saturation found = measure_saturation(map, highest.size);
    bool is_saturated = is_unlikely(&found, highest.size);
    if (is_saturated)
        map_note(map, found.first, FAULT_CLIPPING, highest.size, found.on);
    return is_saturated;
}

void check_limits(Map map, const Extent *extent) {
    float fill = check_fills(map, extent);
    if (block_is_scanned(map.block) && check_saturation(map, extent, fill))
        return;
    for (size_t end = 0; end < 4; end++) {
        Extreme extreme = extent->ends[end / 2][end % 2];
        Rail rail = {end / 2, end % 2 ? -1 : 1, extreme.size};
        Pile pile;
        if (rail.size != fill && extent_width(extent, rail.part) > 0 && may_be_limit(map, extent, extreme) &&
            measure_pile(map, rail, false, &pile) && is_clipped(&pile, rail)) {
            Saturation found = measure_saturation(map, either_limit(rail.size));
            map_note(map, found.first, FAULT_CLIPPING, either_limit(rail.size), found.on);
            return;
        }
    }
}
