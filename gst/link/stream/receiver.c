#include "link/stream/receiver-private.h"

#include "core/replay.h"
#include "core/vault.h"
#include "link/stream/padding.h"

struct SvLiveEpoch {
  SvEpoch epoch;
  SvMediaKey key;
  bool used, was_padded;
  SvTime retires;
  SvReplayWindow window;
};

SvReceiver *sv_receiver_new(SvStreams *streams, int stream) {
  SvReceiver *receiver = g_new(SvReceiver, 1);
  *receiver = (SvReceiver){.streams = streams, .stream = stream};
  sv_receiver_reset(receiver, 0);
  return receiver;
}

/* A broadcast may announce the same epoch again, so the floor takes over from its window. */
static void wipe_epoch(SvReceiver *receiver, SvLiveEpoch **slot) {
  SvLiveEpoch *live = g_steal_pointer(slot);
  if (!live)
    return;
  if (live->used && receiver->authenticates)
    receiver->floor = (SvFloor){MAX(receiver->floor.counter, live->epoch.base + live->window.next),
                                MAX(receiver->floor.epoch, live->epoch.number + 1)};
  sv_media_key_wipe(&live->key, receiver->streams);
  sv_format_set(&live->epoch.format, NULL);
  sv_vault_free(live);
}

static void finish(SvReceiver *receiver, SvTime now) {
  SvStreams *streams = receiver->streams;
  receiver->ending = false;
  receiver->ended = true;
  receiver->closed = !streams->local->settings.persistent;
  sv_notify(streams->notifier, SV_NOTICE_HANG_UP, now, "The peer has hung up%s.",
            sv_on_stream(receiver->stream).text);
  sv_announce(streams->notifier, SV_EVENT_ENDED, receiver->stream);
}

void sv_receiver_forget_keys(SvReceiver *receiver, SvTime now) {
  if (receiver->ending)
    finish(receiver, now);
  for (int i = 0; i < SV_MAX_EPOCHS; i++)
    wipe_epoch(receiver, &receiver->epochs[i]);
  receiver->floor.counter = MAX(receiver->floor.counter, receiver->meter.expected);
  receiver->next_retirement = SV_NEVER;
}

SvReceiverStats sv_receiver_stats(const SvReceiver *receiver) {
  SvReceiverStats stats = receiver->stats;
  uint64_t lost = sv_meter_lost(&receiver->meter);
  stats.lost += lost - MIN(lost, receiver->lost_before);
  stats.jitter = receiver->meter.jitter;
  return stats;
}

void sv_receiver_reset(SvReceiver *receiver, SvTime now) {
  sv_receiver_forget_keys(receiver, now);
  sv_format_set(&receiver->format, NULL);
  receiver->stats = sv_receiver_stats(receiver);
  sv_meter_init(&receiver->meter);
  sv_asker_init(&receiver->asker);
  g_clear_pointer(&receiver->solver, sv_solver_free);
  receiver->epoch_in_use = receiver->playing_epoch = receiver->lost_before = 0;
  receiver->floor = (SvFloor){0};
  receiver->offered = receiver->ended = receiver->has_sync = false;
}

void sv_receiver_free(SvReceiver *receiver) {
  receiver->ending = false;
  sv_receiver_reset(receiver, 0);
  g_free(receiver);
}

/* Only the opener's own suite is ever started, so the peer cannot choose a weaker one. */
static void start_key(SvReceiver *receiver, SvLiveEpoch *live) {
  if (!live->key.state && g_str_equal(live->epoch.format->suite, receiver->suite_name))
    sv_media_key_start(&live->key, receiver->streams, &live->epoch, &receiver->suite,
                       receiver->stream, false);
}

void sv_receiver_set_suite(SvReceiver *receiver, const SvSuite *suite) {
  receiver->suite = suite ? *suite : (SvSuite){0};
  receiver->suite_name[0] = '\0';
  if (!suite)
    return;
  sv_suite_name(suite, receiver->suite_name);
  receiver->authenticates = sv_suite_authenticates(suite);
  receiver->stats = (SvReceiverStats){0};
  receiver->lost_before = sv_meter_lost(&receiver->meter);
  sv_receiver_reopen(receiver);
  sv_format_set(&receiver->format, NULL);
  for (int i = 0; i < SV_MAX_EPOCHS; i++) {
    SvLiveEpoch *live = receiver->epochs[i];
    if (live && !g_str_equal(live->epoch.format->suite, receiver->suite_name))
      sv_media_key_wipe(&live->key, receiver->streams);
    else if (live)
      start_key(receiver, live);
  }
}

void sv_receiver_expect_on_own_port(SvReceiver *receiver, bool expected) {
  receiver->on_own_port = expected;
}

bool sv_receiver_is_closed(const SvReceiver *receiver) {
  return receiver->closed;
}

void sv_receiver_reopen(SvReceiver *receiver) {
  receiver->closed = receiver->streams->over = false;
}

