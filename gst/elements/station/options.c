#include "elements/station/options.h"

#include "core/limits.h"
#include "core/text.h"

#define FLAGS                                                                                      \
  (G_PARAM_READWRITE | G_PARAM_CONSTRUCT | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_READY)
#define EXPEDITED_FORWARDING 46

static const GEnumValue on_link_lost_values[] = {
    {FALSE, "Wipe the keys and go on dialling or listening", "redial"},
    {TRUE, "Shut the call down with an error", "error"},
    {0}};
static const GEnumValue control_cipher_values[] = {
    {SV_CONTROL_CHACHA20_POLY1305, "ChaCha20-Poly1305", "chacha20-poly1305"},
    {SV_CONTROL_BLOWFISH, "Blowfish with HMAC-SHA-256, after the BoAT paper (weak)", "blowfish"},
    {0}};
static const GEnumValue transport_values[] = {
    {FALSE, "On the channel's UDP port", "udp"},
    {TRUE, "On the TCP port of the same number, as the bare-PC softphone does", "tcp"},
    {0}};

static GParamSpec *text(const char *name, const char *blurb) {
  return g_param_spec_string(name, NULL, blurb, NULL, FLAGS);
}

static GParamSpec *flag(const char *name, const char *blurb) {
  return g_param_spec_boolean(name, NULL, blurb, FALSE, FLAGS);
}

static GParamSpec *number(const char *name, const char *blurb, guint least, guint most,
                          gint64 fallback) {
  return g_param_spec_uint(name, NULL, blurb, least, most, fallback, FLAGS);
}

static GParamSpec *choice(const char *name, const char *blurb, const char *type_name,
                          const GEnumValue *values) {
  GType type = g_enum_register_static(type_name, values);
  gst_type_mark_as_plugin_api(type, 0);
  return g_param_spec_enum(name, NULL, blurb, type, values[0].value, FLAGS);
}

void sv_channel_options_install(GObjectClass *object_class) {
  const SvLinkSettings defaults = SV_LINK_DEFAULTS;
  GParamSpec *specs[] = {
      NULL,
      text("address", "The local IP address to listen on, or a broadcast's group; unset for all"),
      number("port", "The local UDP port; 0 for any free one, which needs a peer", 0, 65535, 0),
      text("peer", "HOST:PORT to dial: a name, an IPv4 address or an IPv6 address in brackets"),
      text("key-file", "A shared key from 'securevoice keygen'"),
      text("passphrase-file", "A file whose one line is a shared passphrase"),
      text("identity-file", "This end's identity from 'securevoice keygen --identity', or its RSA "
                            "private key in PEM"),
      text("authorized-file", "The public keys of the peers that are let in; read at each call"),
      text("password-file", "A file whose one line opens a password-protected identity-file"),
      flag("spoken-code", "Take the first peer, and show four words for both users to compare"),
      flag("broadcast",
           "One way to any number of listeners, under key-file; the end with peer sends"),
      number("rekey-interval", "Mean time between new media keys, in ms", SV_MIN_REKEY_MS,
             SV_MAX_REKEY_MS, defaults.rekey_interval / SV_MS),
      number("heartbeat-interval", "Longest time without sending, in ms; redialling scales with it",
             SV_MIN_HEARTBEAT_MS, SV_MAX_HEARTBEAT_MS, defaults.heartbeat_interval / SV_MS),
      number("max-failed-rounds", "Failed rounds in a row, over at least 10 s, that lose the link",
             1, 100000, defaults.max_failed_rounds),
      choice("on-link-lost", "What to do when the link is lost", "SvOnLinkLost",
             on_link_lost_values),
      flag("persistent", "Wait for the next call when the peer hangs up, instead of ending"),
      text("key-log-file", "Append every media key to this file, for debugging"),
      choice("control-cipher", "The cipher of the sync rounds; the same at both ends",
             "SvControlCipher", control_cipher_values),
      choice("handshake-transport", "Where the handshake runs; all else stays on UDP",
             "SvHandshakeTransport", transport_values),
      g_param_spec_int("dscp", NULL, "The DSCP of sent packets; 46 is Expedited Forwarding", 0, 63,
                       EXPEDITED_FORWARDING, FLAGS),
      flag("masquerade", "Send control and the sink pads' media in packets of one size and rate"),
      number("masquerade-size", "Bytes in each masqueraded packet", SV_MIN_CELL, SV_MAX_CELL,
             (gint64)defaults.cell_size),
      number("masquerade-interval", "Time between masqueraded packets, in ms", 2, 1000,
             defaults.cell_interval / SV_MS),
      number("multicast-ttl", "How many routers a broadcast may cross, plus one", 0, 255, 1),
      text("multicast-iface", "The network interface of a broadcast; unset to follow the routes"),
  };
  G_STATIC_ASSERT(G_N_ELEMENTS(specs) == SV_CHANNEL_OPTIONS + 1);
  for (guint id = 1; id <= SV_CHANNEL_OPTIONS; id++)
    g_object_class_install_property(object_class, id, specs[id]);
}

