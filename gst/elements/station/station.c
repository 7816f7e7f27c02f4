#include "elements/station/station.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "elements/station/reporting.h"

void sv_station_init(SvStation *station, GstElement *element) {
  *station = (SvStation){.element = element, .udp.descriptor = -1, .key_log = -1};
  g_mutex_init(&station->lock);
  g_cond_init(&station->changed);
}

void sv_station_clear(SvStation *station) {
  for (int kind = 0; kind < SV_SECRET_KINDS; kind++)
    sv_text_free(station->secrets[kind]);
  g_mutex_clear(&station->lock);
  g_cond_clear(&station->changed);
}

void sv_station_wake(SvStation *station) {
  if (station->waiters > 0)
    g_cond_broadcast(&station->changed);
}

static void tick(SvStation *station) {
  SvTime next = sv_link_tick(station->link, station->now);
  if (station->tcp)
    next = sv_earlier(next, sv_tcp_tick(station->tcp, station->now));
  sv_watch_set_deadline(station->watch, next);
  sv_station_wake(station);
}

static gboolean tick_if_wanted(SvStation *station) {
  if (!station->link || !station->context->wants_tick)
    return FALSE;
  station->now = sv_now();
  tick(station);
  return TRUE;
}

void sv_station_settle_and_unlock(SvStation *station) {
  tick_if_wanted(station);
  while (!station->posting && station->messages.length > 0) {
    GstMessage *message = g_queue_pop_head(&station->messages);
    station->posting = TRUE;
    g_mutex_unlock(&station->lock);
    gst_element_post_message(station->element, message);
    g_mutex_lock(&station->lock);
    station->posting = FALSE;
  }
  g_mutex_unlock(&station->lock);
}

void sv_station_wait(SvStation *station, SvTime deadline) {
  if (tick_if_wanted(station))
    return;
  station->waiters++;
  g_cond_wait_until(&station->changed, &station->lock, deadline / SV_US);
  station->waiters--;
}

/* One address of several may be out of reach, so only a lasting failure is news. */
static void send_datagram(SvStation *station, const SvAddress *to, const uint8_t *data, size_t size,
                          int traffic_class) {
  int number = sv_udp_send(&station->udp, to, data, size, traffic_class);
  station->failing_since = number == 0 ? SV_NEVER : MIN(station->failing_since, station->now);
  if (number != 0 && station->now - station->failing_since > SV_SECOND)
    sv_notify(&station->context->notifier, SV_NOTICE_CANNOT_SEND, station->now,
              "Cannot send to %s: %s. Check this machine's network and routes.",
              sv_address_text(to).text, g_strerror(number));
}

void sv_station_send_media(SvStation *station, int stream, const uint8_t *data, size_t size,
                           int traffic_class) {
  if (!station->link)
    return;
  station->now = sv_now();
  const SvAddress *to = sv_link_route_media(station->link, stream, data, size, station->now);
  if (to)
    send_datagram(station, to, data, size, traffic_class);
}

static void on_send(void *user, const SvAddress *to, const uint8_t *data, size_t size) {
  SvStation *station = user;
  if (to->tcp)
    sv_tcp_send(station->tcp, to, data, size, station->now);
  else
    send_datagram(station, to, data, size, -1);
}

static void on_notice(void *user, const SvNotice *notice) {
  sv_report_notice(user, notice);
}

static bool on_media(void *user, int stream, const uint8_t *data, size_t size) {
  SvStation *station = user;
  const SvOutlet *outlet = &station->outlets[stream];
  if (outlet->pad)
    outlet->deliver(outlet->pad, data, size);
  else if (sv_link_receiver(station->link, stream)->meter.received == 0 && station->context->linked)
    sv_notify(&station->context->notifier, SV_NOTICE_NO_MEDIA, station->now,
              "Stream %d arrives on the channel's own port. Link its pad src_%d to the decoder.",
              stream, stream);
  return outlet->pad;
}

