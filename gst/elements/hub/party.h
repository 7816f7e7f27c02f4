/* A hub's callers, its mixer and the thread that runs it. The station's thread only queues what
 * comes in, so no socket waits for a codec. */
#pragma once

#include "elements/hub/caller.h"
#include "elements/station/station.h"

typedef struct {
  SvSuite suite;
  SvPlayoutSettings playout;
  unsigned bitrate;
  /* On the party's thread, without locks: the next frame of all but the local input. */
  void (*give_mix)(GstElement *element, const float *frame, SvTime start);
} SvPartySettings;

typedef struct {
  SvStation *station;
  SvPartySettings settings; /* constant while it runs */
  GArray *inbox;            /* under the station's lock; NULL unless it runs */
  GThread *thread;

  GMutex lock; /* guards all below; taken before the station's */
  GCond changed;
  gboolean playing, stopping;
  SvMixer *mixer; /* NULL unless it runs */
  SvSeat *local;
  GPtrArray *callers;
  GHashTable *gains; /* by name or address, for callers that come again */
  guint64 frames, late_frames;
} SvParty;

void sv_party_init(SvParty *party, SvStation *station);
void sv_party_clear(SvParty *party);

/* Before the station starts, and before it stops. */
void sv_party_start(SvParty *party, const SvPartySettings *settings);
void sv_party_stop(SvParty *party);
void sv_party_set_playing(SvParty *party, gboolean playing);

/* For the station's client. */
gboolean sv_party_take_event(SvParty *party, SvEvent *event);
/* An RTP packet of the local input: L16 at the mixer's rate, under SV_LOCAL_PAYLOAD_TYPE. An empty
 * one ends the input. */
void sv_party_take_local(SvParty *party, const uint8_t *packet, size_t size);
#define SV_LOCAL_PAYLOAD_TYPE 96

/* Both return FALSE if no caller has that name or address. */
gboolean sv_party_kick(SvParty *party, const char *name);
gboolean sv_party_set_gain(SvParty *party, const char *name, double db);
