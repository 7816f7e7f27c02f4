/* --play: sends a file, holds it back while asked to, and knows how much of it has gone. */
#pragma once

#include <gst/gst.h>

typedef struct SvPlayer SvPlayer;

/* Adds its elements to `pipeline`, to feed `next`. NULL after a complaint. It keeps `path`. */
SvPlayer *sv_player_new(const char *path, GstBin *pipeline, GstElement *next);
/* Once the pipeline has stopped. */
void sv_player_free(SvPlayer *player);

/* From any thread. */
void sv_player_hold(SvPlayer *player, gboolean held);
void sv_player_set_heard(SvPlayer *player, gboolean heard);

gboolean sv_player_owns(SvPlayer *player, GstObject *element);

/* Says how much was sent, unless all of it was. Call it before the pipeline stops. */
void sv_player_report(SvPlayer *player);
