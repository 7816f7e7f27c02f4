/* Who serves each of a channel's streams: the cipher elements and its own source pads. All of this
 * is under the station's lock. */
#pragma once

#include "elements/station/station.h"

typedef struct {
  GstElement *element;
  /* What waits for its streaming thread. */
  gboolean has_report;
  SvReport report;
  SvEvent *feedback;
} SvSealerSeat;

typedef struct {
  GstElement *element;
  SvSuite suite;
  /* Its streaming thread may be asleep in a source, so this is called on another for its mail. */
  GstElementCallAsyncFunc on_mail;
  GQueue mail;                /* of SvEvent */
  gboolean being_told;        /* one thread at most waits for an opener that is held up */
  gboolean by_outlet;         /* its latest packet came through the channel's pad */
  SvReceiverStats last_stats; /* for when the channel has stopped */
} SvOpenerSeat;

typedef struct {
  GstPad *pad;
  /* Gets packets and their stream's end. False if it has dropped one. */
  gboolean (*deliver)(GstPad *pad, const SvEvent *event);
} SvOutlet;

typedef struct {
  SvStation *station;
  gboolean draining; /* the application has sent EOS, so nothing waits for the peer any more */
  SvSealerSeat sealers[SV_MAX_STREAMS];
  SvOpenerSeat openers[SV_MAX_STREAMS];
  SvOutlet outlets[SV_MAX_STREAMS];
} SvSeats;

/* NULL while the channel is stopped. */
static inline SvPeer *sv_seats_peer(const SvSeats *seats) {
  return seats->station->endpoint ? sv_endpoint_line(seats->station->endpoint) : NULL;
}

void sv_seats_start(SvSeats *seats);
void sv_seats_stop(SvSeats *seats);
/* Returns TRUE if it keeps the event. */
gboolean sv_seats_take_event(SvSeats *seats, SvEvent *event);

/* Each takes an empty seat to leave. */
void sv_seats_set_sealer(SvSeats *seats, int stream, GstElement *element);
void sv_seats_set_opener(SvSeats *seats, int stream, SvOpenerSeat seat);
void sv_seats_set_outlet(SvSeats *seats, int stream, SvOutlet outlet);

SvReceiverStats sv_seats_opener_stats(const SvSeats *seats, int stream);
