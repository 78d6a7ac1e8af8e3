#include "config/params.h"

#include "config/matrix.h"
#include "pipeline/base/numeric.h"
#include "pipeline/base/version.h"

#include <stdio.h>
#include <string.h>

static void describe_one(const Param *param, Error *text) {
    switch (param->type) {
    case PARAM_COUNT: error_append(text, "a whole number from %.0f to %.0f", param->min, param->max); break;
    case PARAM_REAL:
        error_append(text, param->exclusive ? "a number above %g and below %g" : "a number from %g to %g", param->min,
                     param->max);
        break;
    case PARAM_FLAG: error_append(text, "true or false"); break;
    case PARAM_CHOICE: append_names(param->choices, text); break;
    case PARAM_TEXT: error_append(text, "text"); break;
    case PARAM_NUMBERS: error_append(text, "a whole number, a list of them, or text such as \"0,4-7\""); break;
    case PARAM_JSON: error_append(text, "any value"); break;
    case PARAM_MATRIX: error_append(text, "[coefficients](filters.md#coefficients)"); break;
    }
}

Param param_as_list(const Param *param) {
    Param list = *param;
    if (param->cycle_offset) {
        list.list_max = MAX_CYCLE;
        list.or_single = true;
        list.cycle_offset = 0;
    }
    return list;
}

void param_describe(const Param *given, Error *text) {
    const Param as_list = param_as_list(given), *param = &as_list;
    if (param->list_max)
        error_append(text, "%sa list of up to %zu, each ", param->or_single ? "one value or " : "", param->list_max);
    if (param->pairs)
        error_append(text, "%sa pair in [ ] of which each is ", param->or_first ? "one number or " : "");
    describe_one(param, text);
}

static Status refuse(const cJSON *item, const Param *param, void (*describe)(const Param *, Error *), Error *error) {
    SCOPED Pool scratch = {0};
    const char *given = "a number that is not finite";
    if (!cJSON_IsNumber(item) || isfinite(item->valuedouble))
        TRY(json_print(item, false, &scratch, &given, error));
    error_set(error, ": expected ");
    describe(param, error);
    error_append(error, ", not %.100s", given);
    return FAILED;
}

// Counts, reals, flags and choices all fit a double.
static Status read_number(const cJSON *item, const Param *param, double *number, Error *error) {
    if (param->type == PARAM_FLAG) {
        *number = cJSON_IsTrue(item);
        return cJSON_IsBool(item) ? OK : refuse(item, param, describe_one, error);
    }
    if (param->type == PARAM_CHOICE) {
        if (!cJSON_IsString(item))
            return refuse(item, param, describe_one, error);
        *number = index_of(item->valuestring, param->choices);
        if (*number != NO_CHOICE)
            return OK;
        error_set(error, ": unknown value \"%.100s\"", item->valuestring);
        suggest(item->valuestring, param->choices, error);
        return FAILED;
    }
    double x = *number = cJSON_GetNumberValue(item);
    bool within = param->exclusive ? x > param->min && x < param->max : x >= param->min && x <= param->max;
    return within && (param->type == PARAM_REAL || x == floor(x)) ? OK : refuse(item, param, describe_one, error);
}

static Status read_pairs(const cJSON *item, const Param *param, List *list, Pool *pool, Error *error) {
    TRY(NEW(list->items, 2 * (size_t)cJSON_GetArraySize(item), pool, error));
    for (const cJSON *pair = item->child; pair; pair = pair->next) {
        if (param->or_first && !cJSON_IsArray(pair)) {
            TRY_AT(read_number(pair, param, &list->items[list->count], error), error, "[%zu]", list->count / 2);
            list->count += 2;
            continue;
        }
        if (!cJSON_IsArray(pair) || cJSON_GetArraySize(pair) != 2)
            return FAIL(error, "[%zu]: expected two numbers in [ ]", list->count / 2);
        for (const cJSON *number = pair->child; number; number = number->next, list->count++)
            TRY_AT(read_number(number, param, &list->items[list->count], error), error, "[%zu][%zu]", list->count / 2,
                   list->count % 2);
    }
    return OK;
}

static Status read_list(const cJSON *item, const Param *param, List *list, Pool *pool, Error *error) {
    size_t count = (size_t)cJSON_GetArraySize(item);
    if (param->or_single && !cJSON_IsArray(item)) {
        TRY(NEW(list->items, list->count = 1, pool, error));
        return read_number(item, param, list->items, error);
    }
    if (!cJSON_IsArray(item) || count == 0 || count > param->list_max)
        return refuse(item, param, param_describe, error);
    if (param->pairs)
        return read_pairs(item, param, list, pool, error);
    TRY(NEW(list->items, count, pool, error));
    for (const cJSON *element = item->child; element; element = element->next, list->count++)
        TRY_AT(read_number(element, param, &list->items[list->count], error), error, "[%zu]", list->count);
    return OK;
}

static Status read_numbers(const cJSON *item, const Param *param, const char **text, Pool *pool, Error *error) {
    Vector spelt = {0};
    if (!item || cJSON_IsString(item)) {
        *text = cJSON_GetStringValue(item);
        return OK;
    }
    bool several = cJSON_IsArray(item) && item->child;
    for (const cJSON *element = several ? item->child : item; element; element = several ? element->next : NULL) {
        char digits[16];
        double x = cJSON_GetNumberValue(element);
        if (!(x >= 0 && x < INT32_MAX && x == floor(x)))
            return refuse(item, param, describe_one, error);
        int length = snprintf(digits, sizeof digits, spelt.count ? ",%d" : "%d", (int)x);
        TRY(vector_append(&spelt, digits, (size_t)length, 1, pool, error));
    }
    TRY(vector_append(&spelt, "", 1, 1, pool, error));
    *text = spelt.items;
    return OK;
}