static void on_ended(void *user, int stream) {
  SvStation *station = user;
  SvDecoderSeat *seat = &station->decoders[stream];
  if (!seat->element || !station->watch || seat->being_told)
    return;
  seat->being_told = TRUE;
  seat->ended = !station->options.persistent;
  gst_element_call_async(seat->element, seat->on_hang_up, NULL, NULL);
}

/* An end that can no longer listen must not go on talking to the next caller. */
static void on_left(void *user) {
  SvStation *station = user;
  int seated = 0, ended = 0;
  for (int stream = 0; stream < SV_MAX_STREAMS; stream++) {
    seated += station->decoders[stream].element != NULL;
    ended += station->decoders[stream].ended;
  }
  station->over = seated > 0 && ended == seated;
}

static void on_dialling(void *user) {
  sv_lookup_start(((SvStation *)user)->lookup);
}

static void on_key(void *user, const char *line) {
  SvStation *station = user;
  if (write(station->key_log, line, strlen(line)) < 0)
    sv_notify(&station->context->notifier, SV_NOTICE_BAD_FILE, station->now,
              "Cannot write to key-log-file: %s.", g_strerror(errno));
}

static void on_refresh(void *user) {
  SvStation *station = user;
  g_autoptr(GError) error = NULL;
  if (!sv_keyring_refresh(&station->keyring, NULL, &error))
    sv_notify(&station->context->notifier, SV_NOTICE_BAD_FILE, station->now,
              "%s Nobody is let in until it is mended.", error->message);
}

static void on_datagram(void *user, const SvAddress *from, const uint8_t *data, size_t size) {
  SvStation *station = user;
  sv_link_receive(station->link, from, data, size, station->now);
}

static void on_io(void *user, int descriptor) {
  SvStation *station = user;
  sv_station_lock(station);
  if (station->link) {
    station->now = sv_now();
    if (descriptor == station->udp.descriptor)
      sv_udp_receive(&station->udp, on_datagram, station);
    else if (descriptor >= 0 && station->tcp)
      sv_tcp_serve(station->tcp, descriptor, on_datagram, station, station->now);
    tick(station);
  }
  sv_station_unlock(station);
}

static void set_peer(SvStation *station, const SvAddress *addresses, int count) {
  SvAddress targets[SV_MAX_PEER_ADDRESSES];
  for (int i = 0; i < count; i++) {
    targets[i] = addresses[i];
    targets[i].tcp = station->options.tcp;
  }
  sv_link_set_peer(station->link, targets, count, station->now);
  station->context->wants_tick = true;
}

static void on_lookup(void *user, const SvAddress *addresses, int count, const char *failure) {
  SvStation *station = user;
  sv_station_lock(station);
  station->now = sv_now();
  if (station->link && !failure)
    set_peer(station, addresses, count);
  else if (station->link)
    sv_notify(&station->context->notifier, SV_NOTICE_UNKNOWN_HOST, station->now,
              "Unknown host %s. Check the name in peer. Still trying.", failure);
  sv_station_unlock(station);
}

static gboolean open_peer(SvStation *station, GError **error) {
  const SvChannelOptions *options = &station->options;
  gboolean both = station->udp.family == AF_INET6 && sodium_is_zero(station->udp.bound.ip, 16);
  station->lookup = sv_lookup_new(options->peer, both ? AF_UNSPEC : station->udp.family, on_lookup,
                                  station, error);
  const SvAddress *literal = station->lookup ? sv_lookup_literal(station->lookup) : NULL;
  if (literal && sv_address_is_multicast(literal) && !options->broadcast)
    return sv_fail(error, "peer %s is a multicast group, which needs broadcast=true.",
                   options->peer);
  return station->lookup != NULL;
}

static gboolean open_network(SvStation *station, GError **error) {
  const SvChannelOptions *options = &station->options;
  return sv_udp_open(&station->udp, options, error) &&
         (!options->peer || open_peer(station, error)) &&
         (!options->tcp ||
          (station->tcp = sv_tcp_new(&station->udp, options->port != 0, station->watch, error)));
}

