#include "link/stream/streams.h"

#include "link/stream/receiver.h"
#include "link/stream/sender.h"

void sv_streams_reset(SvContext *context, SvTime now) {
  for (int stream = 0; stream < SV_MAX_STREAMS; stream++) {
    if (context->senders[stream])
      sv_sender_reset(context->senders[stream]);
    if (context->receivers[stream])
      sv_receiver_reset(context->receivers[stream], now);
  }
}

void sv_streams_free(SvContext *context) {
  for (int stream = 0; stream < SV_MAX_STREAMS; stream++) {
    g_clear_pointer(&context->senders[stream], sv_sender_free);
    g_clear_pointer(&context->receivers[stream], sv_receiver_free);
  }
}

SvTime sv_streams_tick(SvContext *context, SvTime now) {
  SvTime next = SV_NEVER;
  for (int stream = 0; stream < SV_MAX_STREAMS; stream++) {
    SvReceiver *receiver = context->receivers[stream];
    next = sv_earlier(next, receiver ? sv_receiver_tick(receiver, now) : SV_NEVER);
  }
  return next;
}

bool sv_streams_route(SvContext *context, const uint8_t *data, size_t size) {
  bool taken = false;
  for (int stream = 0; stream < SV_MAX_STREAMS; stream++)
    if (context->receivers[stream] &&
        sv_receiver_recognizes(context->receivers[stream], data, size))
      taken |= context->host.media(context->host.user, stream, data, size);
  return taken;
}

bool sv_streams_have_ended(const SvContext *context) {
  bool some_ended = false;
  for (int stream = 0; stream < SV_MAX_STREAMS; stream++) {
    const SvSender *sender = context->senders[stream];
    const SvReceiver *receiver = context->receivers[stream];
    if ((sender && sv_sender_is_talking(sender)) ||
        (receiver && receiver->meter.received > 0 && !receiver->ended))
      return false;
    some_ended |= (sender && sender->talk == SV_HUNG_UP) || (receiver && receiver->ended);
  }
  return some_ended;
}
