#include "view/report/pictures.h"

#include "view/picture/passive.h"
#include "view/picture/point_cloud.h"
#include "view/report/blocks.h"

enum { ROOM_BYTES = 5000000, WIDTH = 1280, HEIGHT = 720 };

static Status write_picture(const Result *result, int cpi, FILE *stream, size_t *bytes, Error *error) {
    SCOPED Pool scratch = {0};
    Canvas canvas;
    const char *attributes;
    PictureRequest request = {result, REQUEST_DEFAULTS, .width = WIDTH, .height = HEIGHT};
    TRY(passive_draw(&request, cpi, &scratch, &canvas, error));
    TRY(pool_printf(&scratch, &attributes, error, "data-picture=\"%d\"", cpi));
    return write_picture_block(stream, attributes, &canvas, bytes, error);
}

static Status write_point_cloud(const Result *result, FILE *stream, size_t *bytes, Error *error) {
    SCOPED Pool scratch = {0};
    Canvas canvas;
    TRY(point_cloud_draw(result, &scratch, &canvas, error));
    return write_picture_block(stream, "id=\"point-cloud-png\"", &canvas, bytes, error);
}

Status write_pictures(const Result *result, FILE *stream, size_t *bytes, Error *error) {
    SCOPED Pool scratch = {0};
    bool *doubtful;
    size_t count = 0;
    if (has_point_cloud(result))
        return write_point_cloud(result, stream, bytes, error);
    if (!has_passive_picture(result))
        return OK;
    TRY(passive_doubts(result, &scratch, &doubtful, error));
    for (int urgent = 1; urgent >= 0; urgent--) {
        for (size_t c = 0; c < result->processed_cpis.count && count < MOST_PICTURES && *bytes < ROOM_BYTES; c++) {
            if ((c == 0 || doubtful[c]) != urgent)
                continue;
            TRY(write_picture(result, numbering_number(result->processed_cpis, c), stream, bytes, error));
            count++;
        }
    }
    return OK;
}
