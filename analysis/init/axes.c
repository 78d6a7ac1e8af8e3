#include "analysis/init/axes.h"

#include "analysis/init/echoes.h"

enum { FEWEST_LIKELY_PULSES = 8 };

// What speaks for an order of the axes, from worst to best.
typedef enum {
    FIT_IMPOSSIBLE,
    FIT_TOO_SMOOTH, // along a row, as clutter is along the pulses
    FIT_POSSIBLE,
    FIT_SOME_ECHO,
    FIT_PROVEN,
} Fit;

typedef struct {
    Fit fit;
    bool holds_tones; // as moving targets are along the pulses, and as FMCW is either way
} Evidence;

// Neighbouring samples of an echo are no more alike than its band allows, or than its neighbouring pulses.
static bool is_too_smooth(const EchoSurvey *survey) {
    const Radar *radar = waveform_stage(survey->preview.modes->plan)->radar;
    double angle = M_PI * radar->bandwidth_hz / radar->sample_rate_hz, expected = sin(angle) / angle;
    double along = excerpt_correlation(&survey->excerpt, 0, 1);
    return along > expected + 0.3 && along > excerpt_correlation(&survey->excerpt, 1, 0);
}

static Evidence weigh(const Starter *starter, const cJSON *config, size_t samples) {
    SCOPED Pool scratch = {0};
    EchoSurvey survey;
    Error ignored;
    if (starter->kind == STARTER_DECHIRPED) {
        double sweep = starter->radar.pulse_width_s * starter->radar.sample_rate_hz;
        return (Evidence){fabs((double)samples - sweep) <= 1 ? FIT_PROVEN : FIT_POSSIBLE};
    }
    if (survey_echoes(starter, config, &scratch, &survey, &ignored) != OK)
        return (Evidence){FIT_IMPOSSIBLE};
    Echoes echoes = survey.trial.echoes;
    if (echoes == ECHOES_MATCH || echoes == ECHOES_REVERSED)
        return (Evidence){FIT_PROVEN};
    if (*survey.misfit.message)
        return (Evidence){FIT_IMPOSSIBLE};
    if (echoes != ECHOES_UNJUDGED && echoes != ECHOES_TONES)
        return (Evidence){FIT_SOME_ECHO};
    return (Evidence){is_too_smooth(&survey) ? FIT_TOO_SMOOTH : FIT_POSSIBLE, echoes == ECHOES_TONES};
}

// Short of proof, an order yields only if something speaks against it. A SAR's echoes are chirps along both axes.
static bool yields(Evidence held, Evidence other) {
    if (other.fit <= held.fit)
        return false;
    return other.fit == FIT_PROVEN || (held.holds_tones ? other.fit == FIT_SOME_ECHO : held.fit < FIT_POSSIBLE);
}

// The pulses are taken to lie along the next axis that is long enough, and a short one before it to be channels.
static cJSON *order_with(const Shape *shape, size_t sample_axis) {
    const char *names[MOST_UNNAMED_AXES] = {0};
    size_t rank = shape->rank, skipped = 0;
    while (skipped < rank - 1 && shape->length[(sample_axis + 1 + skipped) % rank] < FEWEST_LIKELY_PULSES)
        skipped++;
    skipped %= rank - 1;
    names[sample_axis] = "sample";
    names[(sample_axis + 1 + skipped) % rank] = "pulse";
    bool has_channels = rank == MOST_UNNAMED_AXES || skipped;
    for (size_t d = 1; d < rank; d++) {
        const char **name = &names[(sample_axis + d) % rank];
        if (*name)
            continue;
        *name = has_channels ? "channel" : "cpi";
        has_channels = false;
    }
    return cJSON_CreateStringArray(names, (int)rank);
}

// Capture cards write each chirp's receivers one after another, which puts a short axis where the pulses usually are.
static bool has_channels_within_pulses(const Shape *shape) {
    return shape->rank == MOST_UNNAMED_AXES && shape->length[2] < FEWEST_LIKELY_PULSES &&
           shape->length[1] >= FEWEST_LIKELY_PULSES;
}

static void explain(const Starter *starter, Fit fit, const char *axes, Error *note) {
    const char *proof =
        starter->kind == STARTER_DECHIRPED ? "that axis is as long as the sweep" : "the echoes lie along that axis";
    if (axes)
        error_set(note, "input.axes is %s, since %s.", axes,
                  fit >= FIT_SOME_ECHO ? proof : "the rows of the usual order cannot be pulses");
    else
        error_set(note, "input.axes is the usual order for that many axes.");
    error_append(note, fit < FIT_SOME_ECHO       ? " Check it.\n"
                       : starter->shape.rank > 2 ? " Check all but \"sample\".\n"
                                                 : "\n");
}

Status find_axes(const Starter *starter, Pool *pool, AxesFinding *finding, Error *error) {
    const Shape *shape = &starter->shape;
    const char *axes = NULL;
    cJSON *config;
    *finding = (AxesFinding){0};
    if (!starter->axes_are_assumed)
        return OK;
    TRY(json_hold(cJSON_Duplicate(starter->config, true), pool, &config, error));
    cJSON *input = json_get(config, "input");
    if (has_channels_within_pulses(shape)) {
        json_set(input, "axes", cJSON_Parse("[\"cpi\", \"pulse\", \"channel\", \"sample\"]"));
        TRY(json_print(json_get(input, "axes"), false, pool, &axes, error));
    }
    Evidence best = weigh(starter, config, shape->length[shape->rank - 1]);
    for (size_t axis = 0; axis + 1 < shape->rank && best.fit < FIT_PROVEN; axis++) {
        json_set(input, "axes", order_with(shape, axis));
        Evidence other = weigh(starter, config, shape->length[axis]);
        if (!yields(best, other))
            continue;
        best = other;
        TRY(json_print(json_get(input, "axes"), false, pool, &axes, error));
    }
    explain(starter, best.fit, axes, &finding->note);
    return axes ? pool_printf(pool, &finding->setting, error, "input.axes=%s", axes) : OK;
}
