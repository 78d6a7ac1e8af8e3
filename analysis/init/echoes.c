#include "analysis/init/echoes.h"

enum { TRIAL_BLOCKS = 16 };

static void check_rows(const Radar *radar, size_t samples, Error *misfit) {
    double pulse = radar->pulse_width_s * radar->sample_rate_hz, pri = radar->sample_rate_hz / radar->prf_hz;
    *misfit = (Error){0};
    if ((double)samples < round(pulse))
        error_set(misfit,
                  "a row has %zu samples, and the pulse %.0f. Check input.axes and radar.pulse_width_s; or, if the "
                  "samples came compressed, take pulse_compression out of the chain",
                  samples, pulse);
    else if ((double)samples > pri + 1)
        error_set(misfit,
                  "a row has %zu samples, and there are only %.6g between pulses. Check radar.prf_hz and "
                  "sample_rate_hz; or, if a row holds several pulses, give input.shape",
                  samples, pri);
}

Status survey_echoes(const Starter *starter, const cJSON *config, Pool *pool, EchoSurvey *survey, Error *error) {
    const Chain *preview = &survey->preview;
    TRY(preview_open(config, starter_stage(starter, "pulse_compression"), starter->origin, pool, &survey->preview,
                     error));
    const Stage *stage = waveform_stage(preview->modes->plan);
    TRY(excerpt_read(preview->modes->plan, stage->in[0], preview->modes->source, TRIAL_BLOCKS, pool, &survey->excerpt,
                     error));
    Radar fastest = radar_in_mode(stage->radar, fmax(stage->radar->prf_hz, starter->radar.prf_hz));
    check_rows(&fastest, survey->excerpt.samples, &survey->misfit);
    return waveform_trial(stage, &survey->excerpt, &survey->trial, error);
}

static void reverse_sweep(Starter *starter) {
    const char *sweep = other_sweep(&starter->radar);
    json_set(json_get(starter->config, "radar"), "sweep", cJSON_CreateString(sweep));
    starter->radar.sweep = starter->radar.sweep == SWEEP_UP ? SWEEP_DOWN : SWEEP_UP;
    error_append(&starter->notes,
                 "radar.sweep is \"%s\", as the echoes sweep. If the radar's does not, I and Q are swapped, which "
                 "reverses Doppler too: set input.conjugate instead.\n",
                 sweep);
}

static Status propose_centroid(Starter *starter, Error *error) {
    SCOPED Pool scratch = {0};
    const Radar *radar = &starter->radar;
    cJSON *settings = json_get(starter->config, "radar");
    Chain preview;
    Centroid centroid;
    TRY(preview_open(starter->config, NULL, starter->origin, &scratch, &preview, error));
    TRY(preview_centroid(&preview, &centroid, error));
    const Radar *framed = &preview.modes->plan->radar; // which lacks a PRF that only the pulses' times give
    Radar timed = radar_in_mode(framed, isnan(framed->prf_hz) ? radar->prf_hz : framed->prf_hz);
    double right_hz = round(centroid_correction_hz(&centroid, &timed));
    bool is_given = !isnan(radar->doppler_centroid_hz);
    if (is_given && !isnan(right_hz)) {
        error_append(&starter->obstacles,
                     "- radar.doppler_centroid_hz is %g, but the echoes' is %.0f Hz, give or take a whole number of "
                     "PRFs.\n",
                     radar->doppler_centroid_hz, right_hz);
    } else if (!is_given && isnan(centroid.frequency)) {
        starter->is_unchecked = true;
        error_append(&starter->notes, "The echoes do not show their Doppler centroid, so it is taken for 0. If the "
                                      "beam squints, give radar.doppler_centroid_hz.\n");
    } else if (!is_given) {
        double prf_hz = timed.prf_hz, found_hz = round(centroid.frequency * prf_hz) + 0;
        starter->is_centroid_ambiguous = true;
        cJSON_AddNumberToObject(settings, "doppler_centroid_hz", found_hz);
        error_append(&starter->notes,
                     "radar.doppler_centroid_hz is %.0f, from the echoes, and good to %.0f Hz. The whole number of "
                     "PRFs is not known: add the multiple of %g Hz that the squint calls for.\n",
                     found_hz, centroid.tolerance * prf_hz, prf_hz);
    }
    return OK;
}

static void judge_pulses(Starter *starter, const EchoSurvey *survey) {
    const WaveformTrial *trial = &survey->trial;
    if (*survey->misfit.message)
        error_append(&starter->obstacles, "- %s.\n", survey->misfit.message);
    if (trial->echoes == ECHOES_REVERSED && !starter->is_sweep_stated)
        reverse_sweep(starter);
    else if (waveform_is_wrong(trial))
        error_append(&starter->obstacles, "- %s.\n", trial->advice.message);
    else if (trial->echoes == ECHOES_MATCH)
        error_append(&starter->notes, "The echoes match the pulse.\n");
    else if (!*survey->misfit.message)
        error_append(&starter->notes, "No echo stands out of the noise or clutter, so the pulse and its sweep could "
                                      "not be checked.\n");
    starter->is_unchecked |= trial->echoes == ECHOES_UNJUDGED;
}

Status propose_from_echoes(Starter *starter, Error *error) {
    SCOPED Pool scratch = {0};
    EchoSurvey survey;
    Error ignored; // trying the whole chain meets it again
    if (starter->kind == STARTER_PULSED && starter->radar.bandwidth_hz > starter->radar.sample_rate_hz)
        error_append(&starter->notes, "The sweep is wider than the sample rate. For dechirped FMCW, give --fmcw.\n");
    if (starter->kind == STARTER_DECHIRPED &&
        cJSON_IsNull(json_get(json_get(starter->config, "radar"), "bandwidth_hz")))
        error_append(&starter->notes,
                     "radar.slope_hz_per_s can take the place of the bandwidth and the pulse width.\n");
    if (starter->kind == STARTER_PASSIVE || cJSON_IsNull(json_get(json_get(starter->config, "input"), "axes")) ||
        survey_echoes(starter, starter->config, &scratch, &survey, &ignored) != OK)
        return OK;
    if (starter->kind != STARTER_DECHIRPED)
        judge_pulses(starter, &survey);
    else if (survey.trial.echoes == ECHOES_MATCH || survey.trial.echoes == ECHOES_REVERSED)
        error_append(&starter->obstacles,
                     "- the samples hold chirps, which have not been dechirped. Leave out --fmcw.\n");
    return starter->kind == STARTER_SAR ? propose_centroid(starter, error) : OK;
}
