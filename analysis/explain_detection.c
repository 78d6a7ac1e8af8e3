// What plot extraction made of a probed target's detection.
#include "analysis/diagnosis.h"
#include "stages/plots/plots.h"

#include <stdlib.h>

static long doppler_distance(const Cube *map, Cell a, Cell b) {
    long apart = labs((long)a.doppler_bin - b.doppler_bin);
    return map->rows.wraps ? (long)min_size((size_t)apart, map->rows.length - (size_t)apart) : apart;
}

// The connected detections that hold the probed cell, which is the first of them.
typedef struct {
    PlotMap map;
    const Detection **members, *leader;
    size_t count;
    bool *holds; // each of the map's detections
} Group;

static Status find_group(Diagnosis *diagnosis, const Stage *stage, Group *group, Error *error) {
    const Probe *probe = diagnosis->probe;
    const Plots *settings = stage->settings;
    Rows all = rows_in_map(diagnosis, stage->in[PLOTS_DETECTIONS]);
    const Detection **members, *strongest = rows_between(all, &detection_table, probe->cell, probe->cell).rows;
    Detection *room;
    bool *taken;
    TRY(NEW(room, all.count, diagnosis->pool, error));
    TRY(NEW(members, all.count, diagnosis->pool, error));
    TRY(NEW(taken, all.count, diagnosis->pool, error));
    members[0] = strongest;
    taken[strongest - (const Detection *)all.rows] = true;
    size_t count = 1;
    for (size_t m = 0; m < count; m++) {
        Cell cell = members[m]->cell;
        int reach = 1 + (int)settings->range_gap;
        Rows near =
            rows_between(all, &detection_table, (Cell){cell.cpi, cell.channel, cell.range_bin - reach, INT32_MIN},
                         (Cell){cell.cpi, cell.channel, cell.range_bin + reach, INT32_MAX});
        for (const Detection *other = near.rows; near.count-- > 0; other++) {
            bool *seen = &taken[other - (const Detection *)all.rows];
            if (*seen || doppler_distance(probe->map, cell, other->cell) > 1 + (long)settings->doppler_gap)
                continue;
            *seen = true;
            members[count++] = other;
            if (other->power > strongest->power || (other->power == strongest->power && other < strongest))
                strongest = other;
        }
    }
    *group = (Group){plot_map(stage, diagnosis->data[stage->in[PLOTS_POWER]->index], all, room), members, strongest,
                     count, taken};
    group->map.all_maps = table_rows(diagnosis->data[stage->in[PLOTS_DETECTIONS]->index]);
    return OK;
}

// The top of a member's slope, as far as that is within the group.
static const Detection *summit_in(const Group *group, const Detection *member) {
    const Detection *summit = group->map.settings->resolve ? resolve_summit(&group->map, member) : NULL;
    return summit && group->holds[summit - (const Detection *)group->map.detections.rows] ? summit : group->leader;
}

static Verdict verdict_on(const Group *group, const Detection *peak) {
    return group->map.settings->resolve ? resolve_peak(&group->map, peak, peak == group->leader) : (Verdict){INFINITY};
}

// The peak of the plot that a member goes to.
static const Detection *peak_for(const Group *group, const Detection *member) {
    const Detection *summit = summit_in(group, member);
    return summit != group->leader && verdict_on(group, summit).clearance > 0 ? summit : group->leader;
}

static void conclude_dropped(const Group *group, const Stage *stage, const Detection *peak, Probe *probe) {
    Verdict verdict = verdict_on(group, peak);
    if (verdict.is_rounding) {
        CONCLUDE(probe, FATE_ROUNDING, stage,
                 "the cell is detected, but holds only rounding error: it is %.0f dB under the strongest of its map",
                 decibels(group->map.strongest / peak->power));
        return;
    }
    if (verdict.sidelobe > 0 && verdict.source.channel != peak->cell.channel) {
        CONCLUDE(
            probe, FATE_SIDELOBE, stage,
            "the cell is detected, but is stronger in the beam at %g degrees, which is channel %d. A target gives a "
            "plot in its best beam alone",
            cube_angle_deg(probe->map, verdict.source.channel), verdict.source.channel);
        return;
    }
    CONCLUDE(probe, FATE_SIDELOBE, stage,
             "the cell is detected, but its peak of %.1f dB is no more than noise on a sidelobe: the stronger one at "
             "range bin %d (%s) can put %.1f dB there. A window with lower sidelobes would show a target",
             decibels(peak->power), verdict.source.range_bin, cell_position(probe->map, verdict.source).text,
             2 * decibels(verdict.sidelobe));
}

bool probe_is_near(const Probe *probe, const Plot *plot) {
    const Radar *radar = &probe->plan->radar;
    const Cube *map = probe->map;
    double resolution_s = fmin(1 / radar->bandwidth_hz, radar->pulse_width_s);
    double range_bins = fmax(1, resolution_s * SPEED_OF_LIGHT_MPS / (2 * map->columns.step) - 1e-9);
    double row = plot->cell.doppler_bin + (double)plot->doppler_offset;
    if (map->rows.kind == AXIS_AZIMUTH &&
        fabs(row - probe->azimuth_bin) > fmax(1, radar->prf_hz / radar->doppler_bandwidth_hz))
        return false;
    double frequency = row / (double)map->rows.length;
    return fabs(plot->cell.range_bin + (double)plot->range_offset - probe->range_bin) <= range_bins &&
           (map->rows.kind != AXIS_DOPPLER || probe->doppler_is_open ||
            fabs(fold(frequency - probe->frequency, 1)) <= 1 / (double)map->cpi_pulses);
}

