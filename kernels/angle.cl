// Each plot's direction: stages/angle/angle.h has the method. A small work-group takes one plot at a time. Its items
// share the grid out, and each climbs from its own points that are high enough.
#include "kernels/angle_records.h"
#include "kernels/map.cl"
#include "kernels/turns.cl"

#define TEAM (GROUP < 32 ? GROUP : 32)

typedef struct {
    AngleRule rule;
    MapShape shape;
    global const AngleChannel *channels;
    global const float *offsets;
    global const GridPoint *grid;
    local cfloat *y;      // the plot's cell in every channel, scaled so that a beam's power is its fit
    local float4 *offers; // one from each item
} Search;

// A peak is its u, w, fit and merit.
typedef float4 Peak;

// exp(-j 2 pi turns)
INLINE cfloat turned_back(float turns) {
    return phasor(as_uint(convert_int_sat((rint(turns) - turns) * 0x1p32f)));
}

INLINE cfloat term_of(const Search *search, uint c, float2 direction) {
    return multiply(search->y[c],
                    turned_back(search->channels[c].x * direction.x + search->channels[c].z * direction.y));
}

INLINE float2 grid_point(const Search *search, uint g) {
    return (float2)(search->grid[g].u, search->grid[g].w);
}

INLINE float fit_at(const Search *search, float2 direction) {
    cfloat sum = 0;
#pragma unroll 4
    for (uint c = 0; c < search->rule.channels; c++)
        sum += term_of(search, c, direction);
    return power_of(sum);
}

// One step on the logarithm of the fit. The fit is that before the step.
INLINE Peak newton_step(const Search *search, float2 from) {
    cfloat sum = 0, sum_x = 0, sum_z = 0, sum_xx = 0, sum_xz = 0, sum_zz = 0;
#pragma unroll 4
    for (uint c = 0; c < search->rule.channels; c++) {
        cfloat term = term_of(search, c, from);
        float x = 2 * M_PI_F * search->channels[c].x, z = 2 * M_PI_F * search->channels[c].z;
        sum += term, sum_x += x * term, sum_z += z * term;
        sum_xx += x * x * term, sum_xz += x * z * term, sum_zz += z * z * term;
    }
    float fit = power_of(sum);
    cfloat over_sum = conjugate(sum) / fit, mean_x = multiply(sum_x, over_sum), mean_z = multiply(sum_z, over_sum);
    float2 slope = (float2)(mean_x.y, mean_z.y), most = (float2)(search->rule.step_u, search->rule.step_w);
    float uu = (multiply(sum_xx, over_sum) - multiply(mean_x, mean_x)).x;
    float uw = (multiply(sum_xz, over_sum) - multiply(mean_x, mean_z)).x;
    float ww = most.y > 0 ? (multiply(sum_zz, over_sum) - multiply(mean_z, mean_z)).x : 1;
    float determinant = uu * ww - uw * uw;
    float2 change = uu > 0 && determinant > 0 ? ((float2)(ww, uu) * slope - uw * slope.yx) / determinant
                                              : copysign(most / 2, slope); // between two peaks
    float2 to = from + clamp(change, -most, most);
    to.y = clamp(to.y, -search->rule.sin_max_elevation, search->rule.sin_max_elevation);
    float edge = search->rule.sin_max_angle * sqrt(1 - to.y * to.y);
    to.x = clamp(to.x, -edge, edge);
    return (Peak)(to, fit, fit * (1 - BROADSIDE_PREFERENCE * power_of(to)));
}

INLINE Peak climb(const Search *search, float2 start) {
    float2 least = LEAST_NEWTON_STEP * (float2)(search->rule.step_u, search->rule.step_w);
    Peak peak = (Peak)(start, 0, 0);
    for (int n = 0; n < MOST_NEWTON_STEPS; n++) {
        float2 from = peak.xy;
        peak = newton_step(search, from);
        if (all(fabs(peak.xy - from) <= least))
            break;
    }
    return peak;
}

// Of what the items offer, that with the highest last component.
INLINE float4 best_offer(const Search *search, float4 own) {
    search->offers[get_local_id(0)] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint best = 0;
    float highest = 0;
    UNROLL for (uint item = 0; item < TEAM; item++) {
        float offer = search->offers[item].w;
        best = offer > highest ? item : best;
        highest = fmax(offer, highest);
    }
    own = search->offers[best];
    barrier(CLK_LOCAL_MEM_FENCE);
    return own;
}

// Peaks that cannot reach the `needed` fit are passed over, which may leave a fit of 0.
INLINE Peak highest_peak(const Search *search, float needed) {
    float own_highest = 0;
    for (uint g = get_local_id(0); g < search->rule.grid_points; g += TEAM)
        own_highest = fmax(own_highest, fit_at(search, grid_point(search, g)));
    float least = search->rule.grid_share * fmax(needed, best_offer(search, own_highest).w);
    Peak best = 0;
    for (uint g = get_local_id(0); own_highest > least && g < search->rule.grid_points; g += TEAM) {
        if (fit_at(search, grid_point(search, g)) > least) {
            Peak peak = climb(search, grid_point(search, g));
            best = peak.w > best.w ? peak : best;
        }
    }
    return best_offer(search, best);
}

