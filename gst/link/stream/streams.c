#include "link/stream/streams.h"

#include "link/stream/receiver-private.h"
#include "link/stream/sender-private.h"

enum { ROUNDS_TO_BELIEVE = 16 };

SvSender *sv_streams_sender(SvStreams *streams, int stream) {
  if (G_UNLIKELY(!streams->senders[stream]))
    streams->senders[stream] = sv_sender_new(streams, stream);
  return streams->senders[stream];
}

SvReceiver *sv_streams_receiver(SvStreams *streams, int stream) {
  if (G_UNLIKELY(!streams->receivers[stream]))
    streams->receivers[stream] = sv_receiver_new(streams, stream);
  return streams->receivers[stream];
}

void sv_streams_reset(SvStreams *streams, SvTime now) {
  streams->link++;
  for (int stream = 0; stream < SV_MAX_STREAMS; stream++) {
    if (streams->senders[stream])
      sv_sender_reset(streams->senders[stream]);
    if (streams->receivers[stream])
      sv_receiver_reset(streams->receivers[stream], now);
  }
}

void sv_streams_clear(SvStreams *streams) {
  for (int stream = 0; stream < SV_MAX_STREAMS; stream++) {
    g_clear_pointer(&streams->senders[stream], sv_sender_free);
    g_clear_pointer(&streams->receivers[stream], sv_receiver_free);
  }
}

SvTime sv_streams_tick(SvStreams *streams, SvTime now) {
  SvTime next = SV_NEVER;
  for (int stream = 0; stream < SV_MAX_STREAMS; stream++) {
    SvReceiver *receiver = streams->receivers[stream];
    next = sv_earlier(next, receiver ? sv_receiver_tick(receiver, now) : SV_NEVER);
  }
  return next;
}

bool sv_streams_ask(const SvStreams *streams) {
  return streams->repairs && !streams->one_way && streams->round_trip <= SV_ASK_UP_TO;
}

/* A queue only ever adds, so a longer one is believed slowly. */
void sv_streams_measure(SvStreams *streams, SvTime round_trip) {
  if (round_trip > 0)
    streams->round_trip = MIN(round_trip, streams->round_trip + (round_trip - streams->round_trip) /
                                                                    ROUNDS_TO_BELIEVE);
}

bool sv_streams_take(SvStreams *streams, const uint8_t *data, size_t size, SvArrival arrival) {
  for (int stream = 0; stream < SV_MAX_STREAMS; stream++) {
    SvReceiver *receiver = streams->receivers[stream];
    if (receiver && sv_receiver_take(receiver, data, size, arrival) == SV_OPENED) {
      sv_meter_note_datagram(&receiver->meter, size, arrival.time);
      return true;
    }
  }
  return false;
}

/* An end that can no longer listen must not go on talking to the next caller. */
void sv_streams_note_leaving(SvStreams *streams) {
  int openers = 0, closed = 0;
  for (int stream = 0; stream < SV_MAX_STREAMS; stream++) {
    const SvReceiver *receiver = streams->receivers[stream];
    openers += receiver && receiver->suite.cipher;
    closed += receiver && receiver->suite.cipher && receiver->closed;
  }
  streams->over = openers > 0 && closed == openers;
}

bool sv_streams_have_ended(const SvStreams *streams) {
  bool some_ended = false;
  for (int stream = 0; stream < SV_MAX_STREAMS; stream++) {
    const SvSender *sender = streams->senders[stream];
    const SvReceiver *receiver = streams->receivers[stream];
    if ((sender && sv_sender_is_talking(sender)) ||
        (receiver && receiver->meter.received > 0 && !receiver->ended))
      return false;
    some_ended |= (sender && sender->talk == SV_HUNG_UP) || (receiver && receiver->ended);
  }
  return some_ended;
}
