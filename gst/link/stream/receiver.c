#include "link/stream/receiver.h"

#include "core/replay.h"

struct SvLiveEpoch {
  SvEpoch epoch;
  SvMediaKey key;
  bool used;
  SvTime retires;
  SvReplayWindow window;
};

SvReceiver *sv_receiver_of(SvContext *context, int stream) {
  if (!context->receivers[stream]) {
    context->receivers[stream] = g_new(SvReceiver, 1);
    *context->receivers[stream] = (SvReceiver){.context = context, .stream = stream};
    sv_receiver_reset(context->receivers[stream], 0);
  }
  return context->receivers[stream];
}

static void wipe_epoch(SvReceiver *receiver, SvLiveEpoch **slot) {
  if (!*slot)
    return;
  sv_media_key_wipe(&(*slot)->key, receiver->context);
  sv_format_set(&(*slot)->epoch.format, NULL);
  sv_free_secret(g_steal_pointer(slot), sizeof **slot);
}

static void finish(SvReceiver *receiver, SvTime now) {
  SvContext *context = receiver->context;
  receiver->ending = false;
  receiver->ended = true;
  sv_notify(&context->notifier, SV_NOTICE_HANG_UP, now, "The peer has hung up on stream %d.",
            receiver->stream);
  context->host.ended(context->host.user, receiver->stream);
}

void sv_receiver_forget_keys(SvReceiver *receiver, SvTime now) {
  if (receiver->ending)
    finish(receiver, now);
  for (int i = 0; i < SV_MAX_EPOCHS; i++)
    wipe_epoch(receiver, &receiver->epochs[i]);
  receiver->floor = receiver->meter.expected;
  receiver->next_retirement = SV_NEVER;
}

void sv_receiver_reset(SvReceiver *receiver, SvTime now) {
  sv_receiver_forget_keys(receiver, now);
  sv_format_set(&receiver->format, NULL);
  sv_meter_init(&receiver->meter);
  receiver->epoch_in_use = receiver->playing_epoch = receiver->floor = 0;
  receiver->offered = receiver->ended = false;
  receiver->news = SV_RECEIVER_NEW_LINK;
}

void sv_receiver_free(SvReceiver *receiver) {
  receiver->ending = false;
  sv_receiver_reset(receiver, 0);
  g_free(receiver);
}

/* Only the decoder's own suite is ever started, so the peer cannot choose a weaker one. */
static void start_key(SvReceiver *receiver, SvLiveEpoch *live) {
  if (!live->key.state && g_str_equal(live->epoch.format->suite, receiver->suite_name))
    sv_media_key_start(&live->key, receiver->context, &live->epoch, &receiver->suite,
                       receiver->stream, false);
}

void sv_receiver_set_suite(SvReceiver *receiver, const SvSuite *suite) {
  receiver->suite = suite ? *suite : (SvSuite){0};
  receiver->suite_name[0] = '\0';
  if (!suite)
    return;
  sv_suite_name(suite, receiver->suite_name);
  receiver->authenticates = sv_suite_authenticates(suite);
  receiver->news |= SV_RECEIVER_NEW_LINK;
  sv_format_set(&receiver->format, NULL);
  for (int i = 0; i < SV_MAX_EPOCHS; i++) {
    SvLiveEpoch *live = receiver->epochs[i];
    if (live && !g_str_equal(live->epoch.format->suite, receiver->suite_name))
      sv_media_key_wipe(&live->key, receiver->context);
    else if (live)
      start_key(receiver, live);
  }
}

bool sv_receiver_refuses(SvReceiver *receiver, const SvFormat *format, SvTime now) {
  if (!receiver->suite.cipher || g_str_equal(format->suite, receiver->suite_name))
    return false;
  sv_notify(&receiver->context->notifier, SV_NOTICE_OTHER_CIPHER, now,
            "The peer seals stream %d with another cipher, '%s', than this end's '%s', so nothing "
            "plays. Use the same cipher and settings at both ends.",
            receiver->stream, format->suite, receiver->suite_name);
  return true;
}

bool sv_receiver_holds(const SvReceiver *receiver, uint64_t epoch) {
  const SvLiveEpoch *live = receiver->epochs[epoch % SV_MAX_EPOCHS];
  return live && live->epoch.number == epoch;
}

void sv_receiver_install(SvReceiver *receiver, const SvEpoch *epoch, SvTime now) {
  SvLiveEpoch **slot = &receiver->epochs[epoch->number % SV_MAX_EPOCHS];
  wipe_epoch(receiver, slot);
  *slot = g_new0(SvLiveEpoch, 1);
  (*slot)->epoch = *epoch;
  (*slot)->retires = SV_NEVER;
  receiver->offered = true;
  g_rc_box_acquire(epoch->format);
  if (receiver->suite.cipher && !sv_receiver_refuses(receiver, epoch->format, now))
    start_key(receiver, *slot);
}

static void retire(SvReceiver *receiver, SvLiveEpoch *live, SvTime now) {
  live->retires = MIN(live->retires, now + SV_KEY_GRACE);
  receiver->next_retirement = MIN(receiver->next_retirement, live->retires);
}

