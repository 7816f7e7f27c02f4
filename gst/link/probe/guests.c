#include "link/probe/guests.h"

void sv_guests_init(SvGuests *self, SvLocal *host) {
  *self = (SvGuests){.host = host, .local = *host};
  self->local.settings.logs_keys = false;
  self->local.settings.persistent = true;
  self->local.settings.dials = false;
  self->local.settings.repair = SV_REPAIR_OFF;
  self->local.schedule = g_sequence_new(NULL);
  self->local.quantum_peers =
      g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
}

static void echo(SvGuest *guest, const SvPacket *plain, SvTime now) {
  SvStamps stamps;
  SvSuite suite;
  if (!sv_stamps_read(plain->data, plain->size, &stamps) ||
      !sv_budget_spend(&guest->packets, now) ||
      !sv_echo_answer(&guest->echo, &stamps, plain->size, now) ||
      !sv_suite_parse(SV_PROBE_SUITE, &suite))
    return;
  g_autofree uint8_t *room =
      g_malloc0(suite.cipher->head_room + plain->size + suite.cipher->tail_room);
  SvPacket packet = {room + suite.cipher->head_room, plain->size};
  sv_stamps_write(&stamps, guest->rtp_sequence++, now, packet.data);
  if (sv_sender_seal(sv_peer_sender(guest->peer, 0), &packet, false, now) == SV_SEALED)
    sv_peer_send(guest->peer, 0, packet.data, packet.size, -1, now);
}

static void serve(SvGuests *self, SvTime now) {
  SvOutbox *outbox = &self->local.outbox;
  for (GList *item; (item = g_queue_pop_head_link(&outbox->events)); sv_event_drop(item->data)) {
    SvEvent *event = item->data;
    if (event->kind == SV_EVENT_PACKET)
      echo(sv_peer_user(event->peer), &event->packet.plain, now);
  }
  for (GList *item; (item = g_queue_pop_head_link(&outbox->datagrams));)
    g_queue_push_tail_link(&self->host->outbox.datagrams, item);
}

void sv_guests_clear(SvGuests *self) {
  for (SvGuest *guest = self->guests; guest < self->guests + SV_MAX_PROBE_GUESTS; guest++)
    g_clear_pointer(&guest->peer, sv_peer_free);
  serve(self, 0);
  g_sequence_free(self->local.schedule);
  g_hash_table_unref(self->local.quantum_peers);
}

bool sv_is_guest(const SvLocal *host, const SvGreeting *greeting) {
  return greeting->features & SV_FEATURE_PROBE && !host->settings.probes;
}

static SvGuest *place_for(SvGuests *self, const SvGreeting *greeting) {
  SvGuest *place = NULL;
  for (SvGuest *guest = self->guests; guest < self->guests + SV_MAX_PROBE_GUESTS; guest++) {
    if (guest->peer &&
        memcmp(guest->peer->last_instance, greeting->instance, SV_INSTANCE_SIZE) == 0)
      return guest;
    if (!guest->peer || (!place && !sv_peer_holds_line(guest->peer)))
      place = guest;
  }
  return place;
}

/* Under a spoken code nobody has proved anything. */
bool sv_guests_have_room(SvGuests *self, const SvGreeting *greeting) {
  return self->host->credentials->keying != &sv_spoken_code_keying && place_for(self, greeting);
}

void sv_guests_admit(SvGuests *self, const SvAgreement *caller, const SvRoute *route, SvTime now) {
  SvGuest *guest = place_for(self, &caller->greeting);
  SvSuite suite;
  if (!guest->peer ||
      memcmp(guest->peer->last_instance, caller->greeting.instance, SV_INSTANCE_SIZE) != 0) {
    g_clear_pointer(&guest->peer, sv_peer_free);
    *guest =
        (SvGuest){.peer = sv_peer_new(&self->local),
                  .packets = sv_budget(SV_MAX_GUEST_PACKETS, SV_SECOND / SV_MAX_GUEST_PACKETS)};
  }
  guest->route = *route;
  sv_suite_parse(SV_PROBE_SUITE, &suite);
  sv_peer_set_user(guest->peer, guest);
  sv_receiver_set_suite(sv_peer_receiver(guest->peer, 0), &suite);
  sv_sender_set_format(sv_peer_sender(guest->peer, 0), &suite, SV_PROBE_CAPS, SV_PROBE_CLOCK_RATE,
                       0);
  sv_peer_adopt(guest->peer, caller, now);
  sv_peer_join(guest->peer, route, now);
  serve(self, now);
}

bool sv_guests_take(SvGuests *self, const SvRoute *from, const uint8_t *data, size_t size,
                    SvTime now) {
  bool taken = false;
  for (SvGuest *guest = self->guests; guest < self->guests + SV_MAX_PROBE_GUESTS; guest++) {
    if (taken || !guest->peer || !sv_route_equal(&guest->route, from))
      continue;
    if (data[0] == SV_CONTROL_BYTE)
      sv_peer_take_sealed(guest->peer, from, data, size, &taken, now);
    else
      taken = sv_peer_take_media(guest->peer, data, size, (SvArrival){.time = now});
    serve(self, now);
  }
  return taken;
}

void sv_guests_tick(SvGuests *self, SvTime now) {
  for (SvGuest *guest = self->guests; guest < self->guests + SV_MAX_PROBE_GUESTS; guest++) {
    if (!guest->peer || guest->peer->alarm.at > now)
      continue;
    SvAlarm *alarm = &guest->peer->alarm;
    alarm->at = SV_NEVER;
    SvTime next = sv_peer_tick(guest->peer, now);
    sv_alarm_set(alarm, MIN(alarm->at, next));
    serve(self, now);
    if (!guest->peer->session)
      g_clear_pointer(&guest->peer, sv_peer_free);
  }
}

SvTime sv_guests_deadline(const SvGuests *self) {
  SvTime deadline = SV_NEVER;
  for (const SvGuest *guest = self->guests; guest < self->guests + SV_MAX_PROBE_GUESTS; guest++)
    if (guest->peer)
      deadline = sv_earlier(deadline, guest->peer->alarm.at);
  return deadline;
}

void sv_guests_review(SvGuests *self, SvTime now) {
  for (SvGuest *guest = self->guests; guest < self->guests + SV_MAX_PROBE_GUESTS; guest++)
    if (guest->peer && guest->peer->session &&
        !sv_credentials_identify(self->local.credentials, &guest->peer->session->peer))
      sv_peer_dismiss(guest->peer, SV_CAUSE_REVOKED, now);
  serve(self, now);
}

void sv_guests_say_bye(SvGuests *self, SvTime now) {
  for (SvGuest *guest = self->guests; guest < self->guests + SV_MAX_PROBE_GUESTS; guest++)
    if (guest->peer && guest->peer->session)
      sv_session_say_bye(guest->peer->session, SV_NO_CAUSE, now);
  serve(self, now);
}