static gboolean open_key_log(SvStation *station, GPtrArray *warnings, GError **error) {
  const char *path = station->options.key_log_file;
  station->key_log = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NONBLOCK, 0600);
  if (station->key_log < 0)
    return sv_fail(error, "Cannot open key-log-file '%s': %s.", path, g_strerror(errno));
  g_ptr_array_add(warnings, g_strdup_printf("Every media key is written to '%s'. Whoever reads it "
                                            "can open this call.",
                                            path));
  return TRUE;
}

gboolean sv_station_open(SvStation *station) {
  g_autoptr(GError) error = NULL;
  g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
  SvChannelOptions *options = &station->options;
  SvWatch *watch = sv_watch_new(on_io, station, &error);
  GstResourceError code = GST_RESOURCE_ERROR_SETTINGS;

  sv_station_lock(station);
  station->watch = watch;
  gboolean ready =
      watch && sv_channel_options_read(options, G_OBJECT(station->element), &error) &&
      sv_keyring_load(&station->keyring, options, station->secrets, warnings, &error) &&
      (!options->key_log_file || open_key_log(station, warnings, &error));
  if (ready && !open_network(station, &error))
    code = GST_RESOURCE_ERROR_OPEN_READ_WRITE;
  if (options->link.control_cipher == SV_CONTROL_BLOWFISH)
    g_ptr_array_add(warnings, g_strdup("control-cipher=blowfish is weak: its blocks have only 64 "
                                       "bits. Use the default, chacha20-poly1305."));
  for (guint i = 0; !error && i < warnings->len; i++)
    sv_report_warning(station, warnings->pdata[i]);
  if (error)
    sv_report_error(station, code, error->message);
  sv_station_unlock(station);
  return !error;
}

void sv_station_start(SvStation *station) {
  sv_station_lock(station);
  SvHost host = {.user = station,
                 .random = &sv_system_random,
                 .send = on_send,
                 .notice = on_notice,
                 .media = on_media,
                 .ended = on_ended,
                 .left = on_left,
                 .dialling = station->lookup ? on_dialling : NULL,
                 .log_key = station->key_log >= 0 ? on_key : NULL};
  station->keyring.credentials.refresh = on_refresh;
  station->keyring.credentials.user = station;
  station->link = sv_link_new(&station->options.link, &station->keyring.credentials, &host);
  station->context = sv_link_context(station->link);
  station->generation++;
  station->context->paused = true;
  station->draining = station->over = FALSE;
  station->failing_since = SV_NEVER;
  station->now = sv_now();
  for (int stream = 0; stream < SV_MAX_STREAMS; stream++)
    if (station->decoders[stream].element)
      sv_receiver_set_suite(sv_link_receiver(station->link, stream),
                            &station->decoders[stream].suite);
  sv_report_start(station);
  if (station->lookup && sv_lookup_literal(station->lookup))
    set_peer(station, sv_lookup_literal(station->lookup), 1);
  sv_watch_descriptor(station->watch, station->udp.descriptor, FALSE);
  sv_station_unlock(station);
}

void sv_station_set_playing(SvStation *station, gboolean playing) {
  sv_station_lock(station);
  if (station->link)
    station->context->paused = !playing;
  sv_station_unlock(station);
}

void sv_station_stop(SvStation *station) {
  sv_station_lock(station);
  SvWatch *watch = g_steal_pointer(&station->watch);
  SvLookup *lookup = g_steal_pointer(&station->lookup);
  if (station->link) {
    station->last_counters = station->context->counters;
    sv_link_free(station->link, station->now = sv_now());
    station->link = NULL;
  }
  g_clear_pointer(&station->tcp, sv_tcp_free);
  sv_udp_close(&station->udp);
  if (station->key_log >= 0)
    close(station->key_log);
  station->key_log = -1;
  sv_keyring_clear(&station->keyring);
  sv_channel_options_clear(&station->options);
  sv_station_wake(station);
  sv_station_unlock(station);
  /* Both wait for callbacks, which take the lock. */
  g_clear_pointer(&watch, sv_watch_free);
  g_clear_pointer(&lookup, sv_lookup_free);
}
