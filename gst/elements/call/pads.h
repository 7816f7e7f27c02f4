/* Small things about pads, which the parts of a call share. */
#pragma once

#include <gst/gst.h>

static inline void sv_add_pad_templates(GstElementClass *klass, const char *sink,
                                        const char *source) {
  g_autoptr(GstCaps) in = gst_caps_from_string(sink), out = gst_caps_from_string(source);
  GST_MINI_OBJECT_FLAG_SET(in, GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
  GST_MINI_OBJECT_FLAG_SET(out, GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
  gst_element_class_add_pad_template(
      klass, gst_pad_template_new("sink", GST_PAD_SINK, GST_PAD_ALWAYS, in));
  gst_element_class_add_pad_template(klass,
                                     gst_pad_template_new("src", GST_PAD_SRC, GST_PAD_ALWAYS, out));
}

static inline GstPad *sv_add_pad(GstElement *element, const char *name) {
  GstPad *pad = gst_pad_new_from_template(gst_element_get_pad_template(element, name), name);
  gst_element_add_pad(element, pad);
  return pad;
}

/* For a bin: shows the pad of that name of one of its children. */
static inline GstPad *sv_add_ghost_pad(GstElement *bin, GstElement *child, const char *name) {
  g_autoptr(GstPad) pad = gst_element_get_static_pad(child, name);
  GstPad *ghost = gst_ghost_pad_new(name, pad);
  gst_element_add_pad(bin, ghost);
  return ghost;
}

/* Replaces a caps event by one with more fields, given as to gst_caps_set_simple. */
G_GNUC_NULL_TERMINATED static inline void sv_add_to_caps_event(GstEvent **event, const char *field,
                                                               ...) {
  GstCaps *caps;
  va_list values;
  gst_event_parse_caps(*event, &caps);
  g_autoptr(GstCaps) more = gst_caps_copy(caps);
  va_start(values, field);
  gst_caps_set_simple_valist(more, field, values);
  va_end(values);
  gst_event_take(event, gst_event_new_caps(more));
}