// A list of one is a plain value, and no cycle.
static Status read_cycle(const cJSON **item, const Param *param, List *cycle, Pool *pool, Error *error) {
    Param as_list = param_as_list(param);
    *cycle = (List){0};
    if (!*item || !cJSON_IsArray(*item))
        return OK;
    TRY(read_list(*item, &as_list, cycle, pool, error));
    *item = (*item)->child;
    cycle->count = cycle->count > 1 ? cycle->count : 0;
    return OK;
}

// A NULL item leaves the parameter without a value.
Status param_read(const cJSON *item, const Param *param, void *settings, Pool *pool, Error *error) {
    void *field = (char *)settings + param->offset;
    double number = NAN;
    if (param->list_max) {
        *(List *)field = (List){0};
        return item ? read_list(item, param, field, pool, error) : OK;
    }
    if (param->type == PARAM_MATRIX) {
        *(Matrix *)field = (Matrix){0};
        return item ? matrix_read(item, pool, field, error) : OK;
    }
    if (param->type == PARAM_JSON) {
        *(const cJSON **)field = item;
        return OK;
    }
    if (param->type == PARAM_NUMBERS)
        return read_numbers(item, param, field, pool, error);
    if (param->type == PARAM_TEXT) {
        *(const char **)field = cJSON_GetStringValue(item);
        return !item || cJSON_IsString(item) ? OK : refuse(item, param, describe_one, error);
    }
    if (param->cycle_offset)
        TRY(read_cycle(&item, param, (List *)((char *)settings + param->cycle_offset), pool, error));
    if (item)
        TRY(read_number(item, param, &number, error));
    switch (param->type) {
    case PARAM_COUNT: *(size_t *)field = item ? (size_t)number : UNSET; break;
    case PARAM_CHOICE: *(int *)field = item ? (int)number : NO_CHOICE; break;
    case PARAM_FLAG: *(bool *)field = item && number != 0; break;
    default: *(double *)field = number;
    }
    return OK;
}

Status params_read(const cJSON *object, const Param *params, void *settings, Pool *pool, Error *error) {
    for (const Param *param = params; param->name; param++) {
        cJSON *item = json_get(object, param->name);
        if (!item && param->required)
            return FAIL(error, ": the key \"%s\" is missing", param->name);
        if (!item && param->fallback)
            TRY(json_parse(param->fallback, pool, &item, error));
        TRY_AT(param_read(item, param, settings, pool, error), error, ".%s", param->name);
    }
    return OK;
}

Status params_parse(const cJSON *object, const Param *params, const char *const *others, void *settings, Pool *pool,
                    Error *error) {
    TRY(params_check_keys(object, params, others, error));
    return params_read(object, params, settings, pool, error);
}

static cJSON *write_number(const Param *param, double number) {
    return param->type == PARAM_CHOICE ? cJSON_CreateString(param->choices[(int)number]) : cJSON_CreateNumber(number);
}

// NULL if the parameter has no value.
static cJSON *write_param(const Param *param, const void *field) {
    if (param->list_max) {
        const List *list = field;
        if (param->or_single && list->count == 1)
            return write_number(param, list->items[0]);
        cJSON *array = list->count ? cJSON_CreateArray() : NULL;
        for (size_t i = 0; array && i < list->count; i += param->pairs ? 2 : 1)
            cJSON_AddItemToArray(array, param->pairs ? cJSON_CreateDoubleArray(&list->items[i], 2)
                                                     : write_number(param, list->items[i]));
        return array;
    }
    switch (param->type) {
    case PARAM_COUNT:
        return *(const size_t *)field == UNSET ? NULL : write_number(param, (double)*(const size_t *)field);
    case PARAM_REAL: return isnan(*(const double *)field) ? NULL : write_number(param, *(const double *)field);
    case PARAM_CHOICE: return *(const int *)field == NO_CHOICE ? NULL : write_number(param, *(const int *)field);
    case PARAM_JSON: return cJSON_Duplicate(*(const cJSON *const *)field, true);
    case PARAM_MATRIX: return matrix_write(field);
    case PARAM_FLAG: return cJSON_CreateBool(*(const bool *)field);
    default: return *(const char *const *)field ? cJSON_CreateString(*(const char *const *)field) : NULL;
    }
}

void params_write(const Param *params, const void *settings, cJSON *object) {
    for (const Param *param = params; param->name; param++) {
        const List *cycle = param->cycle_offset ? (const List *)((const char *)settings + param->cycle_offset) : NULL;
        cJSON *item = cycle && cycle->count ? cJSON_CreateDoubleArray(cycle->items, (int)cycle->count)
                                            : write_param(param, (const char *)settings + param->offset);
        if (item)
            json_set(object, param->name, item);
    }
}

Status config_check_version(const cJSON *config, Error *error) {
    const cJSON *version = json_get(config, "version");
    if (version && cJSON_GetNumberValue(version) != CONFIG_VERSION)
        return FAIL(error, "version: this release reads version %d%s", CONFIG_VERSION,
                    cJSON_IsNumber(version) ? "" : ", written as a number");
    return OK;
}

Status config_at_root(Status status, Error *error) {
    if (status != OK) {
        const char *rest = error->message + strspn(error->message, ".: ");
        memmove(error->message, rest, strlen(rest) + 1);
    }
    return status;
}
