/* A station's start and stop, and the threads that call on it in between. */
#include <unistd.h>

#include "core/output.h"
#include "elements/station/reporting.h"

typedef struct {
  SvEndpoint *endpoint;
  SvTime now;
} Reception;

static void on_datagram(void *user, const SvRoute *from, const uint8_t *data, size_t size) {
  const Reception *reception = user;
  sv_endpoint_receive(reception->endpoint, from, data, size, reception->now);
}

static void on_io(void *user, int descriptor) {
  SvStation *station = user;
  sv_station_lock(station);
  if (station->endpoint) {
    Reception reception = {station->endpoint, sv_now()};
    sv_endpoint_set_log_level(station->endpoint, sv_report_log_level());
    sv_transports_serve(&station->transports, descriptor, on_datagram, &reception, reception.now);
    SvTime of_transports =
        sv_transports_tick(&station->transports, station->endpoint, reception.now);
    sv_endpoint_tick(station->endpoint, reception.now);
    sv_station_drain(station);
    SvTime of_endpoint = sv_endpoint_deadline(station->endpoint);
    SvTime deadline = MIN(of_endpoint, of_transports);
    if (descriptor < 0 || deadline != station->deadline)
      sv_watch_set_deadline(station->watch, station->deadline = deadline);
    sv_station_wake(station);
  }
  sv_station_unlock(station);
}

static void on_lookup(void *user, const SvLookupResult *result) {
  SvStation *station = user;
  sv_station_lock(station);
  if (station->endpoint)
    sv_transports_take_lookup(&station->transports, station->endpoint, result, sv_now());
  sv_station_unlock(station);
}

static void on_list_file(void *user, const SvText *bytes, const GError *unreadable,
                         gboolean settled) {
  const SvListWatch *watch = user;
  SvStation *station = watch->station;
  g_autoptr(GError) error = unreadable ? g_error_copy(unreadable) : NULL;
  SvAuthorized *list = bytes ? sv_authorized_parse(bytes, &error) : NULL;
  sv_station_lock(station);
  const char *path =
      station->endpoint ? station->keyring->lists[watch->kind - SV_SECRET_AUTHORIZED].path : NULL;
  if (path)
    sv_keyring_replace(station->keyring, watch->kind, list, settled, station->endpoint, sv_now());
  else
    sv_authorized_free(list);
  if (path && error && settled && !sv_explain_secret(&error, watch->kind, path))
    sv_endpoint_notify(station->endpoint, SV_NOTICE_BAD_FILE, sv_now(),
                       "%s Until it is mended nobody is let in, and no call is ended.",
                       error->message);
  /* Errands may stop the element, which waits for this thread. The I/O thread runs them. */
  if (station->watch)
    sv_watch_set_deadline(station->watch, station->deadline = SV_LONG_AGO);
  g_mutex_unlock(&station->lock);
}

static gboolean open_key_log(SvStation *station, GPtrArray *warnings, GError **error) {
  const char *path = station->options.key_log_file;
  g_autoptr(GError) clause = NULL;
  station->key_log = sv_output_open(path, &sv_key_log_output, SV_OUTPUT_APPEND, &clause);
  if (station->key_log < 0)
    return sv_fail(error, "Cannot use key-log-file '%s': %s.", path, clause->message);
  g_ptr_array_add(warnings, g_strdup_printf("Every media key is written to '%s'. Whoever reads it "
                                            "can open this call.",
                                            path));
  return TRUE;
}

static gboolean read_options(SvStation *station, GError **error) {
  GST_OBJECT_LOCK(station->element);
  gboolean valid = sv_options_read(&station->options, &station->properties, error);
  GST_OBJECT_UNLOCK(station->element);
  return valid;
}

