#include "analysis/init/carrier.h"

#include "analysis/carrier_search.h"
#include "analysis/init/echoes.h"
#include "config/overrides.h"
#include "pipeline/base/json.h"
#include "stages/pulse_compression/pulse_compression.h"

enum { TRIAL_BLOCKS = 4 };
#define LEAST_GAIN 1.2    // of an echo by mixing, for I and Q to be off centre
#define STILL_TURNS 0.005 // from pulse to pulse, of an echo that stands still

static Status search(const Starter *starter, const cJSON *config, Carrier *best, Error *error) {
    SCOPED Pool scratch = {0};
    const Radar *radar = &starter->radar;
    PulseCompression settings = {.waveform = WAVEFORM_LFM, .chips = UNSET};
    Chain raw;
    Excerpt excerpt;
    Pulse pulse;
    TRY(waveform_sample(&settings, radar, &scratch, &pulse, error));
    TRY(preview_open_raw(config, starter->origin, &scratch, &raw, error));
    const Plan *plan = raw.modes->plan;
    TRY(excerpt_read(plan, plan_newest(plan, QUANTITY_IQ), raw.modes->source, TRIAL_BLOCKS, &scratch, &excerpt, error));
    if (excerpt.samples < pulse.length)
        return FAIL(error, "a row is shorter than the pulse");
    double width = fmax(radar->bandwidth_hz, 1 / radar->pulse_width_s) / radar->sample_rate_hz;
    TRY(carrier_search(&excerpt, pulse.samples, pulse.length, width, starter->has_real_samples, best, error));
    if (plan_newest(plan, QUANTITY_IQ)->cube.pulse_mirrored && !starter->has_real_samples) {
        best->frequency = -best->frequency; // inverting Doppler has conjugated the excerpt
        best->doppler = -best->doppler;
    }
    return OK;
}

// An echo that straddles the ends of a stream's rows is whole in those of a cut half a PRI later.
static Status search_whole_echo(const Starter *starter, Carrier *best, Error *error) {
    SCOPED Pool scratch = {0};
    cJSON *later;
    TRY(search(starter, starter->config, best, error));
    if (!best->is_at_end || !starter->is_stream)
        return OK;
    TRY(json_hold(cJSON_Duplicate(starter->config, true), &scratch, &later, error));
    cJSON *input = json_get(later, "input");
    double start = fmax(cJSON_GetNumberValue(json_get(input, "start_sample")), 0);
    json_set(input, "start_sample",
             cJSON_CreateNumber(start + floor(cJSON_GetNumberValue(json_get(input, "samples_per_pri")) / 2)));
    return search(starter, later, best, error);
}

// An IF is usually a round number.
static double roundest_hz(double found_hz, double tolerance_hz) {
    double step_hz = pow(10, ceil(log10(tolerance_hz)) + 3);
    for (int tried = 0; fabs(remainder(found_hz, step_hz)) > tolerance_hz; tried++)
        step_hz /= tried % 2 ? 5 : 2;
    return found_hz - remainder(found_hz, step_hz);
}

static bool suits_echoes(const Starter *starter, const char *setting) {
    SCOPED Pool scratch = {0};
    cJSON *config;
    EchoSurvey survey;
    Error ignored;
    if (json_hold(cJSON_Duplicate(starter->config, true), &scratch, &config, &ignored) != OK)
        return false;
    cJSON_InsertItemInArray(json_get(config, "stages"), 0, cJSON_Parse("{\"type\": \"ddc\"}"));
    return config_override(config, setting, &ignored) == OK &&
           survey_echoes(starter, config, &scratch, &survey, &ignored) == OK &&
           (survey.trial.echoes == ECHOES_MATCH || survey.trial.echoes == ECHOES_REVERSED);
}

// The strongest echo is most often leakage or ground. If it stands still as it is, the oscillator restarts, or may as
// well. If it stands still once a running oscillator is taken out, that confirms the frequency too.
static void judge_oscillator(const Starter *starter, const Carrier *carrier, double frequency_hz,
                             CarrierFinding *finding) {
    if (json_get(starter_stage(starter, "ddc"), "oscillator") || !carrier->is_echo || isnan(carrier->doppler))
        return;
    double left_turns = fold(carrier->doppler - frequency_hz / starter->radar.prf_hz, 1);
    if (fabs(left_turns) < STILL_TURNS) {
        error_append(&finding->note,
                     "With an oscillator that runs on at that frequency, the strongest echo stands still.\n");
    } else if (fabs(carrier->doppler) < STILL_TURNS) {
        finding->settings[1] = "ddc.oscillator=per_pulse";
        error_append(&finding->note, "ddc.oscillator is \"per_pulse\", with which the strongest echo stands still.\n");
    } else {
        finding->is_unchecked = true;
        error_append(
            &finding->note,
            "If the IF's phase restarts with each pulse, set ddc.oscillator to \"per_pulse\". If it runs on, and the "
            "strongest echo is leakage or ground, the IF is %.1f Hz, give or take a whole number of PRFs.\n",
            frequency_hz + left_turns * starter->radar.prf_hz);
    }
}

Status find_carrier(const Starter *starter, Pool *pool, CarrierFinding *finding, Error *error) {
    const cJSON *given = json_get(starter_stage(starter, "ddc"), "frequency_hz");
    double rate_hz = starter->radar.sample_rate_hz;
    bool is_needed = cJSON_IsNull(given);
    Carrier carrier;
    Error ignored; // trying the chain meets it again
    *finding = (CarrierFinding){0};
    if (!is_needed && (given || starter->kind != STARTER_PULSED || starter->has_own_stages))
        return OK;
    if (search_whole_echo(starter, &carrier, &ignored) != OK || isnan(carrier.frequency) ||
        (!is_needed && !(carrier.gain > LEAST_GAIN)))
        return OK;
    double frequency_hz = roundest_hz(carrier.frequency * rate_hz, carrier.tolerance * rate_hz);
    const char *setting;
    TRY(pool_printf(pool, &setting, error, "ddc.frequency_hz=%.10g", frequency_hz));
    if (!is_needed && !suits_echoes(starter, setting))
        return OK;
    finding->settings[0] = setting;
    finding->is_unchecked = !carrier.is_echo;
    error_set(&finding->note,
              "ddc.frequency_hz is %.10g, from %s, and good to %.2g Hz. Give the exact IF if you know it, since an "
              "error in it moves range and Doppler.\n",
              frequency_hz, carrier.is_echo ? "the strongest echo" : "the strongest band", carrier.tolerance * rate_hz);
    if (starter->has_real_samples && frequency_hz < 0)
        error_append(&finding->note, "It is negative, as the echoes sweep against radar.sweep: the spectrum is "
                                     "inverted. If radar.sweep is wrong instead, give that and try again.\n");
    judge_oscillator(starter, &carrier, frequency_hz, finding);
    return OK;
}
