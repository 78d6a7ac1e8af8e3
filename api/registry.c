#include "api/registry.h"

#include "api/functions.h"
#include "api/last_error.h"
#include "api/own_stage.h"
#include "config/stage_list.h"
#include "stages/registry.h"

#include <pthread.h>

// Nothing is ever taken out, since a chain in another thread may be using it.
static struct {
    pthread_mutex_t lock;
    const StageType *types[MAX_STAGE_TYPES + 1];
    Pool pools[MAX_STAGE_TYPES];
    size_t count;
} known = {PTHREAD_MUTEX_INITIALIZER};

static void lock_types(void) {
    pthread_mutex_lock(&known.lock);
    if (!known.count)
        for (; stage_registry.types[known.count]; known.count++)
            known.types[known.count] = stage_registry.types[known.count];
}

Status registry_copy(Pool *pool, const Registry **registry, Error *error) {
    const StageType **types;
    Registry *copy;
    TRY(NEW(types, COUNT(known.types), pool, error));
    TRY(NEW(copy, 1, pool, error));
    lock_types();
    memcpy((void *)types, (const void *)known.types, sizeof known.types);
    pthread_mutex_unlock(&known.lock);
    *copy = stage_registry;
    copy->types = types;
    *registry = copy;
    return functions_copy(pool, &copy->functions, error);
}

static Status add_type(const rc_stage_type *described, Error *error) {
    SCOPED Pool pool = {0};
    const StageType *type;
    TRY(own_stage_create(described, &pool, &type, error));
    for (size_t t = 0; t < known.count; t++)
        if (strcmp(known.types[t]->name, type->name) == 0)
            return FAIL(error, "name: there is a stage called \"%s\" already", type->name);
    if (known.count == MAX_STAGE_TYPES)
        return FAIL(error, "there are %d types of stage already, which is the limit", MAX_STAGE_TYPES);
    known.pools[known.count] = pool;
    known.types[known.count++] = type;
    pool = (Pool){0};
    return OK;
}

int rc_stage_register(const rc_stage_type *type) {
    lock_types();
    Status status = add_type(type, api_error());
    pthread_mutex_unlock(&known.lock);
    return status == OK ? 0 : -1;
}
