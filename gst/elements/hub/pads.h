/* A hub's own pads. Their sound passes to and from the mixer as RTP of plain samples, like one more
 * caller's, so that playout takes up the drift between the mixer's clock and a sound card's. */
#pragma once

#include "elements/call/input.h"
#include "elements/hub/party.h"

/* In the order that sound passes them. The mixer lies between the tap and the playout. */
typedef enum {
  SV_HUB_IN,
  SV_HUB_IN_RESAMPLE,
  SV_HUB_IN_FORMAT,
  SV_HUB_IN_PACE,
  SV_HUB_TAP,
  SV_HUB_PLAYOUT,
  SV_HUB_OUT_RESAMPLE,
  SV_HUB_OUT_CONVERT,
  SV_HUB_PARTS,
} SvHubPart;

typedef struct {
  SvParty *party;
  GstPad *sink, *source;
  GstElement *parts[SV_HUB_PARTS];
  const char *missing; /* a stock element that is not installed; then there are no parts */
  gboolean over;       /* atomic: the application has sent EOS */

  /* The input thread's. */
  guint16 in_sequence;
  guint32 in_timestamp;
  gint64 held_up;

  GMutex lock; /* held while the mix is pushed */
  GstPad *feeder;
  gboolean playing, introduced;
  guint16 out_sequence;
} SvHubPads;

void sv_hub_pads_init(SvHubPads *pads, GstBin *hub, SvParty *party);
void sv_hub_pads_clear(SvHubPads *pads);

void sv_hub_pads_start(SvHubPads *pads, guint input_channel, SvTime min_delay);
/* After the children have started to play, and before they pause. */
void sv_hub_pads_set_playing(SvHubPads *pads, gboolean playing);
/* For the application's EOS. The end of the input ends nothing. */
void sv_hub_pads_end(SvHubPads *pads);

void sv_hub_pads_give_mix(SvHubPads *pads, const float *frame, SvTime start);
