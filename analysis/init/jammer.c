#include "analysis/init/jammer.h"

#include "analysis/interference.h"
#include "pipeline/model/antenna_array.h"
#include "stages/registry.h"

#define JAMMED_DB 20.0 // more than receivers that share a clock or a supply give

#define WIDEST_SINE 0.866 // beams cover 60 degrees to each side
#define BEAMWIDTH 0.886   // at half power, in the sine of the angle, times the array's length in wavelengths
enum { MOST_BEAMS_ASIDE = 16 };

// Plans the config as far as its Doppler filters, and then with `stap` if that is given.
static Status plan_to_doppler(const Starter *starter, const char *stap, Pool *pool, const Plan **plan, Error *error) {
    Starter trial = *starter;
    Chain chain;
    TRY(json_hold(cJSON_Duplicate(starter->config, true), pool, &trial.config, error));
    cJSON *stages = json_get(trial.config, "stages"), *mtd = starter_stage(&trial, "mtd");
    while (mtd->next)
        cJSON_Delete(cJSON_DetachItemViaPointer(stages, mtd->next));
    if (stap)
        cJSON_AddItemToArray(stages, cJSON_Parse(stap));
    TRY(chain_open(trial.config, "", starter->origin, &stage_registry, pool, &chain, error));
    *plan = chain.modes->plan;
    return OK;
}

// Beams that cross at about half power, and stop short of their grating lobes. A filled line is sqrt(12) times as long
// as the standard deviation of its elements' places.
static Status fan_of_beams(const AntennaArray *array, Pool *pool, const char **setting, Error *error) {
    double length = sqrt(12 * array_aperture(array).xx) / (2 * M_PI);
    double step = fmin(BEAMWIDTH / length, 1), widest = WIDEST_SINE;
    Direction lobe;
    Error angles = {""};
    if (array_grating_lobe(array, (Direction){0}, (Direction){2 * WIDEST_SINE, 0}, 2, &lobe))
        widest = (fabs(lobe.u) - step / 2) / 2;
    int aside = (int)fmin(fmax(widest / step, 0), MOST_BEAMS_ASIDE);
    for (int beam = -aside; beam <= aside; beam++)
        error_append(&angles, beam > -aside ? ",%.1f" : "%.1f", asin(beam * step) / RADIANS_PER_DEGREE);
    return pool_printf(pool, setting, error, "stap.angles_deg=[%s]", angles.message);
}

static bool has_channels(const Starter *starter, Pool *pool) {
    Inputs inputs;
    return chain_frame(starter->config, "", starter->origin, &stage_registry, pool, &inputs, &(Error){""}) == OK &&
           inputs.source->cube.channels > 1;
}

Status find_jammer(const Starter *starter, Pool *pool, JammerFinding *finding, Error *error) {
    SCOPED Pool scratch = {0};
    const Plan *plan;
    AntennaArray array;
    Error obstacle; // trying the chain meets any fault of the config again
    Error words = {""};
    double level_db;
    *finding = (JammerFinding){0};
    if (!starter_stage(starter, "mtd") || starter_stage(starter, "stap") || !has_channels(starter, &scratch) ||
        plan_to_doppler(starter, NULL, &scratch, &plan, &obstacle) != OK)
        return OK;
    const Cube *input = &plan->values[0].cube;
    TRY(interference_describe(input, &level_db, &words, error));
    if (!*words.message)
        return OK;
    error_set(&finding->note, "Its %s", words.message);
    if (!radar_has_array(&plan->radar)) {
        error_append(&finding->note,
                     ". Give radar.element_spacing_m or the elements' positions, and stap can cancel it.\n");
    } else if (level_db < JAMMED_DB || starter->has_own_stages) {
        error_append(&finding->note, ". The stage stap can cancel it, given stap.angles_deg.\n");
    } else if (plan_to_doppler(starter, "{\"type\": \"stap\", \"angles_deg\": 0}", &scratch, &plan, &obstacle) != OK) {
        error_append(&finding->note, ", but stap cannot cancel it: %s.\n", obstacle.message);
    } else {
        error_append(&finding->note, ", so the chain cancels it with stap. Keep only the beams that you need.\n");
        TRY(array_of_cube(input, &plan->radar, &scratch, &array, error));
        TRY(fan_of_beams(&array, pool, &finding->setting, error));
    }
    return OK;
}
