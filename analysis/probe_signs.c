#include "analysis/probe_signs.h"

#include "analysis/waveform_trial.h"
#include "stages/range_fft/range_fft.h"

#define LEAST_GAIN_DB 3.0
#define LEAST_GAIN_IF_REPORTED_DB 6.0 // a weak target's own plot is better evidence than a slightly stronger cell

typedef struct {
    const char *section, *key, *value;
    const char *cause;
} Change;

static const char *other_flag(const Chain *chain, const char *key) {
    return cJSON_IsTrue(json_get(json_get(chain->config, "input"), key)) ? "false" : "true";
}

static Status probe_with(const ProbedChain *probed, const Change *change, const Question *question, Probe *probe,
                         Error *error) {
    SCOPED Pool scratch = {0};
    Chain changed;
    Placement placement;
    cJSON *config;
    TRY(json_hold(cJSON_Duplicate(probed->chain->config, true), &scratch, &config, error));
    json_set(json_get(config, change->section), change->key, cJSON_Parse(change->value));
    TRY(caller_open_chain(probed->caller, config, probed->input, &scratch, &changed, error));
    TRY(caller_placement(probed->caller, &changed, &scratch, &placement, error));
    return probe_chain(chain_mode_of(&changed, question->cpi), placement.request, probed->device, question, probe,
                       error);
}

static const Stage *range_stage(const Plan *plan) {
    const Stage *stage = waveform_stage(plan);
    return stage ? stage : plan_stage_of(plan, &range_fft_stage);
}

// Only the slope can say which way a triangle starts, or overrule one that is negative. `slope` is room for its text.
static Change other_sweep_of(const Radar *radar, Error *slope) {
    static const char cause[] = "the echo sweeps the other way";
    error_set(slope, "%.9g", -radar_slope_hz_per_s(radar));
    if (radar->sweep == SWEEP_TRIANGLE || (radar->sweep == SWEEP_UP && radar->slope_hz_per_s < 0))
        return (Change){"radar", "slope_hz_per_s", slope->message, cause};
    return (Change){"radar", "sweep", radar->sweep == SWEEP_UP ? "\"down\"" : "\"up\"", cause};
}

void try_other_signs(const ProbedChain *probed, const Question *question, Probe *probe) {
    Error slope;
    const Change changes[] = {
        other_sweep_of(&probe->plan->radar, &slope),
        {"input", "conjugate", other_flag(probed->chain, "conjugate"),
         "the echo's sweep and Doppler are both reversed, as when I and Q are swapped"},
        {"input", "invert_doppler", other_flag(probed->chain, "invert_doppler"),
         "there is an echo at this range with the opposite Doppler. Negative range rates approach; if yours is right, "
         "the recording's Doppler is reversed"},
    };
    bool is_reported = probe->fate == FATE_REPORTED || probe->fate == FATE_DROPPED;
    // Another target may well have the mirror image of this one's Doppler, so only the sweep is tried for a detected
    // cell.
    size_t count = !(probe->power > probe->threshold) ? COUNT(changes) : waveform_stage(probe->plan) != NULL;
    double best_db = is_reported ? LEAST_GAIN_IF_REPORTED_DB : LEAST_GAIN_DB;
    if (!probe->detector || probe->fate == FATE_IGNORED || probe->fate == FATE_BLIND_SPEED)
        return;
    for (const Change *change = changes; change < changes + count; change++) {
        Probe other;
        Error ignored; // a change that this chain or a replay does not allow is no explanation
        if (probe_with(probed, change, question, &other, &ignored) != OK || !(other.power > other.threshold) ||
            !(decibels(other.power / probe->power) > best_db))
            continue;
        double gain_db = decibels(other.power / probe->power);
        best_db = gain_db + LEAST_GAIN_DB;
        if (is_reported) {
            error_append(&probe->explanation, "; but ");
        } else {
            probe->fate = FATE_WRONG_SIGN;
            probe->culprit = change == changes ? range_stage(probe->plan) : NULL;
            probe->explanation = (Error){0};
        }
        error_append(&probe->explanation, "%s. With %s.%s %s the cell is %.1f dB stronger, and %s", change->cause,
                     change->section, change->key, change->value, fmin(gain_db, 999), other.explanation.message);
    }
}
