#include "api/functions.h"

#include "api/last_error.h"
#include "api/own_stage.h"
#include "api/results.h"

#include <pthread.h>

enum { MAX_FUNCTIONS = 1024, MAX_NAME_BYTES = 100 };

typedef struct {
    rc_function described;
    char name[MAX_NAME_BYTES + 1];
} Registered;

static struct {
    pthread_mutex_t lock;
    Registered items[MAX_FUNCTIONS];
    size_t count;
} known = {PTHREAD_MUTEX_INITIALIZER};

// Calling

static Status run(const Function *self, FunctionCall *call, Error *error) {
    const rc_function *described = self->context;
    const Stage *stage = call->stage;
    bool is_detector = stage->out[0]->table;
    rc_cpi cpi = cpi_view(call->cpi);
    CubeView input, output;
    cube_view_describe(&stage->in[0]->cube, &input);
    cube_view_describe(is_detector ? &stage->in[0]->cube : &stage->out[0]->cube, &output);
    input.cube.cpis = output.cube.cpis = 1;
    input.cube.cpi_numbers = output.cube.cpi_numbers = &cpi.number;
    input.cube.data = call->in;
    output.cube.data = call->out;
    rc_call shown = {described->context, stage->name, &cpi, &input.cube, &output.cube, call->out, is_detector};
    callback_begin();
    TRY(callback_status("function", described->run(&shown), error));
    call->is_mask = shown.is_mask;
    return OK;
}

static Status ask_what_it_gives(const Function *self, const char *stage_name, const Cube *cube, Gives *gives,
                                Error *error) {
    const rc_function *described = self->context;
    CubeView input;
    if (!described->gives)
        return OK;
    cube_view_describe(cube, &input);
    callback_begin();
    int answer = described->gives(&(rc_call){described->context, stage_name, .input = &input.cube});
    if (answer < RC_GIVES_IQ || answer > RC_GIVES_DETECTIONS)
        return callback_status("function's gives", answer ? answer : -1, error);
    *gives = answer == RC_GIVES_IQ ? GIVES_IQ : answer == RC_GIVES_POWER ? GIVES_POWER : GIVES_DETECTIONS;
    return OK;
}

// Registering

static Status copy_known(Pool *pool, const Function **functions, Error *error) {
    Registered *copies;
    Function *list;
    TRY(NEW(copies, known.count, pool, error));
    TRY(NEW(list, known.count + 1, pool, error));
    for (size_t f = 0; f < known.count; f++) {
        copies[f] = known.items[f];
        list[f] = (Function){copies[f].name, run, ask_what_it_gives, &copies[f].described};
    }
    *functions = list;
    return OK;
}

Status functions_copy(Pool *pool, const Function **functions, Error *error) {
    pthread_mutex_lock(&known.lock);
    Status status = copy_known(pool, functions, error);
    pthread_mutex_unlock(&known.lock);
    return status;
}

static Registered *find(const char *name) {
    for (size_t f = 0; name && f < known.count; f++)
        if (strcmp(known.items[f].name, name) == 0)
            return &known.items[f];
    return NULL;
}

static Status add(const rc_function *described, Error *error) {
    if (!described || described->size != sizeof *described)
        return FAIL(error, "size: expected an rc_function whose size is %zu", sizeof *described);
    if (!described->name || !*described->name || strlen(described->name) > MAX_NAME_BYTES)
        return FAIL(error, "name: expected 1 to %d bytes of text", MAX_NAME_BYTES);
    if (!described->run)
        return FAIL(error, "run: is NULL");
    if (find(described->name))
        return FAIL(error, "name: there is a function called \"%s\" already", described->name);
    if (known.count == MAX_FUNCTIONS)
        return FAIL(error, "there are %d functions already, which is the limit", MAX_FUNCTIONS);
    Registered *added = &known.items[known.count++];
    added->described = *described;
    snprintf(added->name, sizeof added->name, "%s", described->name);
    return OK;
}

int rc_function_register(const rc_function *function) {
    pthread_mutex_lock(&known.lock);
    Status status = add(function, api_error());
    pthread_mutex_unlock(&known.lock);
    return status == OK ? 0 : -1;
}

void rc_function_unregister(const char *name) {
    pthread_mutex_lock(&known.lock);
    Registered *found = find(name);
    if (found)
        *found = known.items[--known.count];
    pthread_mutex_unlock(&known.lock);
}