// The plot that blanks a peak may have been blanked in turn, and is then in no table.
static void conclude_blanked(Diagnosis *diagnosis, const Value *plots, Cell cell) {
    Probe *probe = diagnosis->probe;
    const Plots *settings = plots->producer->settings;
    Rows detections = rows_in_map(diagnosis, plots->producer->in[PLOTS_DETECTIONS]),
         rivals = rows_in_map(diagnosis, plots);
    const Detection *peak = rows_between(detections, &detection_table, cell, cell).rows, *strongest = NULL;
    for (const Plot *rival = rivals.rows; rivals.count-- > 0; rival++) {
        const Detection *other = rows_between(detections, &detection_table, rival->cell, rival->cell).rows;
        if (blanks(&settings->blanking, other, peak) && (!strongest || other->power > strongest->power))
            strongest = other;
    }
    CONCLUDE(probe, FATE_BLANKED, plots->producer,
             "the cell is detected, but blanking_db %g takes its plot for a sidelobe of ", settings->blanking_db);
    if (strongest)
        error_append(&probe->explanation, "the one at range bin %d (%s), which is %.1f dB stronger",
                     strongest->cell.range_bin, cell_position(probe->map, strongest->cell).text,
                     decibels(strongest->power / peak->power));
    else
        error_append(&probe->explanation, "a stronger one, which is itself blanked");
}

void probe_take_plot(Probe *probe, const Plot *plot) {
    probe->has_plot = true;
    probe->plot = plot->cell;
    error_append(&probe->explanation, " at %.*f m, ", axis_decimals(&probe->map->columns), plot->range_m);
    if (probe->map->rows.kind == AXIS_AZIMUTH)
        error_append(&probe->explanation, "azimuth %.1f m", plot->azimuth_m);
    else
        error_append(&probe->explanation, "%.2f m/s", plot->range_rate_mps);
    if (isfinite(plot->arrival.fit))
        error_append(&probe->explanation, ", angle %.2f deg", plot->angle_deg);
    if (isfinite(plot->elevation_deg))
        error_append(&probe->explanation, ", elevation %.2f deg", plot->elevation_deg);
    error_append(&probe->explanation, ", with %.1f dB SNR and %d cells", plot->snr_db, plot->cells);
    if (plot->flags & PLOT_POOR_ANGLE_FIT)
        error_append(&probe->explanation,
                     "; that direction explains only %.0f%% of the cell, so it has several targets or the channels "
                     "need calibration",
                     100 * plot->arrival.fit);
}

Status explain_detection(Diagnosis *diagnosis, Error *error) {
    Probe *probe = diagnosis->probe;
    const Value *last = plan_batch_table(probe->plan, &plot_table);
    Group group;
    size_t cells = 0;
    if (!last) {
        CONCLUDE(probe, FATE_REPORTED, NULL, "the cell is detected");
        return OK;
    }
    const Value *plots = value_origin(last);
    TRY(find_group(diagnosis, plots->producer, &group, error));
    const Detection *summit = summit_in(&group, group.members[0]), *peak = peak_for(&group, group.members[0]);
    const Plot *plot = rows_between(rows_in_map(diagnosis, plots), &plot_table, peak->cell, peak->cell).rows;
    bool is_sidelobe =
        summit != peak && verdict_on(&group, summit).sidelobe > 0 && !(plot && probe_is_near(probe, plot));
    if (is_sidelobe || verdict_on(&group, peak).clearance == 0) {
        conclude_dropped(&group, plots->producer, is_sidelobe ? summit : peak, probe);
        return OK;
    }
    for (size_t m = 0; m < group.count && !plot; m++)
        cells += peak_for(&group, group.members[m]) == peak;
    if (!plot && cells >= ((const Plots *)plots->producer->settings)->min_cells) {
        conclude_blanked(diagnosis, plots, peak->cell);
        return OK;
    }
    if (!plot) {
        CONCLUDE(probe, FATE_TOO_FEW_CELLS, plots->producer,
                 "the cell is detected, but its group of %zu is under min_cells, %zu", cells,
                 ((const Plots *)plots->producer->settings)->min_cells);
        return OK;
    }
    if (probe_is_near(probe, plot))
        CONCLUDE(probe, FATE_REPORTED, NULL, "its plot is");
    else
        CONCLUDE(probe, FATE_MERGED, plots->producer, "the cell is detected, but joins a stronger target's plot,");
    const Plot *measured = rows_between(rows_in_map(diagnosis, last), &plot_table, peak->cell, peak->cell).rows;
    probe_take_plot(probe, measured ? measured : plot);
    return OK;
}
