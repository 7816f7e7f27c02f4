/* The channel's place in the pipeline. */
#include "elements/channel/channel.h"

/* Keeps the first, and returns how many there are. */
static int channels_in(GstBin *bin, GstElement **first) {
  g_autoptr(GstIterator) iterator = gst_bin_iterate_recurse(bin);
  GValue item = G_VALUE_INIT;
  int count = 0;
  for (GstIteratorResult result;
       (result = gst_iterator_next(iterator, &item)) != GST_ITERATOR_DONE &&
       result != GST_ITERATOR_ERROR;) {
    if (result == GST_ITERATOR_RESYNC) {
      gst_iterator_resync(iterator);
      gst_clear_object(first);
      count = 0;
    } else if (SV_IS_CHANNEL(g_value_get_object(&item)) && count++ == 0) {
      *first = g_value_dup_object(&item);
    }
    g_value_unset(&item);
  }
  return count;
}

static GstBoatChannel *find_by_name(GstObject *bin, const char *name, GError **error) {
  g_autoptr(GstElement) found = bin ? gst_bin_get_by_name_recurse_up(GST_BIN(bin), name) : NULL;
  if (found && SV_IS_CHANNEL(found))
    return SV_CHANNEL(g_steal_pointer(&found));
  sv_fail(error,
          "There is no boatchannel named '%s' in the pipeline. Add name=%s to the channel, or "
          "correct the channel property.",
          name, name);
  return NULL;
}

GstBoatChannel *sv_channel_find(GstElement *element, const char *name, GError **error) {
  g_autoptr(GstObject) bin = gst_element_get_parent(element);
  if (name)
    return find_by_name(bin, name, error);
  while (bin && GST_IS_BIN(bin)) {
    g_autoptr(GstElement) found = NULL;
    int count = channels_in(GST_BIN(bin), &found);
    if (count == 1)
      return SV_CHANNEL(g_steal_pointer(&found));
    if (count > 1) {
      sv_fail(error, "The pipeline has %d boatchannels. Say which one with channel=NAME.", count);
      return NULL;
    }
    GstObject *child = bin;
    bin = gst_object_get_parent(child);
    gst_object_unref(child);
  }
  sv_fail(error, "There is no boatchannel in the pipeline to get keys from. Add one, as in "
                 "'boatchannel peer=HOST:5005 key-file=call.key'.");
  return NULL;
}

static gboolean holds_a_sink(GstElement *element) {
  if (!GST_IS_BIN(element))
    return element->numsinkpads > 0;
  for (const GList *child = GST_BIN_CHILDREN(element); child; child = child->next) {
    GST_OBJECT_LOCK(child->data);
    gboolean is_sink = GST_OBJECT_FLAG_IS_SET(child->data, GST_ELEMENT_FLAG_SINK);
    GST_OBJECT_UNLOCK(child->data);
    if (is_sink)
      return TRUE;
  }
  return FALSE;
}

/* The channel is a sink only while it has sink pads. A bin works out its own flag only when a child
 * is added or removed, and a pipeline waits for no EOS from a bin without it. So this repeats that
 * sum, for each bin whose answer changes. */
void sv_channel_update_sink_flags(GstBoatChannel *channel) {
  for (GstObject *object = gst_object_ref(GST_OBJECT(channel)), *parent; object; object = parent) {
    gboolean suppressed =
        GST_IS_BIN(object) && gst_bin_get_suppressed_flags(GST_BIN(object)) & GST_ELEMENT_FLAG_SINK;
    GST_OBJECT_LOCK(object);
    gboolean changes = !suppressed && holds_a_sink(GST_ELEMENT(object)) !=
                                          GST_OBJECT_FLAG_IS_SET(object, GST_ELEMENT_FLAG_SINK);
    if (changes)
      GST_OBJECT_FLAGS(object) ^= GST_ELEMENT_FLAG_SINK;
    GST_OBJECT_UNLOCK(object);
    parent = changes ? gst_object_get_parent(object) : NULL;
    gst_object_unref(object);
  }
}

/* Without this, Ctrl-C under gst-launch -e hangs while a file waits for its peer. A bin sends EOS
 * to its sources in the order of its list, and a source takes it only once its push has returned.
 * That push waits until the channel has heard the EOS. Nothing tells an element that its source is
 * being stopped, and GstBin has no call to set the order. */
void sv_channel_hear_eos_first(GstBoatChannel *channel) {
  GstObject *child = gst_object_ref(GST_OBJECT(channel));
  for (GstObject *parent; (parent = gst_object_get_parent(child)); child = parent) {
    GstBin *bin = GST_IS_BIN(parent) ? GST_BIN(parent) : NULL;
    GST_OBJECT_LOCK(parent);
    GList *place = bin ? g_list_find(bin->children, child) : NULL;
    if (place && place != bin->children) {
      bin->children = g_list_concat(place, g_list_remove_link(bin->children, place));
      bin->children_cookie++;
    }
    GST_OBJECT_UNLOCK(parent);
    gst_object_unref(child);
  }
  gst_object_unref(child);
}
