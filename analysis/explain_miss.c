// Why a probed target was not detected. A cause is named only if, without it, the target could have been detected.
#include "analysis/diagnosis.h"
#include "analysis/interference.h"
#include "pipeline/model/noise.h"
#include "stages/cfar/cfar.h"
#include "stages/stap/stap.h"

// Less than this is taken for the ordinary scatter of noise.
#define NOTABLE_DB 3.0

// The strongest of the few cells that a probe looks at is often this far over the noise.
#define NOISE_PEAK_DB 6.0

// The SNR that a row gives a tone of `frequency` cycles a pulse, relative to one sample's.
static Status row_snr(const Value *value, size_t row, double frequency, double *snr, Error *error) {
    SCOPED Pool scratch = {0};
    double complex *weights, response = 0;
    double noise = 0;
    TRY(NEW(weights, value->cube.cpi_pulses, &scratch, error));
    TRY(noise_row_weights(value, row, weights, error));
    for (size_t p = 0; p < value->cube.cpi_pulses; p++) {
        response += weights[p] * phasor((double)p * frequency);
        noise += squared_magnitude(weights[p]);
    }
    *snr = noise > 0 ? squared_magnitude(response) / noise : 0;
    return OK;
}

// The SNR that the clutter filters cost the target, against the best that any Doppler gets. They lower the noise of its
// bin too, so this is much less than their attenuation, except in the very notch. The culprit is the first stage
// that combines pulses.
static Status find_notch(const Probe *probe, const Stage **culprit, double *loss_db, Error *error) {
    const Value *power = probe->detector->in[0];
    const Axis *rows = &power->cube.rows;
    double own, best = 1;
    size_t row = rows->kind == AXIS_DOPPLER
                     ? wrap_index(lround(probe->frequency * (double)rows->length) - rows->first_bin, rows->length)
                     : 0;
    TRY(row_snr(power, row, probe->frequency, &own, error));
    for (size_t quarter = 0; quarter < 4 && rows->kind == AXIS_DOPPLER; quarter++) { // as far off other bins
        size_t other = quarter * rows->length / 4;
        double snr;
        TRY(row_snr(power, other, probe->frequency + ((double)other - (double)row) / (double)rows->length, &snr,
                    error));
        best = quarter ? fmax(best, snr) : snr;
    }
    *loss_db = decibels(best / own);
    for (const Stage *stage = probe->detector; stage; stage = stage->in[0]->producer)
        if (stage->type->trace_rows)
            *culprit = stage;
    return OK;
}

static void conclude_blind(Probe *probe, const Stage *mti, double loss_db) {
    const Radar *radar = &probe->plan->radar;
    double spacing_mps = fabs(radar_range_rate_mps(radar, radar->prf_hz));
    CONCLUDE(probe, FATE_BLIND_SPEED, mti,
             "the target's Doppler falls in the filter's notch, which costs it %s%.0f dB of SNR",
             loss_db > 99 ? "over " : "", fmin(loss_db, 99));
    if (!isnan(spacing_mps))
        error_append(&probe->explanation, ". Blind speeds repeat every %.4g m/s; another PRF moves them", spacing_mps);
}

static Cell strongest_training_cell(const Probe *probe, const float *power) {
    const Cfar *cfar = probe->detector->settings;
    const Cube *map = probe->map;
    Cell cell = probe->cell, strongest = cell;
    float highest = -1;
    for (int slot = 0; slot < cfar->rule.cells; slot++) {
        int row =
            cfar_training_row(&cfar->rule, map, probe->cell.doppler_bin - map->rows.first_bin, cfar->offsets[slot]);
        cell.doppler_bin = row + map->rows.first_bin;
        cell.range_bin =
            cfar_training_column(&cfar->rule, (int)map->columns.length, probe->cell.range_bin, cfar->offsets[slot]);
        if (cfar->rows[row].weight * power[cube_offset(map, cell)] > highest) {
            highest = cfar->rows[row].weight * power[cube_offset(map, cell)];
            strongest = cell;
        }
    }
    return strongest;
}

// Whether the cell would have passed the threshold that is usual in its row.
static Status judge_masking(Diagnosis *diagnosis, Error *error) {
    Probe *probe = diagnosis->probe;
    const Cfar *cfar = probe->detector->settings;
    size_t columns = probe->map->columns.length, row = (size_t)(probe->cell.doppler_bin - probe->map->rows.first_bin);
    double usual;
    TRY(row_median(diagnosis, probe->detector->out[CFAR_NOISE], row, 0, (long)columns, &usual, error));
    double rise_db = decibels(probe->noise / usual);
    if (!(rise_db > NOTABLE_DB && probe->power > cfar_scale(cfar, (int)row, probe->cell.range_bin) * usual))
        return OK;

    const float *power = diagnosis->data[probe->detector->in[0]->index];
    Cell strongest = strongest_training_cell(probe, power);
    CONCLUDE(
        probe, FATE_MASKED, probe->detector,
        "neighbours in its training cells raise the threshold %.1f dB over the usual one of its row. The strongest is "
        "%.1f dB, at range bin %d (%s). The os method with a lower rank or a longer window tolerates more",
        rise_db, decibels(power[cube_offset(probe->map, strongest)]), strongest.range_bin,
        cell_position(probe->map, strongest).text);
    return OK;
}