void sv_receiver_retire_before(SvReceiver *receiver, uint64_t epoch, SvTime now) {
  if (epoch <= receiver->epoch_in_use)
    return;
  receiver->epoch_in_use = epoch;
  for (int i = 0; i < SV_MAX_EPOCHS; i++)
    if (receiver->epochs[i] && receiver->epochs[i]->epoch.number < epoch)
      retire(receiver, receiver->epochs[i], now);
}

static bool read_label(const SvReceiver *receiver, const uint8_t *data, size_t size,
                       SvLabel *label) {
  return size <= SV_MAX_PACKET + SV_MAX_GROWTH && receiver->suite.cipher &&
         receiver->suite.cipher->read_label(&receiver->suite, data, size, label) &&
         label->stream == receiver->stream;
}

bool sv_receiver_recognizes(const SvReceiver *receiver, const uint8_t *data, size_t size) {
  SvLabel label;
  return read_label(receiver, data, size, &label);
}

/* False for a straggler of a format that has been left: caps must not flap. */
static bool follow_format(SvReceiver *receiver, const SvEpoch *epoch) {
  if (epoch->format != receiver->format && !sv_format_equal(epoch->format, receiver->format)) {
    if (epoch->number < receiver->playing_epoch)
      return false;
    receiver->news |= SV_RECEIVER_FORMAT;
    receiver->meter.timed = false;
  }
  if (epoch->number >= receiver->playing_epoch) {
    receiver->playing_epoch = epoch->number;
    if (receiver->format != epoch->format)
      sv_format_set(&receiver->format, epoch->format);
  }
  return true;
}

static void accept(SvReceiver *receiver, SvLiveEpoch *live, uint64_t counter, SvTime now) {
  receiver->keys_used += !live->used;
  live->used = true;
  receiver->last_packet = now;
  receiver->ended &= counter < receiver->end;
  bool newest = counter >= receiver->meter.expected;
  sv_meter_count(&receiver->meter, counter);
  receiver->context->wants_tick |= receiver->ending;
  if (receiver->authenticates && newest) {
    receiver->context->last_heard = MAX(receiver->context->last_heard, now);
    sv_receiver_retire_before(receiver, live->epoch.number, now);
  }
}

SvOpenResult sv_receiver_open(SvReceiver *receiver, SvPacket *packet, SvTime now,
                              uint64_t *counter) {
  SvLabel label;
  if (!read_label(receiver, packet->data, packet->size, &label))
    return SV_OPEN_MALFORMED;
  SvLiveEpoch *live = receiver->epochs[label.epoch % SV_MAX_EPOCHS];
  if (!live || !live->key.state)
    return SV_OPEN_NO_KEY;
  const SvCipher *cipher = live->key.cipher;
  SvCipherResult result = cipher->open(live->key.state, label, packet);
  if (G_UNLIKELY(result != SV_CIPHER_OK))
    return result == SV_CIPHER_FORGED     ? SV_OPEN_FORGED
           : result == SV_CIPHER_REPLAYED ? SV_OPEN_REPLAYED
                                          : SV_OPEN_MALFORMED;
  if (cipher->unnumbered) {
    *counter = MAX(receiver->meter.expected, live->epoch.base);
  } else {
    *counter = live->epoch.base + label.index;
    if (*counter < receiver->floor || !sv_replay_is_fresh(&live->window, label.index))
      return SV_OPEN_REPLAYED;
    sv_replay_mark(&live->window, label.index);
  }
  accept(receiver, live, *counter, now);
  return follow_format(receiver, &live->epoch) ? SV_OPENED : SV_OPEN_NO_KEY;
}

void sv_receiver_hang_up(SvReceiver *receiver, uint64_t end, SvTime now) {
  bool known = (receiver->ending || receiver->ended) && end <= receiver->end;
  bool overtaken = receiver->authenticates && receiver->meter.expected > end;
  for (int i = 0; i < SV_MAX_EPOCHS; i++)
    if (receiver->epochs[i] && receiver->epochs[i]->epoch.base < end)
      retire(receiver, receiver->epochs[i], now);
  if (known || overtaken)
    return;
  receiver->ending = true;
  receiver->end = end;
  receiver->last_packet = now;
}

static void wipe_retired(SvReceiver *receiver, SvTime now) {
  receiver->next_retirement = SV_NEVER;
  for (int i = 0; i < SV_MAX_EPOCHS; i++) {
    if (receiver->epochs[i] && receiver->epochs[i]->retires <= now)
      wipe_epoch(receiver, &receiver->epochs[i]);
    if (receiver->epochs[i])
      receiver->next_retirement = MIN(receiver->next_retirement, receiver->epochs[i]->retires);
  }
}

SvTime sv_receiver_tick(SvReceiver *receiver, SvTime now) {
  if (now >= receiver->next_retirement)
    wipe_retired(receiver, now);
  if (!receiver->ending)
    return receiver->next_retirement;
  SvTime give_up = receiver->last_packet + SV_LAST_PACKET_PATIENCE;
  bool complete = receiver->meter.expected >= receiver->end && receiver->meter.recent == 0;
  if (!complete && now < give_up)
    return MIN(give_up, receiver->next_retirement);
  finish(receiver, now);
  return receiver->next_retirement;
}