bool sv_receiver_refuses(SvReceiver *receiver, const SvFormat *format, SvTime now) {
  if (!receiver->suite.cipher || g_str_equal(format->suite, receiver->suite_name))
    return false;
  sv_notify(receiver->streams->notifier, SV_NOTICE_OTHER_CIPHER, now,
            "The peer uses another cipher%s, '%s', than this end's '%s', so nothing "
            "plays. Use the same cipher and settings at both ends.",
            sv_on_stream(receiver->stream).text, format->suite, receiver->suite_name);
  return true;
}

bool sv_receiver_holds(const SvReceiver *receiver, uint64_t epoch) {
  const SvLiveEpoch *live = receiver->epochs[epoch % SV_MAX_EPOCHS];
  return live && live->epoch.number == epoch;
}

void sv_receiver_install(SvReceiver *receiver, const SvEpoch *epoch, SvTime now) {
  SvLiveEpoch **slot = &receiver->epochs[epoch->number % SV_MAX_EPOCHS];
  wipe_epoch(receiver, slot);
  *slot = sv_vault_new(SvLiveEpoch);
  (*slot)->epoch = *epoch;
  (*slot)->retires = SV_NEVER;
  receiver->offered = true;
  g_atomic_rc_box_acquire(epoch->format);
  if (receiver->suite.cipher && !sv_receiver_refuses(receiver, epoch->format, now))
    start_key(receiver, *slot);
}

