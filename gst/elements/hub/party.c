#include "elements/hub/party.h"

#include "elements/hub/news.h"
#include "elements/station/reporting.h"
#include "link/outbox.h"

/* After being held up for longer, it skips ahead. */
#define LONGEST_CATCH_UP (240 * SV_MS)

typedef struct {
  SvCaller *caller; /* NULL for the local input */
  SvEvent *event;
} Note;

void sv_party_init(SvParty *self, SvStation *station) {
  *self = (SvParty){.station = station,
                    .callers = g_ptr_array_new(),
                    .gains = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
  g_mutex_init(&self->lock);
  g_cond_init(&self->changed);
}

void sv_party_clear(SvParty *self) {
  g_ptr_array_unref(self->callers);
  g_hash_table_unref(self->gains);
  g_mutex_clear(&self->lock);
  g_cond_clear(&self->changed);
}

/* Unlocking the station posts messages, whose handlers may need the party's lock. So while that is
 * held, the station is only let go, and the messages wait. */
static void let_station_go(SvParty *self) {
  if (self->station->endpoint)
    sv_station_drain(self->station);
  g_mutex_unlock(&self->station->lock);
}

static void unlock_both(SvParty *self) {
  g_mutex_unlock(&self->lock);
  sv_station_unlock(self->station);
}

gboolean sv_party_take_event(SvParty *self, SvEvent *event) {
  SvCaller *caller = event->peer ? sv_peer_user(event->peer) : NULL;
  SvEventKind kind = event->kind;
  if (kind == SV_EVENT_NOTICE && event->peer)
    return sv_hub_report_notice(self->station, event);
  if (!self->inbox)
    return FALSE;
  if (kind == SV_EVENT_JOINED && !caller)
    sv_peer_set_user(event->peer, caller = sv_caller_new(event->peer, &self->settings.suite));
  if (!caller || event->stream != 0)
    return FALSE;
  if (kind == SV_EVENT_LEFT) {
    sv_peer_set_user(event->peer, NULL);
    caller->peer = NULL;
  }
  if (kind == SV_EVENT_PACKET
          ? !sv_budget_spend(&caller->packets, event->packet.opened.arrival.time)
          : kind != SV_EVENT_JOINED && kind != SV_EVENT_LEFT && kind != SV_EVENT_ENDED &&
                kind != SV_EVENT_REPORT)
    return FALSE;
  g_array_append_vals(self->inbox, &(Note){caller, event}, 1);
  return TRUE;
}

void sv_party_take_local(SvParty *self, const uint8_t *packet, size_t size) {
  sv_station_lock(self->station);
  if (self->inbox) {
    SvEvent *event = sv_event_new(SV_EVENT_PACKET, packet, size, 0);
    event->packet.opened = (SvOpened){.arrival.time = sv_now()};
    g_array_append_vals(self->inbox, &(Note){NULL, event}, 1);
  }
  sv_station_unlock(self->station);
}

static void post(SvParty *self, const SvCaller *caller, const char *event) {
  sv_station_lock(self->station);
  sv_hub_report_caller(self->station, &caller->status, event, self->callers->len);
  let_station_go(self);
}

static void seat(SvParty *self, SvCaller *caller) {
  const double *gain = g_hash_table_lookup(self->gains, caller->status.identity.name);
  if (!gain)
    gain = g_hash_table_lookup(self->gains, sv_address_text(&caller->status.address).text);
  caller->seat = sv_mixer_add(self->mixer);
  caller->seat->listens = true;
  caller->seat->talker.barred = caller->status.identity.listen_only;
  sv_caller_set_gain(caller, gain ? *gain : 0);
  g_ptr_array_add(self->callers, caller);
  post(self, caller, "joined");
}

static void unseat(SvParty *self, SvCaller *caller) {
  if (caller->talking)
    post(self, caller, "quiet");
  g_ptr_array_remove(self->callers, caller);
  sv_mixer_remove(self->mixer, caller->seat);
  post(self, caller, "left");
  sv_caller_free(caller);
}

static void take_packet(SvParty *self, SvCaller *caller, const SvEvent *event) {
  g_autofree char *fault = sv_caller_take_packet(caller, event);
  if (!fault)
    return;
  sv_station_lock(self->station);
  sv_report_warning(self->station, fault);
  let_station_go(self);
}

static void read_note(SvParty *self, SvCaller *caller, const SvEvent *event, SvTime now) {
  if (!caller && event->size == 0) {
    self->local->talker.ended = true;
  } else if (!caller) {
    sv_talker_push(&self->local->talker, event->data, event->size, event->packet.opened.arrival);
  } else if (event->kind == SV_EVENT_PACKET) {
    if (self->playing)
      take_packet(self, caller, event);
  } else if (event->kind == SV_EVENT_REPORT) {
    sv_caller_take_report(caller, &self->mixer->feeds, &event->report, now);
  } else if (event->kind == SV_EVENT_ENDED) {
    caller->has_hung_up = caller->seat->talker.ended = true;
  } else if (event->kind == SV_EVENT_LEFT) {
    unseat(self, caller);
  } else {
    if (!caller->seat)
      seat(self, caller);
    sv_caller_take_report(caller, &self->mixer->feeds, NULL, now);
  }
}

/* `notes` is empty, and takes the inbox's place. The one returned is empty too. */
static GArray *read_inbox(SvParty *self, GArray *notes) {
  sv_station_lock(self->station);
  GArray *inbox = self->inbox;
  self->inbox = notes;
  let_station_go(self);
  SvTime now = sv_now();
  for (guint i = 0; i < inbox->len; i++) {
    const Note *note = &g_array_index(inbox, Note, i);
    read_note(self, note->caller, note->event, now);
    sv_event_free(note->event);
  }
  return g_array_set_size(inbox, 0);
}

static void send_frame(SvParty *self) {
  for (guint first = 0; first < self->callers->len; first += SV_UDP_BATCH) {
    sv_station_lock(self->station);
    SvTime now = sv_now();
    for (guint i = first; i < MIN(first + SV_UDP_BATCH, self->callers->len); i++) {
      SvCaller *caller = self->callers->pdata[i];
      sv_caller_send(caller, &self->settings.suite, now);
      if (caller->talking != caller->seat->talks)
        sv_hub_report_caller(self->station, &caller->status, caller->talking ? "quiet" : "talking",
                             self->callers->len);
      caller->talking = caller->seat->talks;
    }
    let_station_go(self);
  }
}

static void serve_frame(SvParty *self, SvTime start) {
  float mix[SV_MIX_LENGTH];
  gboolean playing = self->playing;
  if (playing) {
    sv_mixer_run(self->mixer, start);
    send_frame(self);
    sv_mixer_read(self->mixer, self->local, mix);
    self->frames++;
    self->late_frames += sv_now() - start > 2 * SV_MIX_FRAME;
  }
  sv_station_lock(self->station);
  unlock_both(self);
  if (playing)
    self->settings.give_mix(self->station->element, mix, start);
  g_mutex_lock(&self->lock);
}

static gpointer run(gpointer data) {
  SvParty *self = data;
  GArray *spare = g_array_new(FALSE, FALSE, sizeof(Note));
  g_mutex_lock(&self->lock);
  for (SvTime start = sv_now(); !self->stopping;) {
    SvTime behind = sv_now() - (start + SV_MIX_FRAME);
    if (behind < 0) {
      g_cond_wait_until(&self->changed, &self->lock, (start + SV_MIX_FRAME) / SV_US);
      continue;
    }
    if (behind > LONGEST_CATCH_UP)
      start += sv_feeds_skip(&self->mixer->feeds, behind);
    spare = read_inbox(self, spare);
    serve_frame(self, start);
    start += SV_MIX_FRAME;
  }
  g_mutex_unlock(&self->lock);
  g_array_unref(spare);
  return NULL;
}

void sv_party_start(SvParty *self, const SvPartySettings *settings) {
  SvAudioFormat format;
  sv_audio_format_init(&format, &sv_l16_decoder, SV_MIX_RATE, 1);
  g_mutex_lock(&self->lock);
  self->stopping = FALSE;
  self->frames = self->late_frames = 0;
  self->mixer = sv_mixer_new(&settings->playout, settings->bitrate);
  self->local = sv_mixer_add(self->mixer);
  self->local->talker.ungated = true;
  sv_payloads_name(&self->local->talker.voice.intake.payloads, &format, SV_LOCAL_PAYLOAD_TYPE);
  sv_station_lock(self->station);
  self->settings = *settings;
  self->inbox = g_array_new(FALSE, FALSE, sizeof(Note));
  unlock_both(self);
  self->thread = g_thread_new("securevoice-hub", run, self);
}

void sv_party_stop(SvParty *self) {
  if (!self->thread)
    return;
  g_mutex_lock(&self->lock);
  self->stopping = TRUE;
  g_cond_signal(&self->changed);
  g_mutex_unlock(&self->lock);
  g_thread_join(g_steal_pointer(&self->thread));
  g_mutex_lock(&self->lock);
  g_array_unref(read_inbox(self, NULL));
  while (self->callers->len > 0)
    sv_caller_free(g_ptr_array_steal_index_fast(self->callers, 0));
  g_clear_pointer(&self->mixer, sv_mixer_free);
  g_hash_table_remove_all(self->gains);
  g_mutex_unlock(&self->lock);
}

void sv_party_set_playing(SvParty *self, gboolean playing) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  self->playing = playing;
}

gboolean sv_party_kick(SvParty *self, const char *name) {
  gboolean found = FALSE;
  g_mutex_lock(&self->lock);
  sv_station_lock(self->station);
  for (guint i = 0; i < self->callers->len; i++) {
    SvCaller *caller = self->callers->pdata[i];
    if (!caller->peer || !sv_caller_is_called(caller, name))
      continue;
    caller->seat->talker.barred = true;
    found |= sv_endpoint_kick(self->station->endpoint, caller->peer, sv_now());
  }
  unlock_both(self);
  return found;
}

gboolean sv_party_set_gain(SvParty *self, const char *name, double db) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  gboolean found = FALSE;
  for (guint i = 0; i < self->callers->len && db <= SV_MAX_GAIN_DB; i++) {
    SvCaller *caller = self->callers->pdata[i];
    if (!sv_caller_is_called(caller, name))
      continue;
    sv_caller_set_gain(caller, db);
    g_hash_table_replace(self->gains, sv_caller_title(&caller->status), g_memdup2(&db, sizeof db));
    found = TRUE;
  }
  return found;
}
