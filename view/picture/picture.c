#include "view/picture/picture.h"

#include "view/picture/figure.h"
#include "view/picture/lookup.h"
#include "view/picture/passive.h"
#include "view/picture/point_cloud.h"
#include "view/picture/ppi.h"
#include "view/picture/scatter.h"
#include "view/picture/spectrogram.h"

enum { LEAST_WIDTH = 480, LEAST_HEIGHT = 280, MOST_PIXELS = 8192, MOST_DYNAMIC_RANGE_DB = 1000 };

// The first that suits the request, or else a cube's map.
static const PictureKind *choose_kind(const PictureRequest *request, const Value *named) {
    static const PictureKind *const kinds[] = {&spectrogram_picture, &passive_picture, &ppi_picture,
                                               &point_cloud_picture, &scatter_picture, NULL};
    for (const PictureKind *const *kind = kinds; *kind; kind++)
        if ((*kind)->suits(request, named))
            return *kind;
    return &figure_picture;
}

static Status check_request(const PictureRequest *request, Error *error) {
    if (request->width < LEAST_WIDTH || request->width > MOST_PIXELS)
        return FAIL(error, "--width: expected %d to %d pixels", LEAST_WIDTH, MOST_PIXELS);
    if (request->height < LEAST_HEIGHT || request->height > MOST_PIXELS)
        return FAIL(error, "--height: expected %d to %d pixels", LEAST_HEIGHT, MOST_PIXELS);
    if (request->dynamic_range_db < 1 || request->dynamic_range_db > MOST_DYNAMIC_RANGE_DB)
        return FAIL(error, "--dynamic-range: expected 1 to %d dB", MOST_DYNAMIC_RANGE_DB);
    if (!isnan(request->dynamic_range_db) && !isnan(request->levels_db.from))
        return FAIL(error, "give either --dynamic-range or --clim, not both");
    if (!isnan(request->doppler_bin) && !isnan(request->range_rate_mps))
        return FAIL(error, "give either --doppler-bin or --range-rate-mps, not both");
    return OK;
}

Status picture_write(const PictureRequest *request, OutputFile *file, Error *error) {
    SCOPED Pool scratch = {0};
    const Value *named = NULL;
    PictureRequest sized = *request;
    Canvas canvas;
    if (request->stage)
        TRY(lookup_value(request->result, request->stage, &named, error));
    const PictureKind *kind = choose_kind(request, named);
    sized.width = request->width == UNSET ? kind->width : request->width;
    sized.height = request->height == UNSET ? kind->height : request->height;
    sized.may_trim = request->width == UNSET && request->height == UNSET;
    TRY(check_request(&sized, error));
    if (request_choices(request) & ~kind->choices)
        return FAIL(error, "%s", kind->refusal);
    TRY(kind->draw(&sized, named, &scratch, &canvas, error));
    return canvas_write(&canvas, file, error);
}