static void conclude_clutter(Probe *probe, const Clutter *clutter) {
    CONCLUDE(probe, FATE_CLUTTER, probe->detector,
             "echoes from many ranges share the target's Doppler, as rain%s. They raise the threshold %.1f dB over "
             "that of clear Doppler bins, and the cell is %.1f dB short of it. A longer CPI or a wider band lets less "
             "of them into a cell",
             clutter->has_targets ? ", other clutter and a strong target's sidelobes do" : " and other clutter do",
             clutter->rise_db, decibels(probe->threshold / probe->power));
}

static void conclude_weak(Probe *probe, double loss_db, const Clutter *clutter) {
    if (probe->power > 0)
        CONCLUDE(probe, FATE_TOO_WEAK, probe->detector, "the cell is %.1f dB short of its threshold",
                 decibels(probe->threshold / probe->power));
    else
        CONCLUDE(probe, FATE_TOO_WEAK, probe->detector, "the cell holds no power at all");
    if (clutter->rise_db > 0)
        error_append(&probe->explanation, "; rain or other clutter at this Doppler raises that by %.1f dB",
                     clutter->rise_db);
    else if (probe->power > 0 && decibels(probe->power / probe->noise) < NOISE_PEAK_DB)
        error_append(&probe->explanation, "; no echo stands out of the noise, so the target is very weak or not there");
    if (loss_db > NOTABLE_DB)
        error_append(&probe->explanation, "; MTI costs %.1f dB of SNR at this Doppler", loss_db);
    if ((size_t)probe->cell.range_bin >= probe->map->whole_columns)
        error_append(&probe->explanation, "; the recording ends before the whole of its echo has arrived");
    if (cube_lacks_aperture(probe->map, probe->cell))
        error_append(&probe->explanation, "; part of its aperture lies beyond the end of the strip");
}

static Status mention_jammer(Probe *probe, Error *error) {
    Error words = {""};
    double level_db;
    bool is_adapted = false;
    for (const Stage *stage = probe->detector; stage; stage = stage->in[0]->producer)
        is_adapted |= stage->type == &stap_stage;
    TRY(interference_describe(probe->map, &level_db, &words, error));
    if (*words.message)
        error_append(&probe->explanation, ". The %s. %s", words.message,
                     is_adapted ? "A beam that points near it loses gain in cancelling it"
                                : "The stage stap can cancel that");
    return OK;
}

// A smeared echo looks like clutter and masks itself, so each cause overrules those before it.
static Status explain_shortfall(Diagnosis *diagnosis, double loss_db, Error *error) {
    Probe *probe = diagnosis->probe;
    Clutter clutter;
    TRY(find_clutter(diagnosis, &clutter, error));
    conclude_weak(probe, loss_db, &clutter);
    TRY(mention_jammer(probe, error));
    TRY(judge_masking(diagnosis, error));
    if (clutter.rise_db > decibels(probe->threshold / probe->power) &&
        !(clutter.has_targets && probe->fate == FATE_MASKED))
        conclude_clutter(probe, &clutter);
    TRY(explain_waveform(diagnosis, error));
    return explain_walk(diagnosis, error);
}

Status explain_miss(Diagnosis *diagnosis, Error *error) {
    Probe *probe = diagnosis->probe;
    const Cfar *cfar = probe->detector->settings;
    const Stage *filter = NULL;
    int row = probe->cell.doppler_bin - probe->map->rows.first_bin;
    double loss_db = 0, scale = isinf(cfar->rows[row].scale) ? cfar->nominal_scale : cfar->rows[row].scale;
    scale *= cfar->factors[probe->cell.range_bin];
    if (!isnan(probe->frequency))
        TRY(find_notch(probe, &filter, &loss_db, error));
    double shortfall_db = decibels(scale * probe->noise / probe->power);
    bool by_range = cfar_ignores_column(&cfar->rule, probe->cell.range_bin);
    bool by_doppler = cfar->ignore_doppler_bins != UNSET && isinf(cfar->rows[row].scale);
    if (isinf(cfar->factors[probe->cell.range_bin])) {
        CONCLUDE(probe, FATE_IGNORED, probe->detector,
                 "the cell's noise would be estimated from the zeros at the end of the row, so it is not tested");
    } else if (filter && !by_range && !(shortfall_db <= 0) && loss_db > fmax(NOTABLE_DB, shortfall_db)) {
        conclude_blind(probe, filter, loss_db);
    } else if (by_range || by_doppler) {
        CONCLUDE(probe, FATE_IGNORED, probe->detector,
                 "%s covers the cell, which is %.1f dB %s the threshold that it would have had",
                 by_range ? "ignore_range_m" : "ignore_doppler_bins", fabs(shortfall_db),
                 shortfall_db > 0 ? "under" : "over");
    } else if (probe->detector->function.name) {
        CONCLUDE(probe, FATE_TOO_WEAK, probe->detector,
                 "the function %s did not pass the cell, whose power is %+.1f dB on the noise around it",
                 probe->detector->function.name, decibels(probe->power / probe->noise));
    } else {
        TRY(explain_shortfall(diagnosis, loss_db, error));
    }
    return OK;
}
