/* What a call writes into its RTP packets just before they are sealed: the marker bit while it is
 * muted, and towards a hub the level. It also drops what an encoder kept through a pause. */
#pragma once

#include "elements/call/input.h"

typedef struct {
  SvCallInput *input;
  GstElement *channel;
  gboolean music;
  /* The sending thread's. */
  gboolean to_hub;
  guint16 dropped;
} SvCallTags;

void sv_call_tags_watch(SvCallTags *tags, SvCallInput *input, GstElement *seal,
                        GstElement *channel);
