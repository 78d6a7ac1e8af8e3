// A picture of a result, of the kind that suits the request.
#pragma once

#include "view/picture/request.h"

Status picture_write(const PictureRequest *request, OutputFile *file, Error *error);