static void retire(SvReceiver *receiver, SvLiveEpoch *live, SvTime now) {
  live->retires = MIN(live->retires, now + SV_KEY_GRACE);
  receiver->next_retirement = MIN(receiver->next_retirement, live->retires);
  sv_alarm_by(receiver->streams->alarm, live->retires);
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

/* False for a straggler of a format that has been left: caps must not flap. */
static bool follow_format(SvReceiver *receiver, const SvEpoch *epoch) {
  if (epoch->format != receiver->format && !sv_format_equal(epoch->format, receiver->format)) {
    if (epoch->number < receiver->playing_epoch)
      return false;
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
  SvStreams *streams = receiver->streams;
  receiver->stats.keys += !live->used;
  live->used = true;
  receiver->last_packet = now;
  receiver->ended &= counter < receiver->end;
  bool newest = counter >= receiver->meter.expected;
  sv_meter_count(&receiver->meter, counter);
  if (receiver->ending)
    sv_alarm_ring(streams->alarm);
  if (receiver->authenticates && newest) {
    sv_streams_hear(streams, now);
    sv_receiver_retire_before(receiver, live->epoch.number, now);
  }
}

/* `opened` gets the counter. */
static SvOpenResult admit(SvReceiver *receiver, SvLiveEpoch *live, SvLabel label,
                          SvOpened *opened) {
  if (live->key.cipher->unnumbered) {
    bool straggler = live->epoch.number < receiver->epoch_in_use;
    opened->counter =
        straggler ? live->epoch.base : MAX(receiver->meter.expected, live->epoch.base);
    return live->epoch.number < receiver->floor.epoch ? SV_OPEN_REPLAYED : SV_OPENED;
  }
  opened->counter = live->epoch.base + label.index;
  if (opened->counter < receiver->floor.counter ||
      !sv_replay_is_fresh(&live->window, label.index)) {
    if (!opened->arrival.repaired)
      sv_asker_note_copy(&receiver->asker, (uint16_t)opened->counter, opened->arrival.time);
    return SV_OPEN_REPLAYED;
  }
  sv_replay_mark(&live->window, label.index);
  return SV_OPENED;
}

static void note_for_repair(SvReceiver *receiver, uint16_t serial, SvArrival *arrival) {
  receiver->meter.repaired += arrival->repaired;
  receiver->stats.repaired += arrival->repaired;
  arrival->parity_reach = receiver->solver ? (uint8_t)sv_solver_reach(receiver->solver) : 0;
  sv_asker_note(&receiver->asker, serial, arrival->repaired, arrival->time);
  if (G_LIKELY(!sv_asker_may_speak(&receiver->asker, arrival->time)) ||
      !sv_streams_ask(receiver->streams))
    return;
  sv_alarm_ring(receiver->streams->alarm);
  arrival->patience =
      sv_asker_patience(&receiver->asker, receiver->streams->round_trip, arrival->time);
}

static bool is_padded(const SvLiveEpoch *live) {
  return live->epoch.format->flags & SV_FORMAT_PADDED && live->key.cipher->pads;
}

/* Whether a packet that is not RTP has padding shows only in which nonce opens it. */
static SvCipherResult open_either_way(SvLiveEpoch *live, SvLabel *label, SvPacket *packet) {
  const SvCipher *cipher = live->key.cipher;
  if (G_LIKELY(!is_padded(live) || live->epoch.format->clock_rate > 0))
    return cipher->open(live->key.state, *label, packet);
  SvPacket sealed = *packet;
  g_autofree void *copy = g_memdup2(sealed.data, sealed.size);
  label->padded = live->was_padded;
  SvCipherResult result = cipher->open(live->key.state, *label, packet);
  if (result == SV_CIPHER_FORGED) {
    *packet = (SvPacket){memcpy(sealed.data, copy, sealed.size), sealed.size};
    label->padded = !label->padded;
    result = cipher->open(live->key.state, *label, packet);
  }
  live->was_padded = result == SV_CIPHER_OK ? label->padded : live->was_padded;
  return result;
}

static bool unpad(const SvLiveEpoch *live, SvLabel label, SvPacket *packet) {
  if (label.padded)
    return sv_unpad_bytes(packet);
  return !is_padded(live) || live->epoch.format->clock_rate == 0 || sv_unpad_rtp(packet);
}

static SvOpenResult open_labelled(SvReceiver *receiver, SvLabel label, SvPacket *packet,
                                  SvOpened *opened) {
  SvLiveEpoch *live = receiver->epochs[label.epoch % SV_MAX_EPOCHS];
  if (!live || !live->key.state)
    return SV_OPEN_NO_KEY;
  uint8_t sealed[SV_MAX_REPAIRED];
  size_t sealed_size = packet->size;
  if (receiver->solver && sealed_size <= sizeof sealed)
    memcpy(sealed, packet->data, sealed_size);
  SvCipherResult verdict = open_either_way(live, &label, packet);
  if (G_UNLIKELY(verdict != SV_CIPHER_OK))
    return verdict == SV_CIPHER_FORGED     ? SV_OPEN_FORGED
           : verdict == SV_CIPHER_REPLAYED ? SV_OPEN_REPLAYED
                                           : SV_OPEN_MALFORMED;
  if (admit(receiver, live, label, opened) != SV_OPENED)
    return SV_OPEN_REPLAYED;
  accept(receiver, live, opened->counter, opened->arrival.time);

  const SvFormat *format = live->epoch.format;
  uint16_t serial = sv_serial_of(live->key.cipher, opened->counter, packet);
  if (receiver->streams->repairs && receiver->authenticates && format->flags & SV_FORMAT_REPAIRABLE)
    note_for_repair(receiver, serial, &opened->arrival);
  if (receiver->solver)
    sv_solver_know(receiver->solver, serial, sealed, sealed_size);
  if (!unpad(live, label, packet))
    return SV_OPEN_MALFORMED;
  return follow_format(receiver, &live->epoch) ? SV_OPENED : SV_OPEN_NO_KEY;
}

static SvOpenResult count(SvReceiver *receiver, SvOpenResult result) {
  static const char *const faults[] = {NULL, "is malformed", "has no key", "is forged",
                                       "is a copy"};
  receiver->stats.results[result]++;
  if (G_UNLIKELY(result != SV_OPENED))
    SV_LOG(receiver->streams->notifier, DETAIL, "stream %d drops a packet that %s",
           receiver->stream, faults[result]);
  return result;
}

/* `opened` comes with its arrival. */
static SvOpenResult open_packet(SvReceiver *receiver, SvLabel label, SvPacket *packet, SvTime stamp,
                                SvOpened *opened) {
  SvOpenResult result = open_labelled(receiver, label, packet, opened);
  if (result == SV_OPEN_REPLAYED && opened->arrival.repaired) {
    receiver->stats.needless_repairs++;
    return result;
  }
  if (count(receiver, result) != SV_OPENED)
    return result;
  if (!opened->arrival.repaired && sv_meter_time(&receiver->meter, packet->data, packet->size,
                                                 receiver->format->clock_rate, stamp))
    sv_alarm_ring(receiver->streams->alarm);
  opened->link = receiver->streams->link;
  opened->format = receiver->format;
  opened->has_sync = receiver->has_sync;
  opened->sync = receiver->sync;
  receiver->has_sync = false;
  return SV_OPENED;
}

SvOpenResult sv_receiver_open(SvReceiver *receiver, SvPacket *packet, SvTime now, SvTime stamp,
                              SvOpened *opened) {
  SvLabel label;
  if (!read_label(receiver, packet->data, packet->size, &label))
    return count(receiver, SV_OPEN_MALFORMED);
  size_t size = packet->size;
  opened->arrival = (SvArrival){.time = now};
  SvOpenResult result = open_packet(receiver, label, packet, stamp, opened);
  if (result == SV_OPENED)
    sv_meter_note_datagram(&receiver->meter, size, now);
  return result;
}

SvOpenResult sv_receiver_take(SvReceiver *receiver, const uint8_t *data, size_t size,
                              SvArrival arrival) {
  SvNotifier *notifier = receiver->streams->notifier;
  SvLabel label;
  if (!read_label(receiver, data, size, &label))
    return SV_OPEN_MALFORMED;
  SvEvent *event = sv_event_new(SV_EVENT_PACKET, data, size, size);
  SvOpened *opened = &event->packet.opened;
  event->packet.plain = (SvPacket){memcpy(event->data + size + 1, data, size), size};
  opened->arrival = arrival;
  SvOpenResult result = open_packet(receiver, label, &event->packet.plain, arrival.time, opened);
  if (result != SV_OPENED) {
    sv_event_drop(event);
    return result;
  }
  g_atomic_rc_box_acquire(opened->format);
  sv_outbox_post(notifier->outbox, notifier->peer, receiver->stream, event);
  return SV_OPENED;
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
