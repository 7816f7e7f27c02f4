/* The one writer of JSON. */
#pragma once

#include <gst/gst.h>

/* An object on one line, with no line end. Fields are strings, booleans, numbers, structures, or
 * arrays (GST_TYPE_ARRAY) of these. A NULL string and a number that is not finite are null. */
char *sv_json_of(const GstStructure *object);

/* Prints it, with a line end. */
void sv_json_print(const GstStructure *object);

/* Adds `item`, which it takes, to the array `field` of `object`. With NULL it only makes sure that
 * there is such an array. */
void sv_json_append(GstStructure *object, const char *field, GstStructure *item);