INLINE cfloat calibrated(const Search *search, global const cfloat *iq, Cell cell, int rows_up, uint c) {
    MapShape shape = search->shape;
    uint row = (cell.doppler_bin - shape.first_bin + rows_up + shape.rows) % shape.rows;
    cfloat x = iq[offset_at(shape, cell.cpi * shape.channels + search->channels[c].index, row, cell.range_bin)];
    return multiply(x, vload2(0, search->channels[c].calibration));
}

// The cell's energy, and that times its tilt.
INLINE float2 measure_cell(const Search *search, global const cfloat *iq, Cell cell) {
    cfloat turn = (cfloat)(search->rule.row_turn[0], search->rule.row_turn[1]);
    for (uint c = get_local_id(0); c < search->rule.channels; c += TEAM) {
        cfloat own = calibrated(search, iq, cell, 0, c), rise = 0;
        if (search->rule.tilt_step > 0)
            rise = multiply(calibrated(search, iq, cell, 1, c), turn) -
                   multiply(calibrated(search, iq, cell, -1, c), conjugate(turn));
        search->y[c] = (float2)(power_of(own), dot(own, rise));
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    float2 sums = 0;
    for (uint c = 0; c < search->rule.channels; c++)
        sums += search->y[c];
    barrier(CLK_LOCAL_MEM_FENCE);
    return sums;
}

INLINE float offset_of_tilt(const Search *search, float tilt) {
    float steps = fmin(fabs(tilt) / search->rule.tilt_step, TILT_STEPS);
    int whole = min((int)steps, TILT_STEPS - 1);
    return copysign(mix(search->offsets[whole], search->offsets[whole + 1], steps - whole), tilt);
}

// `noise` is one channel's, as a share of the cell's energy.
INLINE float fit_to_believe_fold(AngleRule rule, float own_fit, float noise) {
    float gain = fmax(fmax(FOLD_GAIN_OVER_NOISE * noise, FOLD_GAIN_OF_CELL), FOLD_GAIN_OF_REST * (1 - own_fit));
    return fmax(own_fit + gain, fmin(rule.good_fit, 1 - rule.noise_limit * noise));
}

INLINE float gain_to_cross_edge(AngleRule rule, float doppler_hz) {
    float bins = fmax(rule.prf_hz / 2 - fabs(doppler_hz), 0.0f) / rule.bin_hz;
    return fmax(bins * bins, FOLD_GAIN_OF_CELL);
}

INLINE Arrival find_arrival(const Search *search, global const cfloat *iq, global const Plot *plot) {
    AngleRule rule = search->rule;
    bool wraps = plot->doppler_offset < rule.lowest_bin - plot->cell.doppler_bin;
    float2 sums = measure_cell(search, iq, plot->cell);
    float offset = rule.tilt_step > 0 ? offset_of_tilt(search, sums.y / sums.x) : plot->doppler_offset;
    float doppler_hz = (plot->cell.doppler_bin + offset) * rule.bin_hz + (wraps ? rule.prf_hz : 0);
    float energy = sums.x, scale = rsqrt(energy) * rsqrt((float)rule.channels);
    float noise = plot->power / energy * exp10(-plot->snr_db / 10) * rule.noise_scale, needed = 0;
    Arrival arrival = {NAN, NAN, NAN, NAN, 0};
    for (int n = 0; n < rule.dopplers; n++) {
        int folds = (n + 1) / 2 * (n % 2 == (doppler_hz < 0) ? 1 : -1);
        float least = n == 1 ? fmin(needed, arrival.fit + gain_to_cross_edge(rule, doppler_hz)) : needed;
        if (least >= 1)
            break;
        for (uint c = get_local_id(0); c < rule.channels; c += TEAM)
            search->y[c] = multiply(scale * calibrated(search, iq, plot->cell, 0, c),
                                    turned_back((doppler_hz + folds * rule.prf_hz) * search->channels[c].delay_s));
        barrier(CLK_LOCAL_MEM_FENCE);
        Peak peak = highest_peak(search, least);
        if (peak.z > least) {
            arrival = (Arrival){peak.x, peak.y, fmin(peak.z, 1), peak.z / noise, folds};
            needed = n == 0 ? fit_to_believe_fold(rule, peak.z, noise) : fmax(needed, peak.z + FOLD_GAIN_OF_CELL);
        }
    }
    return arrival;
}

typedef struct {
    Plot plot;
    Arrival arrival;
} PlotWithArrival;

KERNEL_OF(TEAM)
angle(global const TableHeader *plots, global const cfloat *iq, MapShape shape, AngleRule rule,
      global const AngleChannel *channels, global const float *offsets, global const GridPoint *grid,
      global TableHeader *out, local cfloat *y) {
    local float4 offers[TEAM];
    Search search = {rule, shape, channels, offsets, grid, y, offers};
    if (get_global_id(0) == 0)
        *out = *plots;
    for (uint p = get_group_id(0); p < plots->count; p += get_num_groups(0)) {
        global const Plot *plot = TABLE_ROWS(const Plot, plots) + p;
        Arrival arrival = find_arrival(&search, iq, plot);
        if (get_local_id(0) == 0) {
            TABLE_ROWS(PlotWithArrival, out)[p] = (PlotWithArrival){*plot, arrival};
        }
    }
}
