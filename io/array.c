#include "io/array.h"

#include "pipeline/numeric.h"

#include <stdio.h>
#include <string.h>

ShapeText shape_text(const Shape *shape) {
    ShapeText result = {"scalar"};
    size_t used = 0;
    for (size_t d = 0; d < shape->rank; d++)
        used +=
            (size_t)snprintf(result.text + used, sizeof result.text - used, "%s%zu", d ? " x " : "", shape->length[d]);
    return result;
}

size_t box_size(const Box *box, size_t rank) {
    size_t size = 1;
    for (size_t d = 0; d < rank; d++)
        size *= box->count[d];
    return size;
}

// The largest box that starts at element `first`, holds only the elements that follow it, and at most `count`.
static Box leading_box(const Shape *shape, size_t first, size_t count) {
    Box box;
    bool whole = true; // all later dimensions are
    for (size_t d = shape->rank; d-- > 0; first /= shape->length[d], count /= shape->length[d]) {
        box.start[d] = first % shape->length[d];
        box.count[d] = whole ? max_size(min_size(count, shape->length[d] - box.start[d]), 1) : 1;
        whole = whole && box.count[d] == shape->length[d];
    }
    return box;
}

static Status read_run(Array *array, size_t first, size_t count, char *data, Error *error) {
    for (size_t done = 0; done < count;) {
        Box box = leading_box(&array->shape, first + done, count - done);
        TRY(array->read(array, &box, data + done * element_size(array->element), error));
        done += box_size(&box, array->shape.rank);
    }
    return OK;
}

Status array_read_reshaped(Array *array, const Shape *shape, const Box *box, void *data, Error *error) {
    if (shape->rank == array->shape.rank &&
        memcmp(shape->length, array->shape.length, shape->rank * sizeof(size_t)) == 0)
        return array->read(array, box, data, error);

    // The box is runs of adjacent elements, each ending with the last dimension that it does not cover.
    size_t run = 1, size = box_size(box, shape->rank);
    for (size_t d = shape->rank; d-- > 0;) {
        run *= box->count[d];
        if (box->count[d] < shape->length[d])
            break;
    }
    for (size_t done = 0; done < size; done += run) {
        size_t first = 0, stride = 1, rest = done;
        for (size_t d = shape->rank; d-- > 0; stride *= shape->length[d], rest /= box->count[d])
            first += (box->start[d] + rest % box->count[d]) * stride;
        TRY(read_run(array, first, run, (char *)data + done * element_size(array->element), error));
    }
    return OK;
}
