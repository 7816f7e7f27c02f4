/* A channel's link with all that it runs on: the lock, the socket and the I/O thread's watch. The
 * channel, its pads and the cipher elements all reach the link through here, in any order of their
 * state changes. */
#pragma once

#include "elements/station/keyring.h"
#include "link/link.h"
#include "net/lookup.h"
#include "net/tcp.h"

typedef struct {
  GstElement *element;
  SvSuite suite;
  GstElementCallAsyncFunc on_hang_up;
  gboolean being_told; /* one thread at most waits for a decoder that is held up */
  gboolean ended;      /* by a hang-up, and no other call may follow */
} SvDecoderSeat;

typedef struct {
  GstPad *pad;
  /* Called with the station locked. */
  void (*deliver)(GstPad *pad, const uint8_t *data, size_t size);
} SvOutlet;

typedef struct {
  GstElement *element;
  GMutex lock; /* guards all below; taken before the element's object lock */
  GCond changed;
  int waiters;

  SvLink *link; /* NULL unless the channel runs */
  SvContext *context;
  guint generation;  /* rises with each new `link` */
  gboolean draining; /* the application has sent EOS, so nothing waits for the peer any more */
  gboolean over;     /* every decoder has ended, and the peer has left since */
  GQueue messages;   /* to be posted once the lock is free */
  gboolean posting;  /* one thread posts them all, so that they stay in order */
  SvLinkCounters last_counters;

  SvText *secrets[SV_SECRET_KINDS];
  GstElement *encoders[SV_MAX_STREAMS];
  SvDecoderSeat decoders[SV_MAX_STREAMS];
  SvOutlet outlets[SV_MAX_STREAMS];

  SvChannelOptions options;
  SvKeyring keyring;
  SvUdp udp;
  SvTcp *tcp;
  SvLookup *lookup;
  SvWatch *watch;
  int key_log;
  SvTime now;           /* of the event that the link is handling */
  SvTime failing_since; /* when sending last worked, if it has failed since */
} SvStation;

void sv_station_init(SvStation *station, GstElement *element);
void sv_station_clear(SvStation *station);

/* After a failure it has posted the error. Stopping is needed either way. */
gboolean sv_station_open(SvStation *station);
/* Speech may come at once, so the pads must be ready for it. */
void sv_station_start(SvStation *station);
void sv_station_stop(SvStation *station);

static inline void sv_station_lock(SvStation *station) {
  g_mutex_lock(&station->lock);
}

void sv_station_settle_and_unlock(SvStation *station);

/* First does what the link wants done, and afterwards posts its messages. */
static inline void sv_station_unlock(SvStation *station) {
  if (G_UNLIKELY(station->messages.length > 0 || (station->link && station->context->wants_tick)))
    sv_station_settle_and_unlock(station);
  else
    g_mutex_unlock(&station->lock);
}

void sv_station_set_playing(SvStation *station, gboolean playing);

/* The rest needs the lock. */

/* Until the link has done something, sv_station_wake is called, or the deadline has come. */
void sv_station_wait(SvStation *station, SvTime deadline);
void sv_station_wake(SvStation *station);
void sv_station_send_media(SvStation *station, int stream, const uint8_t *data, size_t size,
                           int traffic_class);
