/* The program's own pads at the two ends of some elements. They add no thread and no queue, so
 * what is timed around a push is the elements' work. */
#pragma once

#include <gst/gst.h>

#include "link/probe/stamps.h"

/* Takes the buffer. */
typedef void SvTapFunc(void *user, GstBuffer *buffer);

typedef struct {
  GstPad *in, *out;
  SvTapFunc *func;
  void *user;
} SvTap;

/* `in` is a live source for `first`, and what `last` puts out goes to `func`. The tap must not
 * move afterwards. */
void sv_tap_attach(SvTap *tap, GstElement *first, GstElement *last, SvTapFunc *func, void *user);
/* Starts the stream, once the elements run. */
void sv_tap_announce(SvTap *tap, GstCaps *caps);
/* Once the elements have stopped. */
void sv_tap_clear(SvTap *tap);

/* The elements of a suite's name, for gst_parse_launch(): "tea mode=cbc" and "enc" make
 * "teaenc mode=cbc". */
char *sv_suite_element(const char *suite, const char *suffix);
