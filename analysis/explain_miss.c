// Why a probed target was not detected. A cause is named only if, without it, the target could have been detected.
#include "analysis/inquiry.h"
#include "stages/cfar/cfar.h"
#include "stages/mtd/mtd.h"
#include "stages/mti/mti.h"

// Less than this is taken for the ordinary scatter of noise.
#define NOTABLE_DB 3.0

static const Stage *last_of_type(const Plan *plan, const StageType *type) {
    for (size_t s = plan->stage_count; s-- > 0;)
        if (plan->stages[s].type == type)
            return &plan->stages[s];
    return NULL;
}

// The SNR that the MTI filters cost a target in its own Doppler bin. They lower the noise of that bin too, so this is
// much less than their attenuation, except in the very notch.
static Status mti_loss_db(Inquiry *inquiry, double *loss_db, Error *error) {
    const Probe *probe = inquiry->probe;
    const Stage *doppler = last_of_type(probe->plan, &mtd_stage);
    const Mtd *mtd = doppler ? doppler->settings : NULL;
    size_t length = mtd ? mtd->pulses : 1;
    double complex *filter,
        response = 1; // the weight of each recorded pulse in the cell, and MTI's gain for the target
    TRY(NEW(filter, probe->map->cpi_pulses, inquiry->pool, error));
    for (size_t p = 0; p < length; p++)
        filter[p] = mtd ? mtd->weights[p] * phasor(-(double)p * probe->frequency) : 1;
    for (const Stage *stage = probe->plan->stages; stage <= probe->detector; stage++) {
        const Mti *mti = stage->settings;
        if (stage->type != &mti_stage)
            continue;
        double complex gain = 0;
        for (size_t k = 0; k < mti->weight_count; k++)
            gain += mti->weights[k] * phasor((double)k * probe->frequency);
        response *= gain;
        length += mti->weight_count - 1;
        for (size_t p = length; p-- > 0;) {
            filter[p] *= mti->weights[0];
            for (size_t k = 1; k < mti->weight_count && k <= p; k++)
                filter[p] += mti->weights[k] * filter[p - k];
        }
    }
    double noise_gain = 0;
    for (size_t p = 0; p < length; p++)
        noise_gain += pow(cabs(filter[p]), 2);
    *loss_db = decibels(noise_gain / pow(cabs(response), 2));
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

// Whether the cell would have passed the threshold that is usual in its row.
static Status judge_masking(Inquiry *inquiry, Error *error) {
    Probe *probe = inquiry->probe;
    const CfarRule *rule = &((const Cfar *)probe->detector->settings)->rule;
    size_t columns = probe->map->columns.length,
           row = cube_offset(probe->map, probe->cell) - (size_t)probe->cell.range_bin;
    const float *noise = (const float *)inquiry->data[probe->detector->out[CFAR_NOISE]->index] + row;
    const float *power = (const float *)inquiry->data[probe->detector->in[0]->index] + row;
    double *along;
    TRY(NEW(along, columns, inquiry->pool, error));
    for (size_t c = 0; c < columns; c++)
        along[c] = noise[c];
    double usual = median(along, columns), rise_db = decibels(probe->noise / usual);
    if (!(rise_db > NOTABLE_DB && probe->power > rule->scale * usual))
        return OK;

    Cell strongest = probe->cell;
    strongest.range_bin = cfar_training_column(rule, (int)columns, probe->cell.range_bin, 0);
    for (int slot = 1; slot < 2 * rule->train; slot++) {
        int column = cfar_training_column(rule, (int)columns, probe->cell.range_bin, slot);
        strongest.range_bin = power[column] > power[strongest.range_bin] ? column : strongest.range_bin;
    }
    CONCLUDE(
        probe, FATE_MASKED, probe->detector,
        "neighbours in its training cells raise the threshold %.1f dB over the usual one of its row. The strongest is "
        "%.1f dB, at range bin %d (%s). A lower rank or a longer window tolerates more of them",
        rise_db, decibels(power[strongest.range_bin]), strongest.range_bin, cell_position(probe->map, strongest).text);
    return OK;
}

static void conclude_weak(Probe *probe, double loss_db) {
    CONCLUDE(probe, FATE_TOO_WEAK, probe->detector, "the cell is %.1f dB short of its threshold",
             decibels(probe->threshold / probe->power));
    if (loss_db > NOTABLE_DB)
        error_append(&probe->explanation, "; MTI costs %.1f dB of SNR at this Doppler", loss_db);
    if ((size_t)probe->cell.range_bin >= probe->map->whole_columns)
        error_append(&probe->explanation, "; the recording ends before the whole of its echo has arrived");
}

Status explain_miss(Inquiry *inquiry, Error *error) {
    Probe *probe = inquiry->probe;
    const Stage *mti = last_of_type(probe->plan, &mti_stage);
    const CfarRule *rule = &((const Cfar *)probe->detector->settings)->rule;
    double loss_db = 0;
    if (mti && !isnan(probe->frequency))
        TRY(mti_loss_db(inquiry, &loss_db, error));
    bool ignored = cfar_ignores(rule, probe->cell.doppler_bin - probe->map->rows.first_bin, probe->cell.range_bin);
    double shortfall_db = decibels(rule->scale * probe->noise / probe->power);
    if (shortfall_db > 0 && loss_db > fmax(NOTABLE_DB, shortfall_db)) {
        conclude_blind(probe, mti, loss_db);
    } else if (ignored) {
        bool by_range = cfar_ignores(rule, INT32_MAX, probe->cell.range_bin);
        CONCLUDE(probe, FATE_IGNORED, probe->detector,
                 "%s covers the cell, which is %.1f dB %s the threshold that it would have had",
                 by_range ? "ignore_range_m" : "ignore_doppler_bins", fabs(shortfall_db),
                 shortfall_db > 0 ? "under" : "over");
    } else {
        conclude_weak(probe, loss_db);
        TRY(judge_masking(inquiry, error));
    }
    return OK;
}
