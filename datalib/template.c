#include "datalib/template.h"

#include <math.h>
#include <string.h>

#define REFUSE(...) koshi_refuse(adopter->scratch->diag, KOSHI_NOWHERE, __VA_ARGS__)

static koshi_status check_array(const koshi_adopter *adopter, const koshi_ndarray *array) {
    if (!koshi_element_size(array->type) || array->type[0] == 'c')
        return REFUSE("an array has the type '%.20s'; use f4, f8, i1 to i8, or u1 to u8",
                      array->type ? array->type : "");
    if (array->rank < 1 || array->rank > (int)KOSHI_COUNT(array->shape))
        return REFUSE("an array has the rank %d; it must be from 1 to %zu", array->rank, KOSHI_COUNT(array->shape));
    double elements = 1;
    for (int axis = 0; axis < array->rank; axis++)
        elements *= (double)array->shape[axis];
    if (elements == 0 || elements > (double)SIZE_MAX / 64 || !array->data)
        return REFUSE("an array is empty, or larger than any memory; check its shape and data");
    return KOSHI_OK;
}

static koshi_status fill_array(koshi_adopter *adopter, va_list *arguments, int index, koshi_text *yaml) {
    if (arguments) {
        const koshi_ndarray *array = va_arg(*arguments, const koshi_ndarray *);
        koshi_ndarray *arrays = (koshi_ndarray *)adopter->arrays;
        KOSHI_APPEND(adopter->scratch, arrays, adopter->array_count, array ? *array : (koshi_ndarray){0});
        adopter->arrays = arrays;
    }
    if (index >= adopter->array_count)
        return REFUSE("the format has more %%p than there are arrays; give one for each");
    koshi_append(yaml, "\"\\x%02x%d\"", KOSHI_ARRAY_MARK, index);
    return check_array(adopter, &adopter->arrays[index]);
}

static koshi_status fill_value(const koshi_adopter *adopter, char letter, va_list *arguments, koshi_text *yaml) {
    if (letter == 'd') {
        koshi_append(yaml, "%d", va_arg(*arguments, int));
    } else if (letter == 's') {
        const char *text = va_arg(*arguments, const char *);
        if (!text)
            return REFUSE("the text for a %%s is NULL; give one");
        koshi_write_quoted(yaml, text);
    } else {
        const double value = va_arg(*arguments, double);
        if (!isfinite(value))
            return REFUSE("a number is %g; give a finite one", value);
        koshi_append(yaml, "%s", koshi_shortest_number(value).text);
    }
    return KOSHI_OK;
}

koshi_status koshi_parse_template(koshi_adopter *adopter, const char *format, va_list *arguments,
                                  const koshi_node **out) {
    koshi_text yaml = {.arena = adopter->scratch};
    koshi_append(&yaml, "- "); /* as the entry of a list, the value may be empty */
    for (int arrays = 0; *format; format++) {
        const size_t plain = strcspn(format, "%\n");
        koshi_append_bytes(&yaml, format, plain);
        format += plain;
        if (!*format)
            break;
        if (*format == '\n')
            koshi_append(&yaml, "\n  ");
        else if (*++format == '%')
            koshi_append(&yaml, "%%");
        else if (*format == 'p')
            KOSHI_TRY(fill_array(adopter, arguments, arrays++, &yaml));
        else if (arguments && *format && strchr("gds", *format))
            KOSHI_TRY(fill_value(adopter, *format, arguments, &yaml));
        else
            return REFUSE("the format has '%.4s'; use %s%%p for an array, or %%%% for a percent sign", format - 1,
                          arguments ? "%g for a double, %d for an int, %s for a text, " : "");
    }
    KOSHI_TRY(koshi_text_status(&yaml));
    KOSHI_TRY(koshi_read_yaml(adopter->scratch, NULL, &yaml, out));
    *out = (*out)->entries[0].value;
    return KOSHI_OK;
}