static gboolean check(const SvChannelOptions *options, GError **error) {
  const SvLinkSettings *link = &options->link;
  if (!options->peer && options->port == 0)
    return sv_fail(error, "Neither port nor peer is set. Set port=5005 at the end that listens, "
                          "and peer=HOST:5005 at the end that calls.");
  if (options->broadcast && (link->masquerade || options->tcp))
    return sv_fail(error, "A broadcast has no handshake to hide or to carry. Leave out masquerade "
                          "and handshake-transport.");
  if (link->masquerade && link->cell_interval > link->heartbeat_interval)
    return sv_fail(error,
                   "masquerade-interval is longer than heartbeat-interval, so the peer would "
                   "think this end gone. Lower the one or raise the other.");
  return TRUE;
}

gboolean sv_channel_options_read(SvChannelOptions *options, GObject *channel, GError **error) {
  guint rekey_ms, heartbeat_ms, cell_ms, cell_size;
  gboolean masquerade;
  *options = (SvChannelOptions){0};
  /* clang-format off */
  g_object_get(channel,
      "address", &options->address, "port", &options->port, "peer", &options->peer,
      "key-file", &options->files[SV_SECRET_KEY],
      "passphrase-file", &options->files[SV_SECRET_PASSPHRASE],
      "identity-file", &options->files[SV_SECRET_IDENTITY],
      "password-file", &options->files[SV_SECRET_PASSWORD],
      "authorized-file", &options->files[SV_SECRET_AUTHORIZED],
      "spoken-code", &options->spoken_code, "broadcast", &options->broadcast,
      "rekey-interval", &rekey_ms, "heartbeat-interval", &heartbeat_ms,
      "max-failed-rounds", &options->link.max_failed_rounds,
      "on-link-lost", &options->error_on_loss, "persistent", &options->persistent,
      "key-log-file", &options->key_log_file, "control-cipher", &options->link.control_cipher,
      "handshake-transport", &options->tcp, "dscp", &options->dscp,
      "masquerade", &masquerade, "masquerade-size", &cell_size, "masquerade-interval", &cell_ms,
      "multicast-ttl", &options->multicast_ttl, "multicast-iface", &options->multicast_iface,
      NULL);
  /* clang-format on */
  options->link.rekey_interval = rekey_ms * SV_MS;
  options->link.heartbeat_interval = heartbeat_ms * SV_MS;
  options->link.dials = options->peer != NULL;
  options->link.masquerade = masquerade;
  options->link.cell_size = cell_size;
  options->link.cell_interval = cell_ms * SV_MS;
  return check(options, error);
}

void sv_channel_options_clear(SvChannelOptions *options) {
  g_free(options->address);
  g_free(options->peer);
  g_free(options->multicast_iface);
  g_free(options->key_log_file);
  for (int kind = 0; kind < SV_SECRET_KINDS; kind++)
    g_free(options->files[kind]);
  *options = (SvChannelOptions){0};
}
