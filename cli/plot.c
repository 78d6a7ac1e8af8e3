#include "cli/common/overwriting.h"
#include "cli/common/warnings.h"
#include "config/replay.h"
#include "stages/registry.h"
#include "view/picture/picture.h"

#include <math.h>
#include <stdlib.h>

#define MOST_LIMIT 1e15

static const char *output, *minus, *range, *x_limits, *y_limits, *level_limits, *colour_map, *aspect;
static PictureRequest request = {REQUEST_DEFAULTS, .width = UNSET, .height = UNSET};

static const Option options[] = {
    {"output", OPTION_TEXT, &output, "FILE", "The picture to write: a .png, .svg or .pdf file.", 'o'},
    FORCE_OPTION,
    {"stage", OPTION_TEXT, &request.stage, "NAME",
     "A stage, input, or a CFAR's NAME/noise or NAME/threshold (reports and tracks, a point cloud, the last "
     "stored cube, or else plots)."},
    {"cpi", OPTION_COUNT, &request.cpi, "N", "Which CPI (the first stored; all, for plots)."},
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
    {"spectrogram", OPTION_FLAG, &request.spectrogram, NULL,
     "Draw Doppler against time, from a stored cube of pulses or of Doppler bins."},
    {"stft-pulses", OPTION_COUNT, &request.stft_pulses, "N", "Pulses in each short-time FFT of a spectrogram (64)."},
    {"range-m", OPTION_TEXT, &range, "FROM,TO", "Draw only these ranges. A spectrogram also takes just one."},
    {"title", OPTION_TEXT, &request.title, "TEXT", "In place of the picture's own."},
    {"xlim", OPTION_TEXT, &x_limits, "FROM,TO", "Zoom in on the bottom axis, in m, s or samples."},
    {"ylim", OPTION_TEXT, &y_limits, "FROM,TO", "Zoom in on the left axis, in Hz, m, s, or dB in a cut."},
    {"clim", OPTION_TEXT, &level_limits, "FROM,TO", "The limits of the colour scale, in dB, or m/s for a point cloud."},
    {"dynamic-range", OPTION_NUMBER, &request.dynamic_range_db, "DB",
     "How far below the peak the scale ends (just below the noise)."},
    {"colour-map", OPTION_TEXT, &colour_map, "NAME", "ocean, viridis, inferno, jet or grey (ocean)."},
    {"aspect", OPTION_TEXT, &aspect, "equal|auto", "Draw a SAR image true to scale, or fill the frame (equal)."},
    {"width", OPTION_COUNT, &request.width, "PX", "Of the picture (1280; 1042 for a plan position)."},
    {"height", OPTION_COUNT, &request.height, "PX", "Of the picture (720; 1000 for a plan position)."},
    {0},
};

// Limits that are not given are NAN.
static bool parse_limits(const char *text, bool may_be_one, Limits *limits) {
    char *comma, *end = NULL;
    *limits = (Limits){NAN, NAN};
    if (!text)
        return true;
    limits->from = limits->to = strtod(text, &comma);
    if (may_be_one && comma != text && !*comma)
        return isfinite(limits->from);
    if (comma != text && *comma == ',')
        limits->to = strtod(comma + 1, &end);
    return end && end != comma + 1 && !*end && limits->from < limits->to;
}

static Status parse_axis(const char *option, const char *text, Limits *limits, Error *error) {
    if (!parse_limits(text, false, limits) || fabs(limits->from) > MOST_LIMIT || fabs(limits->to) > MOST_LIMIT)
        return FAIL(error, "--%s: \"%s\" is not FROM,TO with the lower first", option, text);
    return OK;
}

static Status complete_request(Error *error) {
    Limits ranges_m;
    request.spectrogram |= request.stft_pulses != UNSET;
    request.cut |= !isnan(request.doppler_bin) || !isnan(request.range_rate_mps);
    if (!parse_limits(range, request.spectrogram, &ranges_m))
        return FAIL(error, "--range-m: \"%s\" is not FROM,TO with the nearer range first", range);
    request.range_from_m = ranges_m.from;
    request.range_to_m = ranges_m.to;
    TRY(parse_axis("xlim", x_limits, &request.x, error));
    TRY(parse_axis("ylim", y_limits, &request.y, error));
    TRY(parse_axis("clim", level_limits, &request.levels_db, error));
    if (colour_map)
        TRY_AT(colour_map_find(colour_map, &request.colours, error), error, "--colour-map: ");
    if (aspect && strcmp(aspect, "equal") != 0 && strcmp(aspect, "auto") != 0)
        return FAIL(error, "--aspect: \"%s\" is neither equal nor auto", aspect);
    if (aspect)
        request.aspect = strcmp(aspect, "equal") == 0 ? ASPECT_EQUAL : ASPECT_AUTO;
    return OK;
}

static Status plot(Call *call, Error *error) {
    Result *result, *other = NULL;
    OutputFile *file;
    if (!output)
        return FAIL(error, "plot: name the picture with -o FILE");
    TRY(note_input(minus, error));
    TRY(claim_picture(output, error));
    TRY(complete_request(error));
    TRY(replay_open_result(call->operands[0], &stage_registry, call->pool, &result, error));
    if (minus)
        TRY(replay_open_result(minus, &stage_registry, call->pool, &other, error));
    warnings_add_overflows(command_warnings(), result->plan, result->overflows);
    request.result = result;
    request.minus = other;
    TRY(output_create(output, call->pool, &file, error));
    TRY(picture_write(&request, file, error));
    return output_commit(&file, 1, error);
}

const Command plot_command = {"plot",
                              "RESULT.h5 -o OUT.png",
                              "Draw a stage's map, a cut along range, a difference, a spectrogram, plots, a point "
                              "cloud, tracks, or passive location.",
                              1,
                              1,
                              options,
                              plot};
