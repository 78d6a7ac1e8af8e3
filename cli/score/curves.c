#include "cli/score/curves.h"

#include "stages/cfar/detection_table.h"
#include "view/picture/pd_curve.h"

enum { THEORY_POINTS = 81 };

static Status add_point(Vector *points, double snr_db, double pd, Pool *pool, Error *error) {
    return isnan(pd) ? OK : vector_append(points, &(PdPoint){snr_db, pd}, 1, sizeof(PdPoint), pool, error);
}

// A curve's rows follow each other. It is called after its file too, since the same chain may be in several.
static Status load_row(const cJSON *row, const char *path, size_t first, Pool *pool, Vector *curves, Error *error) {
    const char *name = cJSON_GetStringValue(json_get(row, "curve"));
    const cJSON *measured = json_get(row, "pd");
    double snr_db = cJSON_GetNumberValue(json_get(row, "cell_snr_db")), pd = cJSON_GetNumberValue(measured),
           theory_pd = cJSON_GetNumberValue(json_get(row, "theory_pd"));
    if (!(fabs(snr_db) <= MOST_LEVEL_DB) || !(cJSON_IsNull(measured) || (pd >= 0 && pd <= 1)) || theory_pd < 0 ||
        theory_pd > 1)
        return FAIL(error, "expected a \"cell_snr_db\" within %d dB, and a \"pd\" from 0 to 1", MOST_LEVEL_DB);
    TRY(pool_printf(pool, &name, error, name ? "%s (%s)" : "%s", path, name));
    if (curves->count == first || strcmp(((PdCurve *)curves->items)[curves->count - 1].name, name) != 0)
        TRY(vector_append(curves, &(PdCurve){name}, 1, sizeof(PdCurve), pool, error));
    PdCurve *curve = (PdCurve *)curves->items + curves->count - 1;
    curve->false_plots += cJSON_GetNumberValue(json_get(row, "false_plots"));
    curve->trials += cJSON_GetNumberValue(json_get(row, "trials"));
    TRY(add_point(&curve->measured, snr_db, pd, pool, error));
    return add_point(&curve->theory, snr_db, theory_pd, pool, error);
}

Status curves_load(const char *path, Pool *pool, Vector *curves, Error *error) {
    cJSON *rows;
    size_t first = curves->count, index = 0;
    TRY(json_load(path, pool, &rows, error));
    if (!cJSON_IsArray(rows) || !rows->child)
        return FAIL(error, "%s: expected the list of rows that a sweep prints with --json", path);
    for (const cJSON *row = rows->child; row; row = row->next, index++)
        TRY_AT(load_row(row, path, first, pool, curves, error), error, "%s: row %zu: ", path, index);
    return OK;
}

// The line is the first mode's theory. That of another differs only if calibration has given it another scale.
static Status add_sweep(const PdSweep *sweep, Pool *pool, Vector *curves, Error *error) {
    PdCurve curve = {sweep->request.chain_label};
    double from_db = sweep->rows[0].cell_snr_db, to_db = sweep->rows[sweep->row_count - 1].cell_snr_db;
    for (const SweepRow *row = sweep->rows; row < sweep->rows + sweep->row_count; row++) {
        curve.false_plots += (double)row->false_plots;
        curve.trials += (double)row->trials;
        TRY(add_point(&curve.measured, row->cell_snr_db, row->pd, pool, error));
    }
    for (size_t n = 0; n < THEORY_POINTS; n++) {
        double snr_db = from_db + (to_db - from_db) * (double)n / (THEORY_POINTS - 1);
        TRY(add_point(&curve.theory, snr_db, trials_theory_pd(&sweep->modes->trials, snr_db), pool, error));
    }
    return vector_append(curves, &curve, 1, sizeof curve, pool, error);
}

Status curves_draw(PdSweep *const *sweeps, size_t count, Vector saved, const char *path, Error *error) {
    SCOPED Pool scratch = {0};
    Vector curves = {0};
    Error title = {"Probability of detection against SNR"}, caption = {""};
    OutputFile *file;
    for (size_t s = 0; s < count; s++)
        TRY(add_sweep(sweeps[s], &scratch, &curves, error));
    TRY(vector_append(&curves, saved.items, saved.count, sizeof(PdCurve), &scratch, error));
    if (!saved.count) { // which may be of other scenes
        const Trials *trials = &sweeps[0]->modes->trials;
        const char *detector = plan_newest_table(trials->plan, &detection_table)->producer->design;
        error_set(&title, "Swerling %zu target, %zu CPIs at each SNR%s", trials->scene->targets[0].swerling,
                  trials->trials, sweeps[0]->mode_count > 1 ? ", with a dot for each mode" : "");
        if (count == 1)
            error_set(&caption, "CFAR: %.*s", (int)strcspn(detector, ";"), detector);
    }
    TRY(output_create(path, &scratch, &file, error));
    TRY(pd_curves_write(&(PdPicture){title.message, caption.message, curves.items, curves.count}, file, error));
    return output_commit(&file, 1, error);
}
