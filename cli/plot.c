#include "cli/common/overwriting.h"
#include "cli/common/warnings.h"
#include "config/replay.h"
#include "stages/registry.h"
#include "view/picture/picture.h"

#include <math.h>
#include <stdlib.h>

static const char *output, *minus, *range;
static PictureRequest request = {
    .cpi = UNSET,
    .channel = UNSET,
    .doppler_bin = NAN,
    .range_rate_mps = NAN,
    .range_from_m = NAN,
    .range_to_m = NAN,
    .dynamic_range_db = NAN,
    .width = UNSET,
    .height = UNSET,
};

static const Option options[] = {
    {"output", OPTION_TEXT, &output, "FILE", "The PNG file to write.", 'o'},
    FORCE_OPTION,
    {"stage", OPTION_TEXT, &request.stage, "NAME",
     "A stage, input, or a CFAR's NAME/noise or NAME/threshold (reports and tracks, a point cloud, or else the last "
     "stored cube)."},
    {"cpi", OPTION_COUNT, &request.cpi, "N", "Which CPI (the first stored; all of a point cloud)."},
    {"channel", OPTION_COUNT, &request.channel, "N", "Which channel or beam (the first stored)."},
    {"cut", OPTION_FLAG, &request.cut, NULL,
     "Draw one row and its CFAR threshold (through the strongest plot or cell)."},
    {"doppler-bin", OPTION_NUMBER, &request.doppler_bin, "B",
     "Cut at this signed Doppler bin, or at this pulse or row of an image."},
    {"range-rate-mps", OPTION_NUMBER, &request.range_rate_mps, "V",
     "Cut at the Doppler bin that this rate folds into."},
    {"minus", OPTION_TEXT, &minus, "OTHER.h5", "Draw the magnitude of the difference from another result."},
    {"scans", OPTION_TEXT, &request.scans, "FIRST-LAST",
     "Draw the reports and tracks of these scans, or of one (all)."},
    {"range-m", OPTION_TEXT, &range, "FROM,TO", "Draw only these ranges."},
    {"dynamic-range", OPTION_NUMBER, &request.dynamic_range_db, "DB",
     "How far below the peak the scale ends (just below the noise)."},
    {"width", OPTION_COUNT, &request.width, "PX", "Of the picture (1280; 1042 for a plan position)."},
    {"height", OPTION_COUNT, &request.height, "PX", "Of the picture (720; 1000 for a plan position)."},
    {0},
};

static Status parse_range(Error *error) {
    char *comma, *end = NULL;
    request.range_from_m = strtod(range, &comma);
    if (comma != range && *comma == ',')
        request.range_to_m = strtod(comma + 1, &end);
    if (!end || end == comma + 1 || *end || !(request.range_from_m < request.range_to_m))
        return FAIL(error, "--range-m: \"%s\" is not FROM,TO with the nearer range first", range);
    return OK;
}

static Status plot(Call *call, Error *error) {
    Result *result, *other = NULL;
    OutputFile *file;
    if (!output)
        return FAIL(error, "plot: name the picture with -o FILE");
    TRY(note_input(minus, error));
    TRY(guard_claim_output(&command_files, output, FILE_PICTURE, error));
    if (range)
        TRY(parse_range(error));
    TRY(replay_open_result(call->operands[0], &stage_registry, call->pool, &result, error));
    if (minus)
        TRY(replay_open_result(minus, &stage_registry, call->pool, &other, error));
    warnings_add_overflows(command_warnings(), result->plan, result->overflows);
    request.result = result;
    request.minus = other;
    request.cut |= !isnan(request.doppler_bin) || !isnan(request.range_rate_mps);
    TRY(output_create(output, call->pool, &file, error));
    TRY(picture_write(&request, file, error));
    return output_commit(&file, 1, error);
}

const Command plot_command = {
    "plot",
    "RESULT.h5 -o OUT.png",
    "Draw a stage's map, a cut along range, a difference, a point cloud, reports and tracks, or passive location.",
    1,
    1,
    options,
    plot};
