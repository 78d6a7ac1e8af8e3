// The plots or detections of a result that has no cube to show them on: a dot for each, coloured by its SNR.
#pragma once

#include "view/picture/kind.h"

extern const PictureKind scatter_picture;
