// The picture of a point cloud: plots with measured angles from above, coloured by range rate, with any truth.
#pragma once

#include "view/picture/kind.h"

extern const PictureKind point_cloud_picture;

bool has_point_cloud(const Result *result);

// All of it, at the usual size.
Status point_cloud_draw(const Result *result, Pool *pool, Canvas *canvas, Error *error);