gboolean sv_station_open(SvStation *station) {
  g_autoptr(GError) error = NULL;
  g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
  const SvOptions *options = &station->options;
  SvWatch *watch = sv_watch_new(on_io, station, &error);
  GstResourceError code = GST_RESOURCE_ERROR_SETTINGS;

  sv_station_lock(station);
  station->watch = watch;
  station->deadline = SV_NEVER;
  gboolean ready =
      watch && read_options(station, &error) &&
      (station->keyring = sv_keyring_new(options, station->secrets, warnings, &error)) &&
      (!options->key_log_file || open_key_log(station, warnings, &error));
  if (ready && !sv_transports_open(&station->transports, &options->net, &station->options.link,
                                   watch, on_lookup, station, &error))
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
  char *paths[SV_LISTS];
  sv_station_lock(station);
  station->options.link.probes = station->probes;
  station->endpoint =
      sv_endpoint_new(&station->options.link, &station->keyring->credentials, &sv_system_random);
  station->generation++;
  sv_endpoint_set_paused(station->endpoint, true);
  station->client->started(station->element);
  sv_report_start(station);
  sv_transports_start(&station->transports, station->endpoint, station->keyring->relay_key,
                      sv_now());
  sv_watch_set_deadline(station->watch, station->deadline = SV_LONG_AGO);
  for (int i = 0; i < SV_LISTS; i++)
    paths[i] = g_strdup(station->keyring->lists[i].path ? station->keyring->lists[i].path : "");
  sv_station_unlock(station);
  for (int i = 0; i < SV_LISTS; i++) {
    SvListWatch *watch = &station->list_watches[i];
    *watch = (SvListWatch){station, SV_SECRET_AUTHORIZED + i, NULL};
    if (paths[i][0])
      watch->watch = sv_file_watch_new(paths[i], SV_MAX_AUTHORIZED_FILE, on_list_file, watch);
    g_free(paths[i]);
  }
}

void sv_station_stop(SvStation *station) {
  for (int i = 0; i < SV_LISTS; i++)
    g_clear_pointer(&station->list_watches[i].watch, sv_file_watch_free);
  sv_station_lock(station);
  SvWatch *watch = g_steal_pointer(&station->watch);
  if (station->endpoint) {
    sv_endpoint_close(station->endpoint, sv_now());
    sv_station_drain(station);
    station->last_counters = *sv_endpoint_counters(station->endpoint);
    if (station->client->stopping)
      station->client->stopping(station->element);
    g_clear_pointer(&station->endpoint, sv_endpoint_free);
  }
  SvDestinations destinations = sv_transports_close(&station->transports);
  if (station->key_log >= 0)
    close(station->key_log);
  station->key_log = -1;
  g_clear_pointer(&station->keyring, sv_keyring_free);
  sv_options_clear(&station->options);
  sv_station_wake(station);
  sv_station_unlock(station);
  /* Both wait for callbacks, which take the lock. */
  g_clear_pointer(&watch, sv_watch_free);
  sv_destinations_clear(&destinations);
}

/* Without `bytes`, a list that came from memory is emptied. */
static gboolean replace_list(SvStation *station, SvSecretKind kind, const SvText *bytes) {
  SvList *list = &station->keyring->lists[kind - SV_SECRET_AUTHORIZED];
  if (!bytes && list->path)
    return TRUE;
  g_autoptr(GError) error = NULL;
  g_autoptr(SvText) empty = sv_text_new("", 0);
  SvAuthorized *keys = sv_authorized_parse(bytes ? bytes : empty, &error);
  g_clear_pointer(&list->path, g_free);
  sv_keyring_replace(station->keyring, kind, keys, TRUE, station->endpoint, sv_now());
  if (!keys && !sv_explain_secret(&error, kind, NULL))
    sv_report_warning(station, error->message);
  return keys != NULL;
}

gboolean sv_station_set_secret(SvStation *station, const char *name, GBytes *content) {
  SvSecretKind kind = 0;
  while (kind < SV_SECRET_KINDS && g_strcmp0(name, sv_secret_names[kind]) != 0)
    kind++;
  gsize size = 0;
  const void *data = content ? g_bytes_get_data(content, &size) : NULL;
  gboolean is_list = kind >= SV_SECRET_AUTHORIZED;
  if (kind == SV_SECRET_KINDS || size > (is_list ? SV_MAX_AUTHORIZED_FILE : SV_MAX_SECRET_FILE))
    return FALSE;
  sv_station_lock(station);
  sv_text_free(station->secrets[kind]);
  station->secrets[kind] = content ? sv_text_new(data, size) : NULL;
  gboolean taken =
      !station->endpoint || !is_list || replace_list(station, kind, station->secrets[kind]);
  sv_station_unlock(station);
  return taken;
}
