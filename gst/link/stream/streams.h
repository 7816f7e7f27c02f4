/* All the senders and receivers of one peer. They outlive its links. */
#pragma once

#include "link/local.h"

typedef struct SvSender SvSender;
typedef struct SvReceiver SvReceiver;

typedef struct {
  SvLocal *local;
  SvNotifier *notifier;
  SvAlarm *alarm;
  uint64_t link;       /* rises with each new link */
  bool takes_trailers; /* the peer takes the padding off packets that are not RTP */
  bool repairs;        /* both ends know bundles, and want them */
  bool one_way;
  SvTime round_trip; /* of the empty path */
  bool linked;
  bool held;         /* nothing is sealed, though there may be a link */
  bool over;         /* every opener has ended, and the peer has left since */
  SvTime last_heard; /* the latest authenticated packet that was also its newest */
  SvSender *senders[SV_MAX_STREAMS];
  SvReceiver *receivers[SV_MAX_STREAMS];
} SvStreams;

SvSender *sv_streams_sender(SvStreams *streams, int stream);
SvReceiver *sv_streams_receiver(SvStreams *streams, int stream);

/* For a new link, or none: wipes every media key and starts every counter again. */
void sv_streams_reset(SvStreams *streams, SvTime now);
void sv_streams_clear(SvStreams *streams);
SvTime sv_streams_tick(SvStreams *streams, SvTime now);

/* Whether receivers ask for what is lost. */
bool sv_streams_ask(const SvStreams *streams);
/* Takes in a round's measure. */
void sv_streams_measure(SvStreams *streams, SvTime round_trip);

/* The peer's newest packet or message has been authenticated. */
static inline void sv_streams_hear(SvStreams *streams, SvTime now) {
  if (now - streams->last_heard >= sv_silence_limit(streams->local->settings.heartbeat_interval))
    sv_alarm_ring(streams->alarm);
  streams->last_heard = MAX(streams->last_heard, now);
}

/* A sealed packet from the endpoint's own port. If it opens, it comes out as an event. */
bool sv_streams_take(SvStreams *streams, const uint8_t *data, size_t size, SvArrival arrival);

/* The peer has said goodbye, or another has taken its place. */
void sv_streams_note_leaving(SvStreams *streams);
/* Some stream has been hung up, at either end, and none goes on. */
bool sv_streams_have_ended(const SvStreams *streams);
