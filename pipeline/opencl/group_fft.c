#include "pipeline/opencl/group_fft.h"

#include "pipeline/base/numeric.h"

enum { RADIX = 16, STORED_POWERS = 4 };

// Of a size that is no power of two. An exchange between passes costs each point about as much as 8 more in a radix.
enum { MIXED_PASSES = 3, LARGEST_MIXED_RADIX = 31, PASS_COST = 8, MOST_MIXED_ITEMS = 64 };

typedef struct {
    size_t points;                // that a work-item holds; 0 if the size has too large a factor
    size_t radices[MIXED_PASSES]; // largest first, and none for a power of two
} Factors;

static Factors factorise(size_t size) {
    if (size == power_of_two(size))
        return (Factors){min_size(size, RADIX)};
    Factors best = {0};
    size_t least_cost = SIZE_MAX;
    for (size_t first = 2; first <= LARGEST_MIXED_RADIX; first++) {
        for (size_t second = 1; second <= first; second++) {
            size_t third = size / (first * second);
            size_t cost = first + second + third + PASS_COST * (size_t)((second > 1) + (third > 1));
            if (first * second * third == size && third <= second && cost < least_cost) {
                least_cost = cost;
                best = (Factors){first, {first, second, third}};
            }
        }
    }
    // With fewer items in a transform, more lanes fit a work-group, and they read longer runs of memory.
    if (best.points && best.points <= RADIX && size / best.points > MOST_MIXED_ITEMS && size / best.points % 2 == 0)
        best.points *= 2;
    return best;
}

size_t group_fft_lanes(size_t size, const DeviceLimits *limits) {
    size_t points = factorise(size).points, lanes = limits->group_items;
    while (lanes && (lanes * size > limits->group_items * points ||
                     (size > points && lanes * size * sizeof(float complex) > limits->local_bytes)))
        lanes /= 2;
    return lanes;
}

size_t group_fft_twiddles(size_t size) {
    return size == power_of_two(size) ? divide_up(size, RADIX) * 2 * STORED_POWERS : size;
}

// The pass that joins transforms of `span` points reads w^1, w^2, w^4 and w^8 from STORED_POWERS * span onwards.
static void list_powers(size_t size, float complex *table) {
    for (size_t span = size / RADIX; span > 1; span /= RADIX)
        for (size_t bit = 0; bit < STORED_POWERS; bit++)
            for (size_t k = 0; k < span; k++)
                table[(STORED_POWERS + bit) * span + k] =
                    (float complex)phasor(-(double)(k << bit) / (double)(RADIX * span));
}

Status group_fft_prepare(Device *device, size_t size, size_t lanes, Pool *pool, const char **options, cl_mem *twiddles,
                         Error *error) {
    SCOPED Pool scratch = {0};
    Factors factors = factorise(size);
    size_t count = group_fft_twiddles(size), padded_bytes = lanes * (size + size / RADIX) * sizeof(float complex);
    float complex *table;
    TRY(NEW(table, count, &scratch, error));
    TRY(pool_printf(pool, options, error, "-DFFT_SIZE=%zu -DFFT_LANES=%zu", size, lanes));
    if (factors.radices[0]) {
        for (size_t k = 0; k < size; k++)
            table[k] = (float complex)phasor(-(double)k / (double)size);
        TRY(pool_printf(pool, options, error,
                        "%s -DFFT_POINTS=%zu -DFFT_RADIX_1=%zu -DFFT_RADIX_2=%zu -DFFT_RADIX_3=%zu", *options,
                        factors.points, factors.radices[0], factors.radices[1], factors.radices[2]));
    } else {
        list_powers(size, table);
        TRY(pool_printf(pool, options, error, "%s -DFFT_PADDED=%d", *options,
                        lanes < RADIX && padded_bytes <= device->info.limits.local_bytes));
    }
    return device_buffer(device, count * sizeof *table, table, pool, twiddles, error);
}
