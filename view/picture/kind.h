// The interface of a kind of picture. picture.c lists the kinds, and chooses among them.
#pragma once

#include "view/picture/canvas.h"
#include "view/picture/request.h"

#include <math.h>

// The parts of a request that only some kinds of picture take.
typedef enum {
    CHOICE_CPI = 1,
    CHOICE_CHANNEL = 2,
    CHOICE_CUT = 4,
    CHOICE_MINUS = 8,
    CHOICE_SCANS = 16,
    CHOICE_RANGES = 32,
    CHOICE_DYNAMIC_RANGE = 64,
    CHOICE_ZOOM = 128,    // x and y
    CHOICE_COLOURS = 256, // levels_db and colours
    CHOICE_ASPECT = 512,
} Choice;

static inline unsigned request_choices(const PictureRequest *request) {
    return (request->cpi != UNSET ? CHOICE_CPI : 0) | (request->channel != UNSET ? CHOICE_CHANNEL : 0) |
           (request->cut ? CHOICE_CUT : 0) | (request->minus ? CHOICE_MINUS : 0) | (request->scans ? CHOICE_SCANS : 0) |
           (isnan(request->range_from_m) ? 0 : CHOICE_RANGES) |
           (isnan(request->dynamic_range_db) ? 0 : CHOICE_DYNAMIC_RANGE) |
           (isnan(request->x.from) && isnan(request->y.from) ? 0 : CHOICE_ZOOM) |
           (isnan(request->levels_db.from) && !request->colours ? 0 : CHOICE_COLOURS) |
           (request->aspect == ASPECT_USUAL ? 0 : CHOICE_ASPECT);
}

// A canvas of the size and with the title that were asked for.
static inline Status request_canvas(const PictureRequest *request, int right_margin, Pool *pool, Canvas *canvas,
                                    Error *error) {
    TRY(canvas_create((int)request->width, (int)request->height, right_margin, pool, canvas, error));
    canvas->title = request->title;
    return OK;
}

// The picture's `usual` scale, with any limits and colours that were asked for.
static inline Scale request_scale(const PictureRequest *request, Scale usual) {
    Limits limits_db = limits_or(request->levels_db, (Limits){usual.bottom_db, usual.top_db});
    return (Scale){limits_db.from, limits_db.to, request->colours};
}

// For a picture that has range across it.
static inline Limits request_ranges(const PictureRequest *request) {
    return limits_or(request->x, (Limits){request->range_from_m, request->range_to_m});
}

typedef struct {
    // Whether the request is for this kind. `named` is the value that it names, or NULL.
    bool (*suits)(const PictureRequest *request, const Value *named);
    Status (*draw)(const PictureRequest *request, const Value *named, Pool *pool, Canvas *canvas, Error *error);
    size_t width, height; // by default
    unsigned choices;     // that it takes
    const char *refusal;  // of any other
} PictureKind;
